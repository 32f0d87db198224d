"""Terragrunt units, worked out from their files. Nothing is run."""

from bot.terraform.terragrunt.unit import Generated, Opaque, Spot, Unit, UnitError
from bot.terraform.terragrunt.units import Units

__all__ = ["Generated", "Opaque", "Spot", "Unit", "UnitError", "Units"]
