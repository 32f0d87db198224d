"""The files by which Terragrunt is recognised."""

# In the order in which Terragrunt prefers them.
CONFIG_NAMES = ("terragrunt.hcl.json", "terragrunt.hcl")
STACK_FILE = "terragrunt.stack.hcl"
