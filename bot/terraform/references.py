"""What a reference names. This is the only place that reads the steps of one."""

from __future__ import annotations

from msgspec import Struct

from bot.hcl.syntax.traversals import Dynamic, Key, Traversal
from bot.terraform.addresses import MODULE, Name

# The kinds of name that are no resource's and no call's.
VARIABLE, LOCAL, OUTPUT, PROVIDER, CHECK, IMPORT = "var", "local", "output", "provider", "check", "import"
# The kind of a backend and of the encryption of a state, in which OpenTofu takes references.
SETTINGS = "terraform"
# These stand for no declaration.
BUILT_IN_NAMES = frozenset({"count", "each", "path", "self", "terraform", "tofu"})
# This may stand before the type of a managed resource, and changes nothing.
RESOURCE = "resource"
WORKSPACE = (("terraform", "workspace"), ("tofu", "workspace"))
_MODES = ("data", "ephemeral", "action")


class Reference(Struct, frozen=True):
    """`target` is None for `each`, `path` and their like, and where the reference is incomplete."""

    steps: Traversal
    target: Name | None
    # The steps after the target's name.
    rest: Traversal


class Selection(Struct, frozen=True):
    """What a reference takes from a resource or a call."""

    # The step that picks instances, where the block has several.
    key: str | Key | Dynamic | None
    # The attribute or output. None if it may be any.
    attribute: str | None
    # The steps into that attribute.
    path: Traversal


def parse_reference(steps: Traversal) -> Reference:
    named = steps[1:] if steps[0] == RESOURCE else steps
    length = 3 if steps[0] in _MODES else 2
    words = [step for step in named[:length] if isinstance(step, str)]
    is_mistyped = steps[0] == RESOURCE and words[:1] in ([VARIABLE], [LOCAL], [MODULE])
    if len(words) < length or steps[0] in BUILT_IN_NAMES or is_mistyped:
        return Reference(steps, None, steps[1:])
    return Reference(steps, Name(".".join(words[:-1]), words[-1]), named[length:])


def select(rest: Traversal, repetition: str | None) -> Selection:
    """Only the block can tell `a.b.key.name` from `a.b.name.inner`, and `a.b["key"]` from `a.b["name"]`."""
    is_splat = rest[:1] == (Dynamic.SPLAT,)
    # A splat makes a list of whatever is none, so its element is then the block's whole value.
    rest = rest[1:] if is_splat and repetition != "count" else rest
    key, rest = (rest[0], rest[1:]) if rest and repetition in ("count", "for_each") else (None, rest)
    name = rest[0].value if rest and isinstance(rest[0], Key) else rest[0] if rest else None
    if not isinstance(name, str):
        return Selection(key, None, ())
    return Selection(key, name, rest[1:])
