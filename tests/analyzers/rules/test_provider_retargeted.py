import pytest

from tests.reviewing import resource, review

THING = resource("aws_x", "x")


def provider(name, body):
    return f'provider "{name}" {{\n  {body}\n}}\n'


def cluster(name):
    clusters = "".join(resource("aws_eks_cluster", one, name=f'"{one}"') for one in ("blue", "green"))
    return clusters + provider("kubernetes", f"host = aws_eks_cluster.{name}.endpoint") + resource("kubernetes_x", "x")


def region(name, **own):
    return provider("aws", f'region = "{name}"') + resource("aws_x", "x", **own)


ROLE = provider("aws", 'alias = "b"\n  assume_role {\n    role_arn = "arn:b"\n  }')


@pytest.mark.parametrize(
    ("before", "after", "rule"),
    [
        (region("eu", region="null"), region("us", region="null"), "provider-retargeted"),
        (region("eu", region='"eu"'), region("us", region='"eu"'), None),
        (THING, ROLE + resource("aws_x", "x", provider="aws.b"), "provider-retargeted"),
        (THING, region("eu"), None),
        (cluster("blue"), cluster("green"), "provider-retargeted"),
        (
            provider("github", 'organization = "a"') + resource("github_x", "x"),
            provider("github", 'owner = "b"') + resource("github_x", "x"),
            "provider-retargeted",
        ),
    ],
)
def test_where_resources_live(before, after, rule):
    assert [finding.rule for finding in review(before, after).findings] == ([rule] if rule else [])


def test_a_provider_that_units_share_is_one_finding():
    def shared(region):
        provider = f'provider \\"aws\\" {{ region = \\"{region}\\" }}'
        return {"root.hcl": f'generate "p" {{\n  path = "p.tf"\n  if_exists = "skip"\n  contents = "{provider}"\n}}\n'}

    base = shared("eu-west-1")
    for name in "ab":
        include = 'include { path = find_in_parent_folders("root.hcl") }\n'
        base[f"{name}/terragrunt.hcl"] = f'{include}terraform {{ source = "../modules/{name}" }}\n'
        base[f"modules/{name}/main.tf"] = f'resource "aws_sqs_queue" "{name}" {{}}\n'
    [finding] = review(base, shared("us-east-1")).findings
    assert (finding.rule, finding.roots) == ("provider-retargeted", ("a", "b"))


def test_a_module_that_gains_a_block_with_an_unknown_region_may_keep_its_place():
    root = provider("aws", 'region = "eu"') + 'variable "r" {}\nmodule "m" {\n  source = "./m"\n  r = var.r\n}\n'
    module = 'variable "r" {}\n' + THING
    report = review({"main.tf": root, "m/main.tf": module}, {"m/main.tf": module + provider("aws", "region = var.r")})
    assert [finding.rule for finding in report.findings] == ["nested-provider"]
    assert [gap.path for gap in report.unchecked] == ["m/main.tf"]


def regions(main="eu-west-1", spare="us-east-1", used='"main"', **arguments):
    table = f'{{ main = "{main}", spare = "{spare}", twin = "eu-west-1" }}'
    repeated = provider("aws", f'alias = "by"\n  for_each = {table}\n  region = each.value')
    user = resource(
        "aws_sqs_queue", "q", provider="aws.by[local.used]" if not arguments else "aws.by[each.key]", **arguments
    )
    return {"main.tofu": f"locals {{\n  used = {used}\n}}\n" + repeated + user}


BOTH = {"for_each": 'toset(["main", "spare"])'}


@pytest.mark.parametrize(
    ("before", "after", "addresses"),
    [
        (regions(), regions(main="eu-north-1"), ["aws_sqs_queue.q"]),
        (regions(), regions(used='"spare"'), ["aws_sqs_queue.q"]),
        (regions(), regions(used='"twin"'), []),
        (regions(), regions(spare="eu-north-1"), []),
        (regions(**BOTH), regions(main="eu-north-1", **BOTH), ['aws_sqs_queue.q["main"]']),
    ],
)
def test_each_instance_of_a_provider_has_its_own_target(before, after, addresses):
    report = review(before, after)
    assert [at for each in report.findings if each.rule == "provider-retargeted" for at in each.addresses] == addresses
