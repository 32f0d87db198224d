"""foreshock: what a Terraform pull request will do to infrastructure that already exists."""

__version__ = "0.3.0"
