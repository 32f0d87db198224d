from tests.reviewing import BACKEND, call, resource, review

BUCKET = resource("aws_s3_bucket", "b", bucket='"logs"')


def shared(head, labels=("dev_store", "prod_store"), policy=""):
    roots = {
        f"{root}/main.tf": BACKEND + call(label, "../store")
        for root, label in zip(("dev", "prod"), labels, strict=True)
    }
    (finding,) = review({**roots, "store/main.tf": BUCKET, ".foreshock.hcl": policy}, {"store/main.tf": head}).findings
    return finding


def test_roots_with_different_addresses_are_counted_and_listed():
    finding = shared("")
    assert finding.consequence == "Terraform will destroy 2 buckets in 2 roots."
    assert finding.evidence.startswith(
        "- In `dev`: `module.dev_store.aws_s3_bucket.b`\n- In `prod`: `module.prod_store.aws_s3_bucket.b`\n\n"
    )


def test_roots_with_one_address_share_a_sentence():
    finding = shared("", ("store", "store"))
    assert finding.consequence == "Terraform will destroy `module.store.aws_s3_bucket.b` in `dev` and `prod`."


def test_a_root_where_the_rule_is_off_leaves_no_trace():
    finding = shared("", policy='rule "data-destroyed" {\n  severity = "off"\n  paths = ["dev"]\n}\n')
    assert finding.consequence == "Terraform will destroy `module.prod_store.aws_s3_bucket.b` in `prod`."
    assert "dev" not in repr(finding)


def test_evidence_that_differs_is_told_for_each_root_and_a_shared_cure_once():
    finding = shared(BUCKET.replace('"b"', '"c"'))
    assert "In `dev`: It has become `module.dev_store.aws_s3_bucket.c`" in finding.evidence
    assert "In `prod`: It has become `module.prod_store.aws_s3_bucket.c`" in finding.evidence
    assert finding.cure == "Add a `moved` block: from `aws_s3_bucket.b` to `aws_s3_bucket.c`, in `store`."
