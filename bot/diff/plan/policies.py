"""IAM policies, whether `aws_iam_policy_document`, `jsonencode` or text gives them."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping
from decimal import Decimal

from bot.hcl.values import SetValue, Unknown, Value, to_text
from bot.hcl.values.budget import spend_on_text
from bot.providers.edits import REPEATED

# The text of a policy that the provider renders. Its argument is the policy as an object.
RENDERED = "rendered policy"
# A policy in which order and spelling count for nothing. Its argument is what `normalised` gives.
NORMALISED = "normalised policy"

_LISTS = {"actions": "Action", "not_actions": "NotAction", "resources": "Resource", "not_resources": "NotResource"}
_PRINCIPALS = {"principals": "Principal", "not_principals": "NotPrincipal"}
_MODELLED = {"version", "policy_id", "statement", "source_policy_documents", "override_policy_documents"}
# Marks where an unknown stood in a text. JSON allows this character in a string, and no policy has it.
_HOLE = "\ue000"


def rendered(arguments: Value) -> Unknown | None:
    """The `json` of a policy document with these arguments, unless it is not known which statements override which."""
    if not isinstance(arguments, dict) or not arguments.keys() <= _MODELLED:
        return None
    statements = [*_merged(arguments.get("source_policy_documents"))]
    own = [*map(_statement, _items(arguments.get("statement")))]
    for overriding in (*own, *_merged(arguments.get("override_policy_documents"))):
        sid = overriding.get("Sid") if isinstance(overriding, dict) else None
        same = [at for at, each in enumerate(statements) if sid and isinstance(each, dict) and each.get("Sid") == sid]
        if same:
            statements[same[0]] = overriding
        else:
            statements.append(overriding)
    may_override = arguments.get("source_policy_documents") or arguments.get("override_policy_documents")
    sids = (each.get("Sid") if isinstance(each, dict) else each for each in statements)
    if may_override and len(statements) > 1 and any(isinstance(sid, Unknown) for sid in sids):
        return None
    policy = {"Version": arguments.get("version", "2012-10-17"), "Id": arguments.get("policy_id")}
    return Unknown(RENDERED, ({**policy, "Statement": tuple(statements)},))


def normalised(text: Value) -> dict[str, Value] | None:
    """The policy in a text, with a set wherever AWS takes one item or several in any order."""
    policy = _parsed(text)
    if policy is None:
        return None
    statements = SetValue(map(_normalised_statement, _items(policy["Statement"])))
    return {
        key: statements if key == "Statement" else value for key, value in policy.items() if value not in (None, "")
    }


def _parsed(text: Value) -> Mapping[str, Value] | None:
    policy: Value = None
    if isinstance(text, Unknown) and text.op in (RENDERED, NORMALISED, "jsonencode"):
        policy = text.args[0]
    elif isinstance(text, str) or (isinstance(text, Unknown) and text.op == "template"):
        policy = _decoded(text.args if isinstance(text, Unknown) else (text,))
    return policy if isinstance(policy, Mapping) and "Statement" in policy else None


def _decoded(parts: tuple[Value, ...]) -> Value:
    """JSON whose unknown parts all lie within its strings."""
    text = "".join(part if isinstance(part, str) else f"{_HOLE}{at}{_HOLE}" for at, part in enumerate(parts))
    if '"Statement"' not in text or any(isinstance(part, str) and _HOLE in part for part in parts):
        return None
    spend_on_text(len(text))

    def filled(value: object) -> Value:
        if isinstance(value, dict):
            if any(_HOLE in key for key in value):
                raise ValueError
            return {key: filled(member) for key, member in value.items()}
        if isinstance(value, list):
            return tuple(map(filled, value))
        if isinstance(value, str) and _HOLE in value:
            pieces = (parts[int(piece)] if at % 2 else piece for at, piece in enumerate(value.split(_HOLE)) if piece)
            return Unknown("template", tuple(pieces))
        assert isinstance(value, str | int | Decimal | None)
        return value

    try:
        return filled(json.loads(text, parse_float=Decimal, parse_constant=str))
    except (ValueError, LookupError):
        return None


def _merged(documents: Value) -> Iterator[Value]:
    for document in _items(documents):
        if policy := _parsed(document):
            yield from _items(policy["Statement"])
        elif document not in (None, ""):
            yield document


def _items(value: Value) -> tuple[Value, ...]:
    return () if value is None else tuple(value) if isinstance(value, tuple | SetValue) else (value,)


def _statement(block: Value) -> Value:
    if not isinstance(block, dict) or REPEATED in block:
        return Unknown("statements", (block,))
    statement: dict[str, Value] = {"Sid": block.get("sid"), "Effect": block.get("effect", "Allow")}
    statement |= {key: _spelled(block.get(name)) for name, key in _LISTS.items()}
    for name, key in _PRINCIPALS.items():
        statement[key] = _grouped(block.get(name), ("type",), "identifiers")
    statement["Condition"] = _grouped(block.get("condition"), ("test", "variable"), "values")
    return statement


def _grouped(blocks: Value, keys: tuple[str, ...], listed: str) -> Value:
    """The lists of the blocks, in objects by those of their arguments."""
    found: dict[str, Value] = {}
    for block in _items(blocks):
        if not isinstance(block, dict) or REPEATED in block or any(type(block.get(key)) is not str for key in keys):
            return Unknown("grouped", (blocks,))
        holder = found
        for key in keys[:-1]:
            inner = holder.setdefault(str(block[key]), {})
            assert isinstance(inner, dict)
            holder = inner
        last = str(block[keys[-1]])
        holder[last] = (*_items(holder.get(last)), *_items(_spelled(block.get(listed))))
    return "*" if found == {"*": ("*",)} else found


def _spelled(value: Value) -> Value:
    """The document takes `&{aws:username}` for a policy variable."""
    if isinstance(value, tuple | SetValue):
        return tuple(map(_spelled, value))
    return value.replace("&{", "${") if isinstance(value, str) else value


def _normalised_statement(statement: Value) -> Value:
    if not isinstance(statement, Mapping):
        return statement
    found: dict[str, Value] = {}
    for key, value in statement.items():
        if key == "Effect" and isinstance(value, str):
            found[key] = value.capitalize()
        elif value not in (None, "", (), {}):
            found[key] = value if key in ("Sid", "Effect") else _as_sets(value, key in _PRINCIPALS.values())
    return found


def _as_sets(value: Value, is_principal: bool) -> Value:
    if isinstance(value, Mapping):
        return {key: _as_sets(member, is_principal) for key, member in value.items()}
    members = [to_text(each) if isinstance(each, int | Decimal) else each for each in _items(value)]
    return SetValue(map(_account, members) if is_principal else members)


def _account(principal: Value) -> Value:
    """AWS takes an account's number for its root user."""
    found = re.fullmatch(r"arn:[\w-]+:iam::(\d{12}):root", principal) if isinstance(principal, str) else None
    return found[1] if found else principal
