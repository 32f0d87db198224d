"""Real Terraform for the tests that run the whole pipeline."""

VERSIONS = """\
terraform {
  backend "s3" {}
}

provider "aws" {
  region = "eu-west-1"
}
"""


def database(name, above=""):
    return f"""\
resource "aws_sqs_queue" "jobs" {{
  name = "jobs"
}}

{above}resource "aws_db_instance" "{name}" {{
  identifier     = "orders"
  engine         = "postgres"
  instance_class = "db.t3.micro"
}}
"""


BASE = {"prod/versions.tf": VERSIONS, "prod/main.tf": database("main")}
RENAMED = {"prod/main.tf": database("orders")}


def sized(variable, above="", otherwise="null"):
    """A database whose class reads `var.big`, and a variable of the given name."""
    block = 'resource "aws_db_instance" "a" {{\n  instance_class = var.big ? "db.m6g.large" : {}\n}}\n'
    return {
        "variables.tf": VERSIONS + f'variable "{variable}" {{\n  default = true\n}}\n',
        "db.tf": above + block.format(otherwise),
    }


SECRET = '"hunter2hunter2"'
SIZED_FIX = 'instance_class = var.large ? "db.m6g.large" : null'
