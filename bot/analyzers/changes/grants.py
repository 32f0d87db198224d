"""The actions, resources and principals that a policy gains or loses."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping
from itertools import product
from typing import Literal, NamedTuple

from msgspec.structs import astuple, replace

from bot.diff.plan.doubts import reference_to
from bot.diff.plan.policies import normalised
from bot.forecasts import Grant
from bot.hcl.values import SetValue, Unknown, Value, fingerprint, operators
from bot.hcl.values.budget import spend
from bot.patterns import deferred
from bot.records import Identified
from bot.redaction import MASK

# What stands for a part that cannot be computed, while the form of the rest is checked.
_PART = "\0"
_ARN = r"arn:[\w\0-]+:[\w*\0-]+:[\w*\0-]*:[\w*\0]*:[\w*?./:+=,@${}\0-]{1,200}"
# These say which object or which caller is meant, as every plan does. A condition may hold a secret.
_FORMS = {
    "Action": deferred(r"\*|[a-z0-9-]{2,40}:[A-Z*][A-Za-z0-9*?]{0,80}"),
    "Resource": deferred(rf"\*|{_ARN}|\0(?:[/:]\*)?"),
    "Principal": deferred(rf"\*|{_ARN}|\0|\d{{12}}|[a-z0-9.\0-]{{1,80}}\.(?:amazonaws\.com(?:\.cn)?|\0)"),
}


class _Item(Identified, frozen=True):
    digest: Hashable
    text: str
    value: Value

    @property
    def identity(self) -> Hashable:
        return self.digest


class _Permission(NamedTuple):
    effect: Literal["allow", "deny"]
    condition: bytes
    action: _Item | None
    resource: _Item | None
    principal: _Item | None


def grants(old: Value, new: Value) -> tuple[Grant, ...]:
    """Nothing, unless each side is a policy or is not set."""
    policies = [{"Statement": SetValue()} if side is None else normalised(side) for side in (old, new)]
    statements = [[*_members(policy["Statement"])] for policy in policies if policy]
    if len(statements) < 2:
        return ()
    unseen = [{fingerprint(each) for each in side if not _is_plain(each)} for side in statements]
    before, after = ({*_permissions(side)} for side in statements)
    # What leaves one statement may be in another that cannot be computed.
    lost = () if unseen[1] - unseen[0] else _grouped(_surely_only(before - after, after - before), is_gained=False)
    gained = () if unseen[0] - unseen[1] else _grouped(_surely_only(after - before, before - after), is_gained=True)
    return (*lost, *gained)


def _surely_only(own: set[_Permission], others: set[_Permission]) -> set[_Permission]:
    """Leaves out what the other side may say too, in a spelling that cannot be computed."""
    spend(len(own) * len(others))

    def may_be(left: _Permission, right: _Permission) -> bool:
        items = zip(left[2:], right[2:], strict=True)
        is_alike = left.effect == right.effect and left.condition == right.condition
        return is_alike and all(a == b or (a and b and operators.equal(a.value, b.value) is None) for a, b in items)

    return {each for each in own if not any(may_be(each, other) for other in others)}


def _is_plain(statement: Value) -> bool:
    return isinstance(statement, Mapping) and statement.get("Effect") in ("Allow", "Deny")


def _permissions(statements: list[Value]) -> Iterator[_Permission]:
    for statement in filter(_is_plain, statements):
        assert isinstance(statement, Mapping)
        condition = fingerprint(statement["Condition"]) if "Condition" in statement else b""
        lists = [[*_items(statement, key)] or [None] for key in _FORMS]
        spend(len(lists[0]) * len(lists[1]) * len(lists[2]))
        for action, resource, principal in product(*lists):
            yield _Permission(
                "allow" if statement["Effect"] == "Allow" else "deny", condition, action, resource, principal
            )


def _items(statement: Mapping[str, Value], key: str) -> Iterator[_Item | None]:
    yield from (_Item(fingerprint(member), _shown(member, key), member) for member in _members(statement.get(key)))
    if (excepted := statement.get(f"Not{key}")) is not None:
        names = ", ".join(_shown(member, key) for member in _members(excepted))
        yield _Item((key, fingerprint(excepted)), f"all but {names}", excepted)


def _members(value: Value) -> Iterator[Value]:
    if isinstance(value, Mapping):
        yield from (member for key in sorted(value) for member in _members(value[key]))
    elif isinstance(value, SetValue):
        yield from value


def _shown(value: Value, key: str) -> str:
    parts = value.args if isinstance(value, Unknown) and value.op == "template" else (value,)
    if not _FORMS[key].fullmatch("".join(part if isinstance(part, str) else _PART for part in parts)):
        return MASK
    if len(parts) == 1 and not isinstance(parts[0], str):
        return reference_to(parts[0]) or MASK
    return "".join(part if isinstance(part, str) else f"${{{reference_to(part) or MASK}}}" for part in parts)


def _grouped(changed: set[_Permission], is_gained: bool) -> list[Grant]:
    """Actions that apply to the same resources and principals make one grant."""
    by_action: dict[tuple[Literal["allow", "deny"], bytes, _Item | None], list[_Permission]] = {}
    for each in changed:
        by_action.setdefault((each.effect, each.condition, each.action), []).append(each)
    merged: dict[Grant, set[str]] = {}
    for (effect, condition, action), group in by_action.items():
        resources = tuple(sorted({each.resource.text for each in group if each.resource}))
        principals = tuple(sorted({each.principal.text for each in group if each.principal}))
        grant = Grant(is_gained, effect, (), resources, principals, bool(condition))
        merged.setdefault(grant, set()).update([action.text] if action else [])
    found = (replace(grant, actions=tuple(sorted(actions))) for grant, actions in merged.items())
    return sorted(found, key=astuple)
