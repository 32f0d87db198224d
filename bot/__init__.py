"""foreshock: what a Terraform pull request will do to infrastructure that already exists."""
