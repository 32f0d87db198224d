"""What the analysis of a root, or of one of its deployments, comes to."""

from __future__ import annotations

from msgspec import Struct, field

from bot.analyzers.estate.contracts import Order
from bot.analyzers.estate.renewals import Renewal
from bot.analyzers.estate.workspaces import Rename
from bot.analyzers.secrecy.privacy import Privacy
from bot.findings import Finding, Unchecked
from bot.forecasts import RootForecast
from bot.pipeline.root_forecast import united


class RootResult(Struct):
    """Plain data, as it passes between processes."""

    findings: list[Finding] = field(default_factory=list)
    # One for each deployment.
    forecasts: list[RootForecast] = field(default_factory=list)
    unchecked: list[Unchecked] = field(default_factory=list)
    orders: list[Order] = field(default_factory=list)
    renewals: list[Renewal] = field(default_factory=list)
    # The resource types that leave it and that come to it, which may be passing between roots.
    leaving: set[str] = field(default_factory=set)
    coming: set[str] = field(default_factory=set)
    # The changed paths, other than configuration, that it reads.
    read: set[str] = field(default_factory=set)
    privacy: Privacy = field(default_factory=Privacy)
    # The workspaces that it renames.
    renames: set[Rename] = field(default_factory=set)
    # Whether an output may get another value, which is told without asking who reads it.
    may_renew: bool = False
    # How long the rules took.
    seconds: float = 0

    @property
    def forecast(self) -> RootForecast | None:
        if len(self.forecasts) == 1 and not self.forecasts[0].deployment:
            return self.forecasts[0]
        return united(self.forecasts) if self.forecasts else None

    def add(self, other: RootResult) -> None:
        self.findings += other.findings
        self.forecasts += other.forecasts
        self.unchecked += other.unchecked
        self.orders += other.orders
        self.renewals += other.renewals
        self.leaving |= other.leaving
        self.coming |= other.coming
        self.read |= other.read
        self.privacy |= other.privacy
        self.renames |= other.renames
        self.may_renew |= other.may_renew
        self.seconds += other.seconds
