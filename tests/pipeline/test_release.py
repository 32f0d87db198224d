import pytest

from tests.reviewing import BACKEND, call, requires, resource, review

OUTPUT = 'output "id" {\n  value = "x"\n}\n'


def variable(name="size", *conditions, **arguments):
    lines = [f"  {key} = {value}\n" for key, value in arguments.items()]
    lines += (f'  validation {{\n    condition = {each}\n    error_message = "No."\n  }}\n' for each in conditions)
    return f'variable "{name}" {{\n{"".join(lines)}}}\n'


def core(version):
    return f'terraform {{\n  required_version = "{version}"\n}}\n'


def bucket(name="var.size", label="b", **more):
    return variable() + resource("aws_s3_bucket", label, bucket=name, **more)


def guarded(condition):
    rule = f'lifecycle {{\n  precondition {{\n    condition = {condition}\n    error_message = "No."\n  }}\n}}\n'
    return bucket().removesuffix("}\n") + rule + "}\n"


def task(image):
    return resource("aws_ecs_task_definition", "t", family='"a"', container_definitions=f'"[{image}]"')


MOVED = "moved {\n  from = aws_s3_bucket.a\n  to = aws_s3_bucket.b\n}\n"
CHANGES = [
    (variable(), "", "major", "The variable `size` is gone."),
    ("", variable(), "major", "The variable `size` is new and required."),
    ("", variable(default=1), "minor", "The variable `size` is new and optional."),
    ("", variable("size", "var.size > 0", default=1), "minor", "The variable `size` is new and optional."),
    (variable(), variable(default=1), "minor", "The variable `size` is now optional."),
    (
        variable(default="true"),
        variable(default="false"),
        "major",
        "The default of `size` changes from `true` to `false`.",
    ),
    (variable(default='"hunter2-one"'), variable(default='"hunter2-two"'), "major", "The default of `size` changes."),
    (variable(), variable(nullable="false"), "major", "The variable `size` now refuses `null`."),
    (variable(), variable("size", "var.size > 0"), "major", "The variable `size` has a new validation."),
    (
        variable("size", "var.size > 0"),
        variable("size", "var.size > 5"),
        "major",
        "The variable `size` has a stricter validation.",
    ),
    (
        variable("size", "var.size > 5"),
        variable("size", "var.size > 0"),
        "minor",
        "The variable `size` accepts values that it refused.",
    ),
    (
        variable("size", "contains([1], var.size)"),
        variable("size", "contains([1, 2], var.size)"),
        "minor",
        "The variable `size` accepts values that it refused.",
    ),
    (
        variable("size", "var.size > 5"),
        variable("size", "var.size == null || var.size > 5"),
        "minor",
        "The variable `size` accepts values that it refused.",
    ),
    (
        variable("size", "var.size > 5"),
        variable("size", "var.size < 9"),
        "major",
        "A validation of `size` changes, and may refuse values that it accepted.",
    ),
    (
        variable(type="object({ a = optional(bool, true) })"),
        variable(type="object({ a = optional(bool, false) })"),
        "major",
        "An optional attribute of `size` has another default.",
    ),
    (
        variable(type="object({})", default="{}"),
        variable(type="object({ a = optional(bool) })", default="{}"),
        "minor",
        "The type of the variable `size` changes.",
    ),
    (bucket(), guarded('var.size != ""'), "major", "`aws_s3_bucket.b` has a new precondition."),
    (bucket(), guarded("var.on") + variable("on", default="true"), "minor", "The variable `on` is new and optional."),
    (
        requires(">= 4.0"),
        requires(">= 5.0"),
        "major",
        "It needs `hashicorp/aws` `5.0.0` or newer, where `4.0.0` was enough.",
    ),
    (
        requires(">= 5.0"),
        requires(">= 5.9"),
        "minor",
        "It needs `hashicorp/aws` `5.9.0` or newer, where `5.0.0` was enough.",
    ),
    (requires(">= 5.0"), requires("~> 5.0"), "major", "It now takes only `hashicorp/aws` `< 6.0.0`."),
    (requires("~> 5.0"), requires(">= 5.0"), "minor", "It allows more versions of `hashicorp/aws`."),
    (core(">= 0.13"), core(">= 1.0"), "major", "It needs Terraform `1.0.0` or newer, where `0.13.0` was enough."),
    (core(">= 1.3"), core(">= 1.5"), "minor", "It needs Terraform `1.5.0` or newer, where `1.3.0` was enough."),
    (bucket(), bucket("lower(var.size)"), "major", "`aws_s3_bucket.b` may be replaced, for a change to `bucket`."),
    (bucket('"a"'), bucket('"b"'), "major", "`aws_s3_bucket.b` is replaced, for a change to `bucket`."),
    (bucket(), variable(), "major", "`aws_s3_bucket.b` is destroyed."),
    (
        bucket(),
        bucket("var.other != null ? var.other : var.size") + variable("other", default="null"),
        "minor",
        "The variable `other` is new and optional.",
    ),
    (
        bucket(),
        bucket(force_destroy="true"),
        "patch",
        "`aws_s3_bucket.b` changes in place, for a change to `force_destroy`.",
    ),
    (bucket(label="a"), bucket() + MOVED, "patch", "`aws_s3_bucket.b` is moved there by a `moved` block."),
    (bucket() + MOVED, bucket(), "major", "A published module loses a moved block that its users may still need."),
    (task(1), task(2), "patch", "`aws_ecs_task_definition.t` is replaced, for a change to `container_definitions`."),
]


@pytest.mark.parametrize(("old", "new", "bump", "text"), CHANGES)
def test_the_bump_and_its_first_reason(old, new, bump, text):
    release = review(OUTPUT + old, OUTPUT + new).release
    assert (release.bump, release.reasons[0].text) == (bump, text)


def test_a_reason_stands_on_its_line():
    (reason,) = review(OUTPUT + variable(), OUTPUT + variable("size", "var.size > 0")).release.reasons
    assert (reason.place.path, reason.place.line, reason.sure) == ("main.tf", 6, True)


def test_other_spacing_and_comments_are_a_patch():
    old = variable("size", "var.size > 0", default="[1, 2]")
    new = "# Sizes.\r\n" + variable("size", "var.size>0", default="[\n1,\n2,\n]").replace("\n", "\r\n")
    release = review(OUTPUT + old, OUTPUT + new).release
    assert (release.bump, release.reasons, release.is_complete) == ("patch", (), True)


def test_a_root_and_a_module_that_it_calls_have_no_release():
    files = {"main.tf": BACKEND + call("m", "./m"), "m/main.tf": OUTPUT}
    assert review(files, {"m/main.tf": OUTPUT + variable(default=1)}).release is None


@pytest.mark.parametrize(("readme", "bump"), [({}, "patch"), ({"modules/m/README.md": "For all."}, "major")])
def test_a_nested_module_is_part_of_the_interface_only_with_a_readme(readme, bump):
    files = {"main.tf": OUTPUT + call("m", "./modules/m"), "modules/m/main.tf": OUTPUT + variable(default=1), **readme}
    assert review(files, {"modules/m/main.tf": OUTPUT}).release.bump == bump


def test_a_module_that_comes_or_goes():
    files = {"modules/a/main.tf": OUTPUT}
    assert review(files, {"modules/b/main.tf": OUTPUT + variable()}).release.bump == "minor"
    assert review(files, {"modules/a/main.tf": None}).release.reasons[0].text == "The module `modules/a` is gone."


def test_what_is_not_checked_leaves_a_lower_bound():
    old, new = (OUTPUT + call("m", f"git::https://example.com/m.git?ref={ref}") for ref in ("v1", "v2"))
    release = review(old, new).release
    assert (release.bump, release.is_complete) == ("patch", False)


@pytest.mark.parametrize(
    ("inner", "bump"),
    [
        (core(">= 2.0"), "major"),
        (core(">= 1.0") + resource("random_id", "a"), "minor"),
        (core(">= 1.0") + "#", "patch"),
    ],
)
def test_what_a_nested_module_requires_binds_the_callers_of_the_one_above(inner, bump):
    files = {"main.tf": OUTPUT + call("inner", "./modules/inner"), "modules/inner/main.tf": core(">= 1.0")}
    release = review(files, files | {"modules/inner/main.tf": inner}).release
    assert (release.bump, any("It n" in each.text for each in release.reasons)) == (bump, bump != "patch")
