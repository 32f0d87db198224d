"""Terragrunt units, worked out from their files. Nothing is run."""

from bot.stacks.terragrunt.unit import Generated, Opaque, Unit, UnitError
from bot.stacks.terragrunt.units import Units

__all__ = ["Generated", "Opaque", "Unit", "UnitError", "Units"]
