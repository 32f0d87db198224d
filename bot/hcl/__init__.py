"""HCL: from text to syntax with positions, and from syntax to values. Knows nothing of Terraform."""
