"""What the policy forbids a change to destroy in one root."""

from __future__ import annotations

from fnmatch import fnmatchcase

from msgspec import Struct

from bot.patterns import deferred
from bot.terraform.addresses import MODULE, Address, InvalidAddress, SomeKey, Step, show_key

_STEP = deferred(r'([\w*-]+)\.([\w*-]+)\s*(?:\[\s*(\d+|\*|"(?:[^"\\]|\\.)*")\s*\])?(?:\.(?=.)|$)')


class StepPattern(Struct, frozen=True):
    kind: str
    name: str
    # As it is written between the brackets, or empty for any key.
    key: str

    def matches(self, step: Step) -> bool:
        is_any = self.key in ("", "*") or isinstance(step.key, SomeKey)
        has_key = is_any or show_key(step.key, masked=False) == f"[{self.key}]"
        return has_key and fnmatchcase(step.kind, self.kind) and fnmatchcase(step.name, self.name)


AddressPattern = tuple[StepPattern, ...]


def parse_pattern(text: str) -> AddressPattern:
    """An address in which `*` stands for any part of one name, and a missing key for every key."""
    steps: list[StepPattern] = []
    position = 0
    while position < len(text):
        match = _STEP.match(text, position)
        if not match or match[1] in ("data", "ephemeral") or (steps and steps[-1].kind != MODULE):
            raise InvalidAddress(f"{text!r} is no address of a resource or a module, such as module.core.aws_vpc.main")
        steps.append(StepPattern(*match.groups("")))
        position = match.end()
    return tuple(steps)


class Protections(Struct, frozen=True):
    # Patterns of resource types.
    types: tuple[str, ...] = ()
    addresses: tuple[AddressPattern, ...] = ()
    # How many objects one change may destroy in all its roots together.
    max_destroyed: int | None = None

    def covers_type(self, kind: str) -> bool:
        return kind != MODULE and any(fnmatchcase(kind, pattern) for pattern in self.types)

    def covers(self, address: Address) -> bool:
        """The address of a module, which could not be loaded, stands for all that may be in it."""
        return self.covers_type(address[-1].kind) or any(
            all(map(StepPattern.matches, pattern, address)) for pattern in self.addresses
        )
