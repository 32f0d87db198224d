"""The demo's repository and its pull requests. No sample needs a registry."""

_PROD = """\
terraform {
  backend "s3" {
    bucket = "acme-state"
    key    = "prod.tfstate"
    region = "eu-west-1"
  }

  required_providers {
    aws = {
      source  = "hashicorp/aws"
      version = "~> 6.46.0"
    }
  }
}

provider "aws" {
  region = "eu-west-1"
}

module "orders" {
  source = "../../modules/database"

  name           = "orders"
  instance_class = "db.m6g.large"
}

module "jobs" {
  source = "../../modules/queue"

  name = "jobs"
}
"""
_CDN = """\
provider "aws" {
  alias  = "cdn"
  region = "us-east-1"
}

resource "aws_acm_certificate" "cdn" {
  provider = aws.cdn

  domain_name       = "shop.example.com"
  validation_method = "DNS"
}
"""
_DATABASE = """\
variable "name" {
  type = string
}

variable "instance_class" {
  type = string
}

resource "aws_db_instance" "this" {
  identifier        = var.name
  engine            = "postgres"
  instance_class    = var.instance_class
  allocated_storage = 100
  storage_encrypted = false
}
"""
_QUEUE = """\
terraform {
  required_providers {
    aws = {
      source  = "hashicorp/aws"
      version = ">= 6.0"
    }
  }
}

variable "name" {
  type = string
}

resource "aws_sqs_queue" "this" {
  name = var.name
}
"""

FILES = {
    "envs/prod/main.tf": _PROD,
    "envs/prod/cdn.tf": _CDN,
    "modules/database/main.tf": _DATABASE,
    "modules/queue/main.tf": _QUEUE,
}

# Each title with the rule that it shows and the files that it changes.
PULL_REQUESTS = {
    "Rename the CDN's provider alias and certificate": (
        "provider-orphaned",
        {"envs/prod/cdn.tf": _CDN.replace('"cdn"', '"edge"').replace("aws.cdn", "aws.edge")},
    ),
    "Give the queue module a provider of its own": (
        "nested-provider",
        {"modules/queue/providers.tf": 'provider "aws" {\n  region = "eu-west-1"\n}\n'},
    ),
    "Require a newer AWS provider in the queue module": (
        "version-conflict",
        {"modules/queue/main.tf": _QUEUE.replace(">= 6.0", ">= 6.50")},
    ),
    "Upgrade the database module to its new interface": (
        "module-interface",
        {
            "modules/database/main.tf": _DATABASE.replace('"instance_class"', '"size"').replace(
                ".instance_class", ".size"
            )
        },
    ),
    "Encrypt the orders database": (
        "resource-replaced",
        {"modules/database/main.tf": _DATABASE.replace("= false", "= true")},
    ),
}
