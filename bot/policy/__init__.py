"""`.foreshock.hcl` and waivers: what a repository makes of its findings."""

from bot.policy.applying import apply_policy
from bot.policy.deployments import DeploymentSetting
from bot.policy.loading import check_policy_change, load_policy, parse_policy
from bot.policy.model import POLICY_FILE, Acceptance, Policy, PolicyError, Trust
from bot.policy.waivers import with_acceptances, with_known_ids

__all__ = [
    "POLICY_FILE",
    "Acceptance",
    "DeploymentSetting",
    "Policy",
    "PolicyError",
    "Trust",
    "apply_policy",
    "check_policy_change",
    "load_policy",
    "parse_policy",
    "with_acceptances",
    "with_known_ids",
]
