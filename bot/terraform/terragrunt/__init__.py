"""Terragrunt units, worked out from their files. Nothing is run."""

from bot.terraform.terragrunt.unit import Generated, Spot, Unit, UnitError
from bot.terraform.terragrunt.units import Units

__all__ = ["Generated", "Spot", "Unit", "UnitError", "Units"]
