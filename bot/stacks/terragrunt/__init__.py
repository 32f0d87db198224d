"""Terragrunt units, worked out from their files. Nothing is run."""

from bot.stacks.terragrunt.unit import Generated, Opaque, Spot, Unit, UnitError
from bot.stacks.terragrunt.units import Units

__all__ = ["Generated", "Opaque", "Spot", "Unit", "UnitError", "Units"]
