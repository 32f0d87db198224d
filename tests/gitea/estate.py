"""The demo's second repository: ten roots, with a large change, a module upgrade and a plain deletion."""

from tests.gitea.instance import ADMIN

ROOTS = ("prod", "staging", "dev", "qa", "demo", "sandbox", "perf", "training", "preview", "audit")
TABLES = (
    *("accounts", "addresses", "baskets", "coupons", "events", "invoices", "payments"),
    *("prices", "products", "refunds", "reviews", "sessions", "shipments", "stock"),
)
# The address of the module's repository is known only once the forge runs.
SERVICE = "SERVICE_URL"


def _main(root):
    return f"""\
terraform {{
  backend "s3" {{
    bucket = "acme-state"
    key    = "{root}.tfstate"
    region = "eu-west-1"
  }}

  required_providers {{
    aws = {{
      source  = "hashicorp/aws"
      version = "~> 6.46.0"
    }}
  }}
}}

provider "aws" {{
  region = "eu-west-1"
}}

module "alerts" {{
  source = "../../modules/alerts"
}}

resource "aws_sqs_queue" "jobs" {{
  name = "{root}-jobs"
  tags = {{ Owner = var.owner }}
}}
"""


def _tables(suffix):
    table = 'resource "aws_dynamodb_table" "{0}{1}" {{\n  name     = "{0}"\n  hash_key = "id"\n}}\n'
    return "\n".join(table.format(name, suffix) for name in TABLES)


_OWNER = 'variable "owner" {\n  default = "platform"\n}\n'
_TEAM = _OWNER.replace('"owner"', '"team"')
_DASHBOARD = 'resource "aws_cloudwatch_dashboard" "main" {\n  dashboard_name = "main"\n  dashboard_body = "{}"\n}\n'
_TOPICS = '\nresource "aws_sns_topic" "alerts" {\n  count = 20\n  name  = "alerts-${count.index}"\n}\n'
_LOGS = 'resource "aws_s3_bucket" "logs" {{\n  bucket = "acme-{}-logs"\n}}\n'
_ROLE = 'resource "aws_iam_role" "{}" {{\n  name               = "deploy"\n  assume_role_policy = "{{}}"\n}}\n'
_ORDERS = """\
resource "aws_db_instance" "orders" {
  identifier        = "orders"
  engine            = "postgres"
  instance_class    = "db.m6g.large"
  allocated_storage = 100
  storage_encrypted = false
}
"""
_CALL = f'module "checkout" {{\n  source = "git::{SERVICE}?ref=v5.12.1"\n}}\n'
_SERVICE = """\
variable "retention_days" {
  default = 90
}

resource "aws_cloudwatch_log_group" "this" {
  name              = "checkout"
  retention_in_days = var.retention_days
}

resource "aws_iam_policy" "exec" {
  name = "checkout-exec"
  policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = ["logs:PutLogEvents", "ssm:GetParameters"], Resource = "*" }]
  })
}

resource "aws_sqs_queue" "retries" {
  name = "checkout-retries"
}
"""

FILES = {
    "modules/alerts/main.tf": _DASHBOARD + _TOPICS,
    **{f"envs/{root}/main.tf": _main(root) for root in ROOTS},
    **{f"envs/{root}/variables.tf": _OWNER for root in ROOTS},
    **{f"envs/{root}/deploy.tf": _ROLE.format("deploy") for root in ROOTS},
    **{f"envs/{root}/logs.tf": _LOGS.format(root) for root in ROOTS[4:]},
    "envs/prod/orders.tf": _ORDERS,
    "envs/dev/tables.tf": _tables(""),
}
CALLS = {f"envs/{root}/checkout.tf": _CALL for root in ROOTS[:2]}

# The files of the module at each of its tags.
RELEASES = {
    "v5.12.1": {"main.tf": _SERVICE},
    "v6.0.0": {
        "main.tf": _SERVICE.replace("90", "30")
        .replace(', "ssm:GetParameters"', "")
        .replace('"checkout-retries"', '"checkout-retry"'),
        "UPGRADE-6.0.md": "# Upgrading to 6.0\n",
    },
}

# It has 40 findings, for five causes.
LARGE = {
    "modules/alerts/main.tf": _DASHBOARD,
    "envs/prod/orders.tf": _ORDERS.replace("= false", "= true"),
    "envs/dev/tables.tf": _tables("_table"),
    **{f"envs/{root}/variables.tf": _TEAM for root in ROOTS[1:]},
    **{f"envs/{root}/deploy.tf": _ROLE.format("ci") for root in ROOTS},
    **{f"envs/{root}/logs.tf": None for root in ROOTS[4:]},
}
PULL_REQUESTS = {
    "Tidy up every environment": LARGE,
    "Upgrade the checkout service": {path: text.replace("v5.12.1", "v6.0.0") for path, text in CALLS.items()},
    "Remove the old alert topics": {"modules/alerts/main.tf": _DASHBOARD},
}


def open_pulls(gitea, server_url):
    """Creates the repositories, and returns the pull requests by their titles."""

    def located(files):
        return {path: text and text.replace(SERVICE, f"{module.url}.git") for path, text in files.items()}

    module = gitea.add_repo("service", {"README.md": "A service\n"}, private=False, writers=())
    for tag, files in RELEASES.items():
        module.call(ADMIN, "POST", "/tags", {"tag_name": tag, "target": module.commit(ADMIN, files, "main")})
    repo = gitea.add_repo("platform", located(FILES | CALLS), private=False)
    repo.set_up(server_url)
    return {title: repo.open_pull(located(files), title) for title, files in PULL_REQUESTS.items()}
