"""A seed gives a source, a few hops and a sink. Both commits draw the same numbers, and differ in one place."""

from __future__ import annotations

import json
import random
from dataclasses import dataclass, replace

from tests.differential.roads.shapes import FORMS, SHAPES, TEXT, TEXT_FORMS
from tests.oracle.casefile import Case

SOURCES = ("local", "default", "tfvars", "file", "template", "yaml", "argument")
CHANGES = ("value", "value", "value", "value", "sensitive", "ephemeral", "revealed", "broken", "retyped", "null")
SINKS = ("replace", "protected", "for_each", "loop", "count", "output", "precondition", "dynamic_key", "triggered")
SINKS += ("validation", "postcondition", "output_precondition", "index", "call_count", "call_for_each")
SINKS += ("replace", "filtered", "merged", "joined")
# The plan knows this, and the files do not.
UNSEEN = "substr(plantimestamp(), 0, 1)"
SUFFIXES = ("txt", "md", "json", "svg", "rst", "conf", "")


@dataclass(frozen=True)
class Value:
    expression: str
    # Whether the first apply leaves it unknown, so that the base could not take instances from it.
    waits: bool = False


class Road:
    def __init__(self, seed: int, is_head: bool) -> None:
        self.random, self.is_head = random.Random(seed), is_head
        # A variable file shows that this is a root, though it may have outputs.
        self.files = {"terraform.tfvars": ""}
        self.steps: list[str] = []
        self.names = 0
        self.change = self.random.choice(CHANGES)
        self.broken_hop = self.random.randrange(3) if self.change == "broken" else None
        self.shape = self.random.choice(SHAPES)
        self.steps.append(self.shape.type)
        new = {"value": self.random.choice(self.shape.new), "null": None}.get(self.change, self.shape.old)
        # JSON is a literal of HCL and of YAML too.
        self.literal = json.dumps(new if is_head else self.shape.old)
        self.write(".", 'terraform {\n  required_version = ">= 1.10"\n}\n')
        value, retyping = self.source(), self.random.choice(self.shape.retypings)
        if is_head and self.change == "retyped":
            value = replace(value, expression=f"({retyping.format(value.expression)})")
        value = self.hops(".", value, self.random.randint(1, 4))
        self.sink(".", value)

    def name(self) -> str:
        self.names += 1
        return f"{self.random.choice(('a', 'this', 'name', 'x-y', 'id'))}{self.names}"

    def write(self, directory: str, text: str) -> None:
        path = f"{directory}/{self.random.choice(('main', 'more'))}.tf".removeprefix("./")
        self.files[path] = self.files.get(path, "") + text

    def pick(self, *choices: str) -> str:
        self.steps.append(chosen := self.random.choice(choices))
        return chosen

    def dotted(self, *words: str) -> str:
        """A declaration's name, as Terraform lets it be spelled."""
        if words[0] == "terraform_data" and self.random.random() < 0.3:
            words = ("resource", *words)
        dot = self.random.choice((".", ".", ".", "./* c */", " . ", "\n  .", ". # c\n"))
        return dot.join(words)

    def step(self, name: str) -> str:
        return self.random.choice((f".{name}", f".{name}", f'["{name}"]', f"./**/{name}"))

    def source(self) -> Value:
        name, is_marked = self.name(), self.is_head and self.change in ("sensitive", "ephemeral")
        kind = self.pick(*SOURCES) if self.change not in ("ephemeral", "revealed") else self.pick("default", "tfvars")
        if kind in ("default", "tfvars"):
            flag = "sensitive" if self.change == "revealed" else self.change if is_marked else ""
            lines = [f"default = {self.literal}"] * (kind == "default") + [f"{flag} = true"] * bool(flag)
            lines += self.random.choice(([], [f"type = {self.shape.type}"]))
            self.write(".", f'variable "{name}" {{\n' + "".join(f"  {line}\n" for line in lines) + "}\n")
            if kind == "tfvars":
                self.files["terraform.tfvars"] = f"{name} = {self.literal}\n"
            value = Value(f"({self.dotted('var', name)})")
            if self.change != "revealed":
                return value
            value = self.hops(".", value, self.random.randint(0, 1))
            return value if self.is_head else replace(value, expression=f"nonsensitive({value.expression})")
        written = self.literal if kind in ("local", "argument") else self.read(kind, name)
        value = Value(f"sensitive({written})" if is_marked else written)
        return self.resource(".", value) if kind == "argument" else self.local(".", value)

    def read(self, kind: str, name: str) -> str:
        path = f"data/{name}.{self.random.choice(SUFFIXES)}".removesuffix(".")
        self.files[path] = f"key: {self.literal}" if kind == "yaml" else self.literal
        folder = self.name()
        self.write(".", f'locals {{\n  {folder} = "${{path.module}}/data"\n}}\n')
        ways = (f'"{path}"', f'"${{local.{folder}}}/{path[5:]}"', f'join("/", [local.{folder}, "{path[5:]}"])')
        written, gap = self.random.choice(ways), self.random.choice(("", "\n    ", " /* c */ "))
        if kind == "template":
            return f"jsondecode(templatefile({gap}{written}, {{}}))"
        return f"yamldecode(file({gap}{written})).key" if kind == "yaml" else f"jsondecode(file({gap}{written}))"

    def hops(self, directory: str, value: Value, count: int) -> Value:
        for _ in range(count):
            kinds = ("local", "nested", "resource", "computed", "computed", "inside_argument", "each_value", "typed")
            kinds += ("other_branch",) * (self.change in ("sensitive", "ephemeral", "revealed"))
            kinds += ("module",) * 2 * (directory.count("/") < 2)
            value = getattr(self, self.pick(*kinds))(directory, value)
        return value

    def declared(self, name: str) -> str:
        """The name under which something is declared, which one change gets wrong."""
        if self.broken_hop is not None:
            self.broken_hop -= 1
        return f"{name}_renamed" if self.is_head and self.broken_hop == -1 else name

    def local(self, directory: str, value: Value) -> Value:
        name = self.name()
        self.write(directory, f"locals {{\n  {self.declared(name)} = {value.expression}\n}}\n")
        return replace(value, expression=f"({self.dotted('local', name)})")

    def nested(self, directory: str, value: Value) -> Value:
        key = self.name()
        table = f'{{ {self.declared(key)} = {value.expression}, other = "same" }}'
        held = self.local(directory, replace(value, expression=table))
        return replace(value, expression=f"({held.expression}{self.step(key)})")

    def computed(self, _: str, value: Value) -> Value:
        form = self.random.choice(FORMS + TEXT_FORMS * (self.shape is TEXT))
        return replace(value, expression=f"({form.format(value.expression)})")

    def other_branch(self, _: str, value: Value) -> Value:
        """Only its marks and its type go on."""
        return replace(value, expression=f"(true ? {json.dumps(self.shape.old)} : {value.expression})")

    def inside_argument(self, directory: str, value: Value) -> Value:
        name = self.name()
        body = f"  for_each = {{ k = {value.expression} }}\n  input = {{ a = [each.value] }}\n"
        self.write(directory, f'resource "terraform_data" "{self.declared(name)}" {{\n{body}}}\n')
        return replace(value, expression=f'({self.dotted("terraform_data", name)}["k"].input{self.step("a")}[0])')

    def passed(self, directory: str, declared: str, arguments: str) -> str:
        """A call of a module that gives its input back."""
        name = self.name()
        self.write(f"{directory}/{name}", f'variable "i" {{\n{declared}}}\noutput "o" {{\n  value = var.i\n}}\n')
        self.write(directory, f'module "{self.declared(name)}" {{\n  source = "./{name}"\n{arguments}}}\n')
        return self.dotted("module", name)

    def each_value(self, directory: str, value: Value) -> Value:
        call = self.passed(directory, "", f"  for_each = {{ k = {{ v = {value.expression} }} }}\n  i = each.value.v\n")
        return replace(value, expression=f'({call}["k"].o)')

    def typed(self, directory: str, value: Value) -> Value:
        attribute = f"optional({self.shape.type}, {json.dumps(self.shape.new[0])})"
        declared = f"  type = list(object({{ a = {attribute}, b = optional(number, 1) }}))\n"
        call = self.passed(directory, declared, f"  i = [{{ a = {value.expression} }}]\n")
        return replace(value, expression=f"({call}.o[0].a)")

    def repeated(self, block: str, attribute: str, is_call: bool) -> tuple[str, str]:
        """A block's `count` or `for_each`, and a reference to the attribute of its one instance."""
        step = self.step(attribute)
        # Straight after a resource's name or key, Terraform takes an index for a key and a name for an attribute.
        first, key = (step, ".k") if is_call else (f".{attribute}", '["k"]')
        return self.random.choice(
            (
                ("", f"({block}{first})"),
                ("", f"({block}{first})"),
                ("", f"one({block}[*]{step})"),
                ("  count = 1\n", f"({block}[0].{attribute})"),
                ("  count = 1\n", f"({block}.0 .{attribute})"),
                ("  count = 1\n", f"({block}[*]{step})[0]"),
                ("  count = 1\n", f"({block}.*.{attribute}[0])"),
                ('  for_each = toset(["k"])\n', f"({block}{key}{first})"),
                ('  for_each = toset(["k"])\n', f'({block}["k"].{attribute})'),
                ('  for_each = toset(["k"])\n', f'({block}[lower("K")]{step})'),
                ('  for_each = toset(["k"])\n', f"(values({block})[0]{step})"),
                ('  for_each = toset(["k"])\n', f"[for each_one in ({block}) : each_one{step}][0]"),
            )
        )

    def resource(self, directory: str, value: Value) -> Value:
        name, attribute = self.name(), self.pick("input", "input", "triggers_replace", "output")
        repetition, read = self.repeated(self.dotted("terraform_data", name), attribute, False)
        body = f"{repetition}  {attribute.replace('output', 'input')} = {value.expression}\n"
        self.write(directory, f'resource "terraform_data" "{self.declared(name)}" {{\n{body}}}\n')
        return Value(read, value.waits or attribute == "output")

    def module(self, directory: str, value: Value) -> Value:
        name, variable, output = self.name(), self.name(), self.name()
        inner = f"{directory}/{name}"
        declared = self.random.choice(("", f"  type = {self.shape.type}\n", "  nullable = false\n"))
        self.write(inner, f'variable "{variable}" {{\n{declared}}}\n')
        given = replace(value, expression=f"({self.dotted('var', variable)})")
        result = self.hops(inner, given, self.random.randint(0, 2))
        self.write(inner, f'output "{self.declared(output)}" {{\n  value = {result.expression}\n}}\n')
        self.write(inner, 'output "other" {\n  value = "same"\n}\n')
        repetition, read = self.repeated(self.dotted("module", name), output, True)
        source = self.random.choice(('"./{}"', '"./{}"', '("./{}")', '/* c */ "./{}"')).format(name)
        self.write(
            directory, f'module "{name}" {{\n  source = {source}\n{repetition}  {variable} = {value.expression}\n}}\n'
        )
        return replace(result, expression=read)

    def sink(self, directory: str, value: Value) -> None:
        kind, name, it = self.pick(*SINKS), self.name(), value.expression
        if directory == "." and not kind.startswith("output") and self.random.random() < 0.3:
            self.write(".", f'module "{name}" {{\n  source = "./{name}"\n  given = {it}\n}}\n')
            self.write(f"./{name}", 'variable "given" {\n}\n')
            directory, it = f"./{name}", "var.given"
        if value.waits and kind.removeprefix("call_") in ("for_each", "loop", "count", "filtered", "merged", "joined"):
            kind = "replace"
        if kind not in ("replace", "protected", "output", "triggered") or self.random.random() < 0.3:
            it = f"({self.random.choice(self.shape.texts).format(it)})"
        if kind.startswith("output"):
            body = f"value = {it}" if kind == "output" else f"value = 1\n  {condition('precondition', it)}"
            self.write(directory, f'output "{name}" {{\n  {body}\n}}\n')
            return
        if kind == "validation":
            self.passed(directory, f"  {condition('validation', 'var.i')}\n", f"  i = {it}\n")
            return
        if kind == "triggered":
            self.write(directory, f'resource "terraform_data" "watched" {{\n  input = {it}\n}}\n')
        body = {
            "replace": f"triggers_replace = {it}",
            "protected": f"triggers_replace = {it}\n  lifecycle {{\n    prevent_destroy = true\n  }}",
            "for_each": f"for_each = toset([{it}])",
            "loop": f"for_each = {{ for v in [{it}] : v => 1 }}",
            "filtered": f'for_each = {{ for v in [{it}, "b"] : v => 1 if {UNSEEN} != v }}',
            "merged": f"for_each = merge({{ ({it}) = 1 }}, {{ ({UNSEEN}) = 2 }})",
            "joined": f'for_each = toset(concat(split(",", {UNSEEN}), [{it}]))',
            "count": f'count = {it} == "old" ? 1 : 0',
            "dynamic_key": f"input = {{ old = 1 }}[{it}]",
            "precondition": f"lifecycle {{\n  {condition('precondition', it)}\n  }}",
            "postcondition": f"input = {it}\n  lifecycle {{\n  {condition('postcondition', 'self.input')}\n  }}",
            "index": f'input = index(["old"], {it})',
            "triggered": f"lifecycle {{\n    replace_triggered_by = [{self.dotted('terraform_data', 'watched')}]\n  }}",
        }[kind.removeprefix("call_")]
        if kind.startswith("call_"):
            self.write(f"{directory}/{name}-in", 'resource "terraform_data" "inner" {\n}\n')
            self.write(directory, f'module "{name}-in" {{\n  source = "./{name}-in"\n  {body}\n}}\n')
        else:
            self.write(directory, f'resource "terraform_data" "{name}" {{\n  {body}\n}}\n')


def condition(block: str, subject: str) -> str:
    return f'{block} {{\n    condition = {subject} == "old"\n    error_message = "No."\n  }}'


def build(seed: int, tool: str = "terraform") -> Case:
    base, head = Road(seed, False), Road(seed, True)
    changed: dict[str, str | None] = {path: text for path, text in head.files.items() if text != base.files[path]}
    # With no sign of it, foreshock would take the tool for Terraform.
    files = base.files | ({"sign.tofu": "locals {}\n"} if tool == "tofu" else {})
    return Case(f"road-{seed}", f"{base.change}: {', '.join(base.steps)}", files, changed, [], tool=tool)
