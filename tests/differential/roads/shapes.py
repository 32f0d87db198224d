"""The types of value that travel down a road, and the expressions that give a value back."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Shape:
    type: str
    old: object
    # What a change may make of it.
    new: tuple[object, ...]
    # Each gives "old" for the old value.
    texts: tuple[str, ...]
    # Each keeps what the value says, in another type.
    retypings: tuple[str, ...]


_PICKED = '[for v in {} : v if v != "same"][0]'
_KEYED = ("{}.k", '{}["k"]', 'lookup({}, "k", "z")', 'try({}.k, "z")', "values({})[0]")
TEXT = Shape("string", "old", ("new",), ("{}",), ("[{}]",))
SHAPES = (
    *[TEXT] * 4,
    Shape("number", 1, (2, 0, 1.5), ('({} == 1 ? "old" : "new")', '["a", "old", "new"][{}]'), ("tostring({})",)),
    Shape("bool", True, (False,), ('({} ? "old" : "new")', '({} == true ? "old" : "new")'), ("tostring({})",)),
    Shape(
        "list(string)",
        ["old", "same"],
        (["new", "same"], ["same", "old"], ["old"], [], ["old", "same", "more"]),
        ("{}[0]", "element({}, 0)", _PICKED, 'try({}[0], "z")', 'one(setsubtract({}, ["same"]))'),
        ("tolist({})", "toset({})"),
    ),
    Shape("set(string)", ["old", "same"], (["new", "same"], ["same", "old"], []), (_PICKED,), ("toset({})",)),
    Shape("map(string)", {"k": "old"}, ({"k": "new"}, {"j": "old"}, {}, {"k": None}), _KEYED, ("tomap({})",)),
    Shape(
        "object({ k = string, n = optional(number, 1) })",
        {"k": "old", "n": 1},
        ({"k": "new", "n": 1}, {"k": "old"}, {"n": 1}, {"k": "old", "n": "x"}, {"k": "old", "n": None}),
        _KEYED,
        ("tomap({})",),
    ),
    Shape(
        "list(object({ k = string }))",
        [{"k": "old"}],
        ([{"k": "new"}], [], [{"k": "new"}, {"k": "old"}], [{"k": "old", "j": 1}], [None]),
        ("{}[0].k", "one({}[*].k)", "[for row in {} : row.k][0]", "keys({{ for row in {} : row.k => row }})[0]"),
        ("tolist({})", "toset({})"),
    ),
)

FORMS = (
    *("try({}, null)", "[for v in [{}] : v][0]", "one([{}])", "tomap({{ k = {} }}).k", "(true ? {} : null)"),
    *('merge({{ k = {} }}, {{}})["k"]', "jsondecode(jsonencode({}))", 'lookup({{ k = {} }}, "k", null)'),
    *("values({{ k = {} }})[0]", "yamldecode(yamlencode({}))", "distinct([{}])[0]", "reverse([{}])[0]"),
    *("coalescelist([], [{}])[0]", "([{{ n = {} }}][*].n)[0]", "{{ for k, v in {{ a = {} }} : k => v... }}.a[0]"),
    *("tolist(toset([{}]))[0]", 'zipmap(["k"], [{}]).k', "element(concat([{}], []), 0)", "chunklist([{}], 1)[0][0]"),
)
TEXT_FORMS = (
    *("lower({})", '"${{{}}}"', 'format("%s", {})', 'try({}, "")', "flatten([[{}]])[0]", 'coalesce({}, "z")'),
    *("base64decode(base64encode({}))", 'join("", split(",", {}))', 'lookup(tomap({{ j = "z" }}), "k", {})'),
    *("keys(zipmap([{}], [1]))[0]", 'trimspace(" ${{{}}} ")', "tostring({})", 'replace({}, "q", "r")'),
    *('compact(["", {}])[0]', "sort([{}])[0]", 'regex(".*", {})', 'slice([{}, "z"], 0, 1)[0]'),
    *('"%{{ for v in [{}] }}${{v}}%{{ endfor }}"', 'setproduct([{}], ["z"])[0][0]', 'formatlist("%s", [{}])[0]'),
)
