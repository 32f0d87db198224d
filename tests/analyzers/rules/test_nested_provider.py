import pytest

from tests.reviewing import BACKEND, call, placed, resource, review

OWN = 'provider "aws" {\n  region = "eu-west-1"\n}\n' + resource("aws_sqs_queue", "jobs")
ROOT = BACKEND + 'variable "size" {}\n'
BASE = {"main.tf": ROOT + call("m", "./m"), "m/main.tf": OWN, "env/dev.tfvars": "size = 1\n"}


@pytest.mark.parametrize(
    ("head", "places"),
    [
        ({"m/main.tf": OWN + 'provider "aws" {\n  alias  = "us"\n  region = "us-east-1"\n}\n'}, []),
        ({"env/prod.tfvars": "size = 2\n"}, []),
        ({"other/main.tf": BACKEND.replace("app", "other") + call("m", "../m")}, ["other/main.tf:7"]),
    ],
)
def test_only_a_new_tie_is_told(head, places):
    assert placed(review(BASE, head)) == [("nested-provider", "warning", place) for place in places]
