"""Stand-ins for GitHub and GitLab: HTTP servers on loopback that keep state and also serve git.

with GitHubStandIn(tmp_path) as forge:
    repo = forge.add_repo("acme/infra", {"main.tf": "..."})
    pull = repo.open_pull({"main.tf": "..."})
    forge.pull_event(pull, "opened").send(server_url)
    pull.status, pull.summary, pull.threads  # what a person would see
"""

from tests.standins.github import GitHubStandIn
from tests.standins.gitlab import GitLabStandIn
from tests.standins.server import Delivery, Faults

__all__ = ["Delivery", "Faults", "GitHubStandIn", "GitLabStandIn"]
