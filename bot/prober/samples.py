"""Values for a type's arguments, fitted to what the provider's validation says of them."""

from __future__ import annotations

import base64
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import deepcopy
from typing import Any, Self

from bot.prober.offline import GUID, PLACES
from bot.prober.plugin import Complaint, Plugin, Refused
from bot.prober.seeds import seeds_for
from bot.prober.shapes import Shape, State

COUNT = 4
ROUNDS = 6
_AZURE_GROUP = f"/subscriptions/{GUID}/resourceGroups/group"
_POLICY = '{"Statement":[{"Action":"s3:Get%d","Effect":"Allow","Resource":"*"}],"Version":"2012-10-17"}'
# What an argument's name suggests, what a complaint suggests, and the values of that form.
_FORMS: list[tuple[str, str, Callable[[int], str]]] = [
    (r"(^|_)arns?$", r"\bARN\b", lambda n: f"arn:aws:iam::123456789012:role/probe{n}"),
    (r"kms_key_id$", r"$^", lambda n: f"arn:aws:kms:eu-west-1:123456789012:key/{GUID[:-1]}{n}"),
    (r"^(assume_role_|access_)?policy(_document)?$|_json$", r"JSON", lambda n: _POLICY % n),
    (r"ipv6.*cidr", r"IPv6", lambda n: f"2001:db8:{n}::/56"),
    (r"cidr|^address_(space|prefix(es)?)$", r"CIDR", lambda n: f"10.{n}.0.0/16"),
    (r"(tenant|object|principal|client)_id$", r"[UG]UID", lambda n: f"{GUID[:-1]}{n}"),
    (r"account_ids?$", r"Account ID", lambda n: f"12345678901{n}"),
    (r"(^|_)ip(_address)?(es)?$", r"\bIP(v4)?\b", lambda n: f"10.0.0.{n}"),
    (r"_ur[li]s?$", r"(?i)\burl\b|have a host", lambda n: f"https://probe{n}.invalid/a"),
    (r"email", r"(?i)e-?mail", lambda n: f"probe{n}@mock.invalid"),
    (r"rfc3339|_(in|ex)clusive$", r"RFC ?3339", lambda n: f"203{n}-01-01T00:00:00Z"),
    (r"base64", r"(?i)base-?64", lambda n: base64.b64encode(b"probe%d" % n).decode()),
    (r"version$", r"(?i)malformed version", lambda n: f"{n}.0"),
    (r"$^", r"<major>.<minor>.<patch>", lambda n: f"{n}.0.0"),
    (r"maintenance_window$", r"Once A Week|ddd:hh24", lambda n: f"sun:0{n}:00-sun:0{n}:45"),
    (r"password", r"(?i)password", lambda n: f"Pr0be-Pa55word-{n}"),
    (r"_permission$", r"File Permission", lambda n: f"060{n}"),
    (r"$^", r"(?i)boolean|ParseBool|'true', or 'false'", lambda n: "true" if n % 2 else "false"),
    (r"$^", r"ISO ?8601", lambda n: f"PT{n}H"),
    (r"$^", r"(?i)duration", lambda n: f"{n * 600}s"),
    (r"$^", r"(?i)quantit|integer|parsing .*invalid syntax", str),
    (r"$^", r"Azure ID|resource id|invalid URI", lambda n: f"{_AZURE_GROUP}/providers/Microsoft.Web/sites/probe{n}"),
]
_PLACES = {
    "aws": {
        "region": ["eu-west-1", "us-east-2", "eu-north-1", "us-west-2"],
        "availability_zone": [PLACES["region"] + letter for letter in "abcd"],
    },
    "azurerm": {"location": ["uksouth", "westeurope", "eastus", "northeurope"]},
    "google": {
        "region": ["europe-west1", "us-east1", "us-west1", "asia-east1"],
        "location": ["europe-west1", "us-east1", "us-west1", "asia-east1"],
        "zone": ["europe-west1-b", "europe-west1-c", "europe-west1-d", "us-east1-b"],
    },
}
_LISTED = re.compile(r"(?:one of|[Vv]alid [Vv]alues(?: are)?):? \[(.*?)\]", re.S)
_RANGE = re.compile(r"(?:range \(|between )(-?[\d.]+) (?:-|and) (-?[\d.]+)")
_BOUND = re.compile(r"at (least|most) \(?(-?[\d.]+)")
_EXAMPLE_ID = re.compile(r"^> (/\S+)$", re.M)
_COMBINATION = re.compile(r"(?i)conflict|only one of|must be specified|Attribute Combination|Missing required")


def scalar_type(type: Any) -> str:
    while isinstance(type, list):
        type = type[1] if type[0] in ("list", "set", "map") else "string"
    return "string" if type == "dynamic" else str(type)


class Samples:
    """Several values for each argument of a type, and configurations that hold them."""

    def __init__(self, kind: str, top: Shape) -> None:
        self.kind, self.top = kind, top
        self.seeds = seeds_for(kind, top.children)
        self.scalars: dict[tuple[str, ...], list[Any]] = {}
        # The arguments whose values are all that the provider accepts.
        self.listed: set[tuple[str, ...]] = set()

    def scalars_of(self, shape: Shape) -> list[Any]:
        if shape.path not in self.scalars:
            self.scalars[shape.path] = self._guess(shape)
        return self.scalars[shape.path]

    def _guess(self, shape: Shape) -> list[Any]:
        type = scalar_type(shape.type)
        if seeded := self.seeds.values.get(shape.dotted):
            return seeded
        if type != "string":
            return [True, False] if type == "bool" else [10, 20, 30, 40]
        if place := _PLACES.get(self.kind.partition("_")[0], {}).get(shape.name):
            return place
        form = next((form for name, _, form in _FORMS if re.search(name, shape.name)), "probe{}".format)
        return [form(number + 1) for number in range(COUNT)]

    def value(self, shape: Shape, variant: int) -> Any:
        if shape.is_closed and variant and (child := next(shape.walk(), None)):
            return shape.wrapped([self.least(shape, variant) | {child.name: self.value(child, variant)}])
        if shape.nesting:
            return shape.wrapped([self.least(shape, variant + index) for index in range(max(shape.least, 1))])
        scalars = self.scalars_of(shape)
        return typed(shape.type, scalars[variant % len(scalars)])

    def least(self, block: Shape, variant: int = 0) -> State:
        """An element of the block with only what it must have."""
        return {
            name: self.value(child, variant)
            for name, child in block.children.items()
            if child.use == "required" or child.dotted in self.seeds.always
        }

    def written(self, values: Iterable[tuple[tuple[str, ...], Any]]) -> State:
        """The least configuration that has these values, which are given by path."""
        config, values = self.least(self.top), list(values)
        needed = [pair for path, _ in values for pair in self._companions(path)]
        for path, value in (*needed, *values):
            block, element = self.top, config
            for name in path[:-1]:
                block = block.children[name]
                if not element.get(name):
                    element[name] = self.value(block, 0)
                element = block.elements(element[name])[0]
            element[path[-1]] = deepcopy(value) if block.children[path[-1]].nesting else value
        return config

    def _companions(self, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], Any]]:
        for length in range(len(path)):
            for dotted, value in self.seeds.beside.get(".".join(path[: length + 1]), {}).items():
                if self.top.at(dotted.split(".")):
                    yield tuple(dotted.split(".")), value

    def config(self, values: Iterable[tuple[tuple[str, ...], Any]]) -> State:
        return self.top.complete(self.written(values))

    def fit(self, plugin: Plugin) -> Self:
        """Conflicting arguments hide each other's complaints, so those at the top are then shown one at a time."""
        leaves = [shape for shape in self.top.walk() if not shape.nesting]
        conflicting = self._fit(plugin, leaves)
        for shape in [] if self.top.is_vast else conflicting:
            if len(shape.path) == 1 and scalar_type(shape.type) != "bool":
                self._fit(plugin, [shape])
        return self

    def _fit(self, plugin: Plugin, leaves: list[Shape]) -> list[Shape]:
        conflicting: dict[Shape | None, None] = {}
        for _ in range(ROUNDS):
            try:
                complaints = plugin.validate(self.kind, self.config((s.path, self.value(s, 0)) for s in leaves))
            except Refused:
                break
            conflicting |= {self._leaf_accused(each): None for each in complaints if _COMBINATION.search(each.text)}
            refitted = self.refit(complaints)
            # Only a guess at a form is worth another look.
            if not (leaves := [shape for shape in refitted if shape.path not in self.listed]):
                break
        return list(filter(None, conflicting))

    def refit(self, complaints: Sequence[Complaint]) -> list[Shape]:
        """Takes other values for the arguments that are complained of, and says for which."""
        refitted: list[Shape] = []
        for complaint in complaints:
            shape = self._leaf_accused(complaint)
            if not shape or shape in refitted or shape.dotted in self.seeds.values:
                continue
            is_fault = not _COMBINATION.search(complaint.text) and shape.path not in self.listed
            if is_fault and (better := self._better(shape, complaint.text)):
                self.scalars[shape.path] = better
                refitted.append(shape)
        return refitted

    def _leaf_accused(self, complaint: Complaint) -> Shape | None:
        return next((shape for shape in accused(self.top, complaint) if not shape.nesting), None)

    def _better(self, shape: Shape, text: str) -> list[Any] | None:
        type, current = scalar_type(shape.type), self.scalars_of(shape)
        if (words := listed_in(text)) is not None:
            self.listed.add(shape.path)
            return [int(word) for word in words if word.isdigit()] if type == "number" else words
        better: list[Any] | None = None
        if type == "number":
            better = _numbers(text)
        elif type == "string" and (example := _EXAMPLE_ID.search(text)):
            better = [f"{example[1]}{number + 1}" for number in range(COUNT)]
        elif type == "string" and (form := next((form for _, sign, form in _FORMS if re.search(sign, text)), None)):
            better = [form(number + 1) for number in range(COUNT)]
        elif type == "string" and "length" in text and (bounds := _RANGE.search(text)):
            least, most = (int(float(bound)) for bound in bounds.groups())
            better = [f"probe{number + 1}".rjust(least, "p")[-most:] for number in range(COUNT)]
        return better if better != current else None


def accused(top: Shape, complaint: Complaint) -> list[Shape]:
    """A path ends at the first set, and the provider then names the argument in the text."""
    names = tuple(step for step in complaint.path if isinstance(step, str))
    text = re.sub(r"\[(\d+|Value\(.*?\))\]", ".0", complaint.text)
    spelled = (re.split(r"\.\d+\.?", key) for key in re.findall(r"\b\w++(?:\.\d+\.\w+)+", text))
    return [shape for path in (names, *spelled) if path and (shape := top.at(path))]


def listed_in(text: str) -> list[str] | None:
    """The values that a complaint lists as the only ones."""
    if not (listed := _LISTED.search(text)):
        return None
    words = re.findall(r'"([^"]*)"', listed[1].replace('\\"', "")) or re.split(r"[,\s]+", listed[1])
    return [word for word in dict.fromkeys(words) if word]


def _numbers(text: str) -> list[int] | None:
    if bounds := _RANGE.search(text):
        least, most = (float(bound.rstrip(".")) for bound in bounds.groups())
    elif bound := _BOUND.search(text):
        edge = float(bound[2].rstrip("."))
        least, most = (edge, edge + COUNT) if bound[1] == "least" else (edge - COUNT, edge)
    else:
        return None
    whole = [number for number in range(int(least), int(least) + COUNT + 1) if least <= number <= most]
    return [number for number in whole if number] + [0] * (0 in whole)


def typed(type: Any, scalar: Any) -> Any:
    if type == "dynamic":
        return [b'"string"', scalar]
    if isinstance(type, str):
        return scalar
    if type[0] == "object":
        return {name: typed(inner, scalar) if inner == "string" else None for name, inner in type[1].items()}
    return {"key": typed(type[1], scalar)} if type[0] == "map" else [typed(type[1], scalar)]
