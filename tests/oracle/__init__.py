"""Real Terraform and OpenTofu as the judge of what foreshock says."""
