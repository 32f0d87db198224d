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
