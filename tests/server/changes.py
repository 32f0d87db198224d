"""Small pull requests whose right review is known."""

import re
from dataclasses import dataclass

from tests.standins.model import MAINTAINER

_PROVIDER = 'provider "aws" {{\n  alias  = "{}"\n  region = "us-east-1"\n}}\n'
_CALL = 'module "app" {\n  source = "./modules/app"\n}\n'
_QUEUE = 'resource "aws_sqs_queue" "jobs" {\n  name = "jobs"\n}\n'

BASE = {
    "providers.tf": _PROVIDER.format("cdn"),
    "main.tf": _CALL,
    "cdn.tf": 'resource "aws_acm_certificate" "cdn" {\n  provider    = aws.cdn\n  domain_name = "example.com"\n}\n',
    "modules/app/main.tf": _QUEUE,
}


@dataclass(frozen=True)
class Change:
    files: dict
    state: str
    rule: str | None = None


CLEAN = Change(BASE | {"main.tf": f"# The application.\n{_CALL}"}, "success")
WARNING = Change(
    BASE | {"modules/app/main.tf": f'provider "aws" {{\n  region = "us-east-1"\n}}\n\n{_QUEUE}'},
    "success",
    "nested-provider",
)
ERROR = Change(BASE | {"providers.tf": _PROVIDER.format("ssl"), "cdn.tf": "\n"}, "failure", "provider-orphaned")

# Each of these two passes by itself, and fails once the other is merged.
WITH_SPARE_ALIAS = BASE | {"spare.tf": _PROVIDER.format("spare")}
USES_THE_ALIAS = {"topic.tf": 'resource "aws_sns_topic" "news" {\n  provider = aws.spare\n  name     = "news"\n}\n'}
DELETES_THE_ALIAS = {"spare.tf": None}


def within(root, files):
    return {f"{root}/{path}": content for path, content in files.items()}


def accept(pull):
    command = re.search(r"`(/foreshock accept \w+) REASON`", pull.threads[0].body)[1]
    return pull.comment(MAINTAINER, f"{command} it is gone from the state")
