import pytest

from bot.analyzers.registry import run_rules
from bot.pipeline import root_analysis
from tests.reviewing import BACKEND, call, resource, review

BASE = {
    "backend.tf": BACKEND,
    "terraform.tfvars": 'size = 1\nzone = "a"\n',
    "names.txt": "a",
    "main.tf": 'variable "size" {}\nvariable "zone" {}\nlocals {\n  name = "app"\n  names = file("names.txt")\n}\n'
    + resource("x_db", "a", name="local.name")
    + resource("x_dns", "a", target="x_db.a.id")
    + resource("x_vm", "a", count="var.size")
    + call("m", "./m", zone="var.zone", label='"l"')
    + call("far", "git::https://example.com/far.git", size='"s"')
    + 'output "vms" { value = x_vm.a[*].id }\noutput "label" { value = module.m.label }\n',
    "m/main.tf": 'variable "zone" {}\nvariable "label" {}\noutput "label" { value = var.label }\n'
    + resource("x_net", "a", zone="var.zone"),
}


def reach(monkeypatch, path, old, new):
    changes = []
    monkeypatch.setattr(root_analysis, "run_rules", lambda change: changes.append(change) or run_rules(change))
    assert old in BASE[path]
    review(BASE, {path: BASE[path].replace(old, new)})
    return changes[0].reach


@pytest.mark.parametrize(
    ("path", "old", "new", "reevaluated", "further"),
    [
        ("main.tf", 'variable "size"', '# A comment.\nvariable "size"', "", ""),
        ("main.tf", '"app"', '"web"', "local.name x_db.a", "x_dns.a"),
        ("main.tf", "name = local.name", "name = 1", "x_db.a", "x_dns.a"),
        ("main.tf", '  name = "app"\n', "", "x_db.a", "x_dns.a"),
        ("main.tf", '"l"', '"k"', "module.m.var.label module.m.output.label output.label", ""),
        ("terraform.tfvars", "1", "2", "var.size x_vm.a output.vms", ""),
        ("terraform.tfvars", '"a"', '"b"', "var.zone module.m.var.zone module.m.x_net.a", ""),
        ("names.txt", "a", "b", "local.names", ""),
        ("main.tf", '"s"', '"t"', "module.far", ""),
        ("m/main.tf", "value = var.label", "value = 1", "module.m.output.label output.label", ""),
    ],
)
def test_a_change_reaches_only_what_reads_it(monkeypatch, path, old, new, reevaluated, further):
    found = reach(monkeypatch, path, old, new)
    assert set(map(str, found.reevaluated)) == set(reevaluated.split())
    assert set(map(str, found.downstream)) == {*reevaluated.split(), *further.split()}
