from tests.reviewing import call, resource, review

POLICY = "".join(f'deployment "{name}" {{\n  root = "."\n  workspace = "{name}"\n}}\n' for name in ("prod", "staging"))


def users(in_prod):
    table = f'locals {{\n  users = {{ prod = ["ann", "{in_prod}"], staging = ["ann"] }}\n}}\n'
    return table + resource("aws_iam_user", "user", for_each="toset(local.users[terraform.workspace])")


def test_a_move_may_end_at_a_key_that_only_another_workspace_has():
    moved = 'moved {\n  from = aws_iam_user.user["bob"]\n  to   = aws_iam_user.user["robert"]\n}\n'
    report = review({"main.tf": users("bob"), ".foreshock.hcl": POLICY}, users("robert") + moved)
    assert [(each.deployment, len(each.moved)) for each in report.roots[0].deployments] == [("prod", 1), ("staging", 0)]
    assert report.findings == ()


def test_a_new_deployment_has_nothing_for_an_old_block_to_lose():
    stale = "moved {\n  from = terraform_data.a\n  to   = terraform_data.b\n}\n"
    root = 'variable "size" {}\nresource "terraform_data" "c" {}\n' + stale
    assert not review({"main.tf": root, "env/dev.tfvars": "size = 1\n"}, {"env/prod.tfvars": "size = 2\n"}).findings


def test_a_misspelt_target_is_one_fault_for_the_module_and_its_callers():
    queue = resource("aws_sqs_queue", "old", name='"jobs"')
    base = {
        "modules/outer/main.tf": 'variable "on" {}\n' + call("m", "../inner", count="var.on ? 1 : 0", on="var.on"),
        "modules/inner/main.tf": 'variable "on" {}\n' + queue,
    }
    moved = "moved {\n  from = aws_sqs_queue.old\n  to   = module.part[0].aws_sqs_queue.old\n}\n"
    head = {
        "modules/inner/main.tf": 'variable "on" {}\n' + call("part", "./part", count="var.on ? 1 : 0") + moved,
        "modules/inner/part/main.tf": queue.replace('"old"', '"new"'),
    }
    assert [finding.rule for finding in review(base, head).findings] == ["invalid-moved"]


def test_a_key_that_a_call_does_not_have_is_named():
    base = {"main.tf": call("m", "./m"), "m/main.tf": resource("aws_sqs_queue", "old")}
    moved = "moved {\n  from = module.m[0].aws_sqs_queue.old\n  to   = module.m[0].aws_sqs_queue.new\n}\n"
    report = review(base, {"moved.tf": moved, "m/main.tf": resource("aws_sqs_queue", "new")})
    (finding,) = (each for each in report.findings if each.rule == "invalid-moved")
    assert "There is no instance `module.m[0]`." in finding.evidence
    assert finding.cure == "Correct that key in both addresses."
