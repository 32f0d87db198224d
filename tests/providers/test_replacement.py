from decimal import Decimal

import pytest

from bot.hcl.values import SetValue, Unknown
from bot.providers.answers import Answer, Difference
from bot.providers.edits import REPEATED
from bot.providers.replacement import causes_of_replacement, changed_arguments
from bot.providers.schema import Schema

NO, MAYBE, YES = Answer
ALWAYS = dict.fromkeys(("change", "set", "unset", "unknown"), "yes")
NEVER = dict.fromkeys(("change", "set", "unset", "unknown", "more", "fewer"), "no")
SIZE = {"type": "number", "replaces": NEVER}
FIELDS = {
    "name": {"type": "string", "use": "required", "replaces": ALWAYS},
    "zone": {"type": "string", "use": "computed", "replaces": ALWAYS | {"unset": "no"}},
    "path": {"type": "string", "default": "/", "replaces": ALWAYS},
    "encrypted": {"type": "bool", "replaces": ALWAYS},
    "location": {"type": "string", "replaces": ALWAYS, "ignores": ["case", "spaces"]},
    "network": {"type": "string", "replaces": ALWAYS, "ignores": ["link"]},
    "policy": {"type": "string", "replaces": ALWAYS, "ignores": ["json"]},
    "size": {"type": "number", "replaces": {"change": "shrinks"}},
    "ranges": {"type": "list/string", "replaces": {"change": "shrinks"}},
    "tier": {"type": "string", "replaces": {"change": "sometimes"}, "values": ["low", "high"], "pairs": [[1, 0]]},
    "groups": {"type": "set/string", "replaces": ALWAYS},
    "keepers": {"type": "map/string", "replaces": ALWAYS},
    "note": {"type": "string", "replaces": NEVER},
    "unprobed": {"type": "string"},
    "disk": {
        "type": "set",
        "replaces": NEVER | {"fewer": "yes", "unset": "yes"},
        "nested": {"id": {"type": "string", "use": "required", "replaces": ALWAYS}, "size": SIZE},
    },
    "boot": {
        "type": "list",
        "use": "computed",
        "replaces": NEVER,
        "nested": {"image": {"type": "string", "replaces": ALWAYS}},
    },
    "rule": {"type": "list", "replaces": NEVER, "nested": {"size": SIZE}},
}
SCHEMA = Schema(name="thing", legacy=True, nested=FIELDS)
OPEN, OTHER, LATER = (Unknown.of(name) for name in ("open", "other", "later"))
A, B = {"id": "a", "size": 1}, {"id": "b", "size": 2}


def compare_unknown(old, new):
    return Difference.AFTER_APPLY if new == LATER else Difference.SAME if old == new else Difference.UNSURE


@pytest.mark.parametrize(
    ("name", "old", "new", "answer"),
    [
        ("name", "a", "b", YES),
        ("name", "10", 10, NO),
        ("name", OPEN, OPEN, NO),
        ("name", OPEN, OTHER, MAYBE),
        ("name", LATER, LATER, YES),
        ("note", "a", LATER, NO),
        ("groups", tuple(f"a{n}" for n in range(200)), tuple(f"b{n}" for n in range(200)), YES),
        ("zone", None, "a", MAYBE),
        ("zone", "a", None, NO),
        ("zone", None, LATER, YES),
        ("path", None, "/", NO),
        ("path", "/a/", None, YES),
        ("encrypted", None, False, NO),
        ("encrypted", None, True, YES),
        ("encrypted", "true", True, NO),
        ("location", "UK South", "uksouth", NO),
        ("location", "UK South", "ukwest", YES),
        ("location", None, "", NO),
        ("network", "a", "projects/p/global/networks/a", NO),
        ("network", "projects/p/global/networks/a", "projects/q/global/networks/a", MAYBE),
        ("policy", '{"a": 1, "b": 2}', '{"b":2,"a":1}', NO),
        ("size", 20, "10", YES),
        ("size", 20, Decimal("20.5"), NO),
        ("size", 20, OPEN, MAYBE),
        ("ranges", ("a",), ("a", "b"), NO),
        ("ranges", ("a",), ("b", "a"), MAYBE),
        ("ranges", ("a", "b"), ("a",), YES),
        ("tier", "low", "high", NO),
        ("tier", "high", "low", YES),
        ("tier", "high", "newer", MAYBE),
        ("groups", ("a", "b"), SetValue(["b", "a"]), NO),
        ("groups", ("a", OPEN), (OPEN, "a"), NO),
        ("groups", ("a", OPEN), ("a", OTHER), MAYBE),
        ("groups", ("a", OPEN), ("a", "b", OPEN), MAYBE),
        ("groups", ("a",), ("a", "b"), YES),
        ("keepers", {"a": 1}, {"a": "1"}, NO),
        ("keepers", {"a": OPEN}, {"a": OPEN, "b": "x"}, YES),
        ("unprobed", "a", "b", MAYBE),
        ("newer_than_the_table", "a", "b", MAYBE),
        ("newer_than_the_table", None, "b", NO),
        ("disk", (A, B), (B, A), NO),
        ("disk", (A, B), (B, A | {"size": 3}), NO),
        ("disk", (A, B), (A, B | {"id": "c"}), YES),
        ("disk", (A,), (B, A), NO),
        ("disk", (A, B), (B,), YES),
        ("disk", (A | {REPEATED: OPEN},), (A | {REPEATED: OPEN},), NO),
        ("disk", (A | {REPEATED: OPEN},), None, MAYBE),
        ("disk", (A | {REPEATED: OPEN},), (B | {REPEATED: OPEN},), MAYBE),
        ("disk", (A, B | {REPEATED: OPEN}), (A | {"id": "c"}, B | {REPEATED: OPEN}), YES),
        ("disk", (A,), OPEN, MAYBE),
        ("rule", None, ({REPEATED: OPEN},), NO),
        ("boot", ({"image": "a"},), ({"image": "b"},), YES),
        ("boot", ({"image": "a"},), None, NO),
        ("boot", None, ({"image": "a"},), MAYBE),
    ],
)
def test_the_answer_for_one_edit(name, old, new, answer):
    causes = causes_of_replacement(SCHEMA, {name: old}, {name: new}, compare_unknown)
    assert max((cause.answer for cause in causes), default=NO) is answer


def test_only_the_older_sdk_takes_false_for_null():
    (cause,) = causes_of_replacement(Schema(nested=FIELDS), {}, {"encrypted": False}, compare_unknown)
    assert cause == (("encrypted",), None, False, YES)


def test_a_cause_has_its_place_in_the_head():
    (cause,) = causes_of_replacement(SCHEMA, {"disk": (A, B)}, {"disk": (B | {"id": "c"}, A)}, compare_unknown)
    assert cause == (("disk", 0, "id"), "b", "c", YES)


def test_updates_leave_out_what_a_plan_would_not_show():
    old, new = {"note": "a", "zone": "a", "name": OPEN}, {"note": "b", "path": "/", "name": OTHER, "newer": 1}
    assert changed_arguments(SCHEMA, old, new, compare_unknown) == {"note": YES, "name": MAYBE, "newer": MAYBE}
