"""Terragrunt units, worked out from their files. Nothing is run."""

from bot.stacks.terragrunt.units import Units

__all__ = ["Units"]
