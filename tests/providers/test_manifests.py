"""What replaces a manifest. The kubernetes provider can plan one only against a cluster."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.oracle import tool
from tests.oracle.casefile import Case
from tests.reviewing import BACKEND, requires, resource, review

NAMED = {"name": "a", "namespace": "one"}
MAP = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": NAMED, "data": {"k": "old"}}
CUSTOM = MAP | {"apiVersion": "example.com/v1", "kind": "Free"}
# The manifests before and after, whether the provider replaces the object, and whether the files show that.
EXAMPLES = {
    "data": (MAP, MAP | {"data": {"k": "new"}}, False, True),
    "labels": (MAP, MAP | {"metadata": NAMED | {"labels": {"k": "new"}}}, False, True),
    "name": (MAP, MAP | {"metadata": NAMED | {"name": "b"}}, True, True),
    "namespace": (MAP, MAP | {"metadata": NAMED | {"namespace": "two"}}, True, True),
    "kind": (MAP, MAP | {"kind": "Secret"}, True, True),
    "version": (CUSTOM, CUSTOM | {"apiVersion": "example.com/v2"}, True, True),
    "custom kind with no schema": (CUSTOM, CUSTOM | {"data": {"k": "new"}}, True, False),
}
each_example = pytest.mark.parametrize(("old", "new", "replaces", "is_shown"), EXAMPLES.values(), ids=EXAMPLES)

TEXT = {"type": "string"}
TEXTS = {"type": "object", "additionalProperties": TEXT}
METADATA = {"type": "object", "properties": {"name": TEXT, "namespace": TEXT, "labels": TEXTS}}
META = "io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta"
VERSIONS = [{"groupVersion": f"example.com/{name}", "version": name} for name in ("v1", "v2")]
EXTENSIONS = [{"groupVersion": "apiextensions.k8s.io/v1", "version": "v1"}]


def definition(kind):
    properties = {"apiVersion": TEXT, "kind": TEXT, "metadata": {"$ref": f"#/definitions/{META}"}, "data": TEXTS}
    names = [{"group": "", "version": "v1", "kind": kind}]
    return {"type": "object", "properties": properties, "x-kubernetes-group-version-kind": names}


def listing(version, *kinds, namespaced=True):
    found = [{"name": f"{kind.lower()}s", "kind": kind, "namespaced": namespaced, "verbs": ["get"]} for kind in kinds]
    return {"kind": "APIResourceList", "groupVersion": version, "resources": found}


ANYTHING = {"openAPIV3Schema": {"x-kubernetes-preserve-unknown-fields": True}}
FREE = {
    "group": "example.com",
    "names": {"kind": "Free"},
    "versions": [{"name": each["version"], "schema": ANYTHING} for each in VERSIONS],
}
PAGES = {
    "/api": {"versions": ["v1"]},
    "/api/v1": listing("v1", "ConfigMap", "Secret"),
    "/apis": {
        "groups": [
            {"name": "example.com", "versions": VERSIONS, "preferredVersion": VERSIONS[0]},
            {"name": "apiextensions.k8s.io", "versions": EXTENSIONS, "preferredVersion": EXTENSIONS[0]},
        ]
    },
    **{f"/apis/{each['groupVersion']}": listing(each["groupVersion"], "Free") for each in VERSIONS},
    "/apis/apiextensions.k8s.io/v1": listing("apiextensions.k8s.io/v1", "CustomResourceDefinition", namespaced=False),
    "/apis/apiextensions.k8s.io/v1/customresourcedefinitions": {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinitionList",
        "items": [{"spec": FREE}],
    },
    "/openapi/v2": {
        "swagger": "2.0",
        "definitions": {META: METADATA, **{k: definition(k) for k in ("ConfigMap", "Secret")}},
    },
}


class Cluster(BaseHTTPRequestHandler):
    def do_GET(self):
        self.answer(self.server.pages.get(self.path.partition("?")[0]))

    def do_PATCH(self):
        path, _, query = self.path.partition("?")
        sent = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if "dryRun" not in query:
            self.server.pages[path] = sent
        self.answer(sent)

    def answer(self, page):
        self.send_response(200 if page else 404)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(page or {}).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def provider_block():
    with ThreadingHTTPServer(("127.0.0.1", 0), Cluster) as server:
        server.pages = dict(PAGES)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f'provider "kubernetes" {{\n  host = "http://127.0.0.1:{server.server_port}"\n}}\n'
        server.shutdown()


def block(manifest):
    return requires("3.1.0", "kubernetes") + resource("kubernetes_manifest", "m", manifest=json.dumps(manifest))


def forecast(old, new):
    (line,) = review(BACKEND + old, BACKEND + new).roots[0].changes
    return line.action, line.sure


@each_example
def test_the_forecast(old, new, replaces, is_shown):
    assert forecast(block(old), block(new)) == ("replace" if replaces else "update", is_shown)


@pytest.mark.real_tools
@each_example
def test_the_real_provider_agrees(old, new, replaces, is_shown, provider_block):
    if why := tool.why_unavailable("terraform"):
        pytest.skip(why)
    case = Case("manifest", "", {"main.tf": provider_block + block(old)}, {}, [])
    verdict = tool.judge(case, {"main.tf": provider_block + block(new)})["."]
    assert verdict == ({"replaced": ["kubernetes_manifest.m"]} if replaces else {})


@pytest.mark.parametrize(("name", "expected"), [("var.a", ("update", True)), ("var.b", ("replace", False))])
def test_a_name_that_is_not_in_the_files_replaces_only_if_it_may_differ(name, expected):
    variables = 'variable "a" {}\nvariable "b" {}\n'
    old, new = block(MAP).replace('"a"', "var.a"), block(MAP | {"data": {"k": "new"}}).replace('"a"', name)
    assert forecast(variables + old, variables + new) == expected


def test_a_manifest_that_cannot_be_read_may_be_replaced():
    variables = 'variable "a" {}\nvariable "b" {}\n'
    old, new = (variables + resource("kubernetes_manifest", "m", manifest=f"yamldecode(var.{name})") for name in "ab")
    assert forecast(old, new) == ("replace", False)


def applied(body, source="alekc/kubectl"):
    required = requires(">= 1.14", "kubectl").replace("hashicorp/kubectl", source)
    return required + 'variable "a" {}\nvariable "b" {}\n' + resource("kubectl_manifest", "m", yaml_body=body)


WRITTEN = '"apiVersion: v1\\nkind: ConfigMap\\nmetadata:\\n  name: ${%s}\\ndata:\\n  k: ${%s}\\n"'
ENCODED = 'yamlencode({ apiVersion = "v1", kind = "ConfigMap", metadata = { name = %s }, data = { k = %s } })'


@pytest.mark.parametrize("source", ["alekc/kubectl", "gavinbunney/kubectl"])
@pytest.mark.parametrize("form", [WRITTEN, ENCODED])
@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (("var.a", '"old"'), ("var.a", '"new"'), ("update", True)),
        (('"a"', "var.a"), ('"b"', "var.a"), ("replace", True)),
        (("var.a", '"old"'), ("var.b", '"old"'), ("replace", False)),
    ],
)
def test_a_text_with_unknown_parts_is_read(source, form, old, new, expected):
    assert forecast(applied(form % old, source), applied(form % new, source)) == expected


@pytest.mark.parametrize("form", ["%s", '"kind: Secret\\n${%s}"', '"metadata: {name: a}\\n---\\n${%s}"'])
def test_a_text_that_does_not_show_one_name_may_be_replaced(form):
    assert forecast(applied(form % "var.a"), applied(form % "var.b")) == ("replace", False)


def test_what_only_the_original_provider_has_is_not_blocked():
    root = BACKEND + applied('"a"', "gavinbunney/kubectl")
    assert not review(root, root + 'data "kubectl_kustomize_documents" "d" {\n  target = "."\n}\n').fails
