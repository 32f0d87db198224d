"""One file for each rule, and nothing else."""
