"""How a root is run: plainly, with variable files, by Atlantis or by Terragrunt."""
