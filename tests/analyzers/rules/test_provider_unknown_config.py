import pytest

from tests.reviewing import BACKEND, resource, review

DATA = 'data "aws_eks_cluster" "c" {\n  name = aws_eks_cluster.c.id\n}\n'
MAP, MANIFEST = resource("kubernetes_config_map_v1", "m"), resource("kubernetes_manifest", "m", manifest="{}")


@pytest.mark.parametrize(
    ("source", "edited", "managed", "expected"),
    [
        ("aws_eks_cluster.c", "version", MANIFEST, []),
        ("data.aws_eks_cluster.c", "version", MAP, ["warning"]),
        ("data.aws_eks_cluster.c", "version", MANIFEST, ["error"]),
        ("data.aws_eks_cluster.c", "version", "", []),
        ("aws_eks_cluster.c", "name", MAP, ["warning"]),
        ("aws_eks_cluster.c", "name", resource("kubernetes_manifest", "m", manifest="{}", count=0), []),
    ],
)
def test_a_change_that_makes_a_setting_unknown(source, edited, managed, expected):
    def files(value):
        cluster = resource("aws_eks_cluster", "c", **{"name": '"c"', edited: value})
        return f'{cluster}{BACKEND}{DATA}provider "kubernetes" {{\n  host = {source}.endpoint\n}}\n{managed}'

    findings = [
        each for each in review(files('"1.31"'), files('"1.32"')).findings if each.rule == "provider-unknown-config"
    ]
    assert [each.severity for each in findings] == expected
    assert all(each.place.line == (3 if edited == "version" else 2) for each in findings)
