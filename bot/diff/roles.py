"""Telling roots from modules. The base decides, so that nothing a change adds can take a state out of the analysis."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from typing import Literal

from msgspec import Struct

from bot.stacks.backend_files import is_backend_file
from bot.stacks.checkout import Checkout
from bot.terraform.config.files import LOCK_FILE, is_config_name, join
from bot.terraform.config.inputs import TFVARS_SUFFIXES, is_automatic_name

_EXAMPLES = frozenset({"example", "examples", "_example", "_examples", "sample", "samples"})
_TESTS = frozenset({"test", "tests", "fixture", "fixtures", "testdata"})


class Role(Struct, frozen=True):
    kind: Literal["root", "module", "neither"]
    reason: str


def is_sample(directory: str) -> bool:
    """An example or a test."""
    return not (_EXAMPLES | _TESTS).isdisjoint(directory.lower().split("/"))


def is_example(directory: str) -> bool:
    return not _EXAMPLES.isdisjoint(directory.lower().split("/"))


def is_root_file(name: str) -> bool:
    """Whether Terraform reads a file of this name in a root alone."""
    return name == LOCK_FILE or is_automatic_name(name)


class Roles:
    """What each directory is, over the two commits of a change."""

    def __init__(
        self, base: Checkout, head: Checkout, overrule: Callable[[str], Literal["root", "module"] | None]
    ) -> None:
        self._base, self._head = self._checkouts = base, head
        self._overrule = overrule
        self._decided: dict[str, Role] = {}

    def of(self, directory: str) -> Role:
        if directory not in self._decided:
            self._decided[directory] = self._decide(directory)
        return self._decided[directory]

    def is_root(self, directory: str) -> bool:
        return self.of(directory).kind == "root"

    def is_published(self, directory: str) -> bool:
        """Whether no live root reaches the module, so that its users are elsewhere."""
        callers = self.all_callers([directory], [self._first(directory)])
        return not any(self.is_root(caller) and not self._is_stateless(caller) for caller in callers)

    def is_absorbed(self, directory: str) -> bool:
        """A root that becomes a module: its state is left, or passes to its caller."""
        base, head = self._checkouts
        if head.is_wrapped(directory) or self._overrule(directory) or any(_callers(base, directory, pinned=True)):
            return False
        if not any(_callers(head, directory, pinned=True)):
            return False
        if base.has_backend(directory):
            return not head.has_backend(directory)
        if _needs_a_caller(head, directory):
            return True
        # With no backend to follow, the sign is that a new root takes over what made this one a root.
        heirs = (caller for caller in _callers(head, directory) if not base.holds_root(caller))
        gives_up = _root_mark(base, directory) and not _root_mark(head, directory)
        return bool(gives_up) and any(head.is_wrapped(heir) or _root_mark(head, heir) for heir in heirs)

    def is_promoted(self, directory: str) -> bool:
        """A module that gains a backend, and so a state that is new."""
        base, head = self._checkouts
        # This is asked of every changed directory before the work is shared out, so parsing comes last.
        if not base.layout.possible_callers(directory):
            return False
        if not head.has_backend(directory) or base.has_backend(directory) or base.is_wrapped(directory):
            return False
        is_sourced = any(any(side.wrapped_calling(directory, pinned=True)) for side in self._checkouts)
        return not is_sourced and not is_sample(directory) and any(base.layout.callers(directory))

    def all_callers(self, directories: Iterable[str], checkouts: Sequence[Checkout] = ()) -> Iterator[str]:
        pending = list(directories)
        seen = set(pending)
        while pending:
            called = pending.pop()
            for checkout in checkouts or self._checkouts:
                for caller in _callers(checkout, called, but=seen):
                    if caller not in seen:
                        seen.add(caller)
                        pending.append(caller)
                        yield caller

    def _first(self, directory: str) -> Checkout:
        return self._base if self._base.holds_root(directory) else self._head

    def _decide(self, directory: str) -> Role:
        if kind := self._overrule(directory):
            return Role(kind, "the policy says so")
        checkout = self._first(directory)
        if checkout.is_template(directory):
            return Role("neither", "it is a template, and no HCL")
        if any(side.is_wrapped(directory) for side in self._checkouts):
            return Role("root", "it is a Terragrunt unit")
        if checkout.wrapper.is_pattern(directory):
            return Role("neither", "a Terragrunt stack copies it")
        if directory in checkout.layout.components:
            return Role("module", "it is a component of a Terraform stack")
        if any(_callers(checkout, directory, pinned=True)):
            return self._of_called(checkout, directory)
        has_backend, names = checkout.has_backend(directory), checkout.tree.entries(directory)
        if checkout.layout.is_only_linked(directory) and not has_backend and not any(map(is_root_file, names)):
            return Role("neither", "other directories link to its files")
        files = [join(directory, name) for name in names if is_config_name(name)]
        if files and all(is_backend_file(checkout.tree, path) for path in files):
            return Role("neither", "its files are for `-backend-config`")
        if not has_backend and _needs_a_caller(checkout, directory):
            return Role("module", "it has `configuration_aliases`, which only a caller can pass")
        if mark := _root_mark(checkout, directory):
            return Role("root", mark)
        parts = directory.lower().split("/")
        if is_example(directory):
            return Role("root", "it is an example")
        if "modules" in parts[:-1]:
            return Role("module", "it lies under modules/")
        if not checkout.module_at(directory).outputs:
            return Role("root", "it has no outputs, and nothing calls it")
        if _gains_values(self._head, directory):
            return Role("root", "it has a variable file")
        return Role("module", "it has outputs, and nothing that only a root has")

    def _of_called(self, checkout: Checkout, directory: str) -> Role:
        parts = directory.lower().split("/")[-2:]
        callers = _callers(checkout, directory, pinned=True)
        is_shown = not _EXAMPLES.isdisjoint(parts) and "modules" not in parts
        if is_shown and all(not _TESTS.isdisjoint(at.split("/")) and self._is_stateless(at) for at in callers):
            return Role("root", "it is an example that only tests call")
        # Terragrunt fills in a backend block of its source.
        if any(checkout.wrapped_calling(directory, pinned=True)):
            return Role("module", "it is the source of a Terragrunt unit")
        has_state = checkout.has_backend(directory) or self.is_promoted(directory)
        if has_state and not _needs_a_caller(checkout, directory):
            return Role("root", "it has a backend, though it is also called as a module")
        return Role("module", "another directory calls it")

    def _is_stateless(self, directory: str) -> bool:
        """`envs/test` is no test."""
        has_state = (side.is_wrapped(directory) or side.has_backend(directory) for side in self._checkouts)
        return is_sample(directory) and not any(has_state)


def _callers(checkout: Checkout, directory: str, pinned: bool = False, but: Container[str] = ()) -> Iterator[str]:
    """With `pinned`, also the roots that take the directory from another ref, and so do not see it change."""
    yield from (caller for caller in checkout.layout.callers(directory, but) if caller != directory)
    yield from (root for root in checkout.wrapped_calling(directory, pinned) if root != directory)


def _root_mark(checkout: Checkout, directory: str) -> str | None:
    """What the directory has that only a root needs."""
    names = checkout.tree.entries(directory)
    if checkout.has_backend(directory):
        return "it has a backend"
    if checkout.module_at(directory).providers:
        return "it has a provider block"
    # Running init to try a module leaves one behind.
    if LOCK_FILE in names and "modules" not in directory.lower().split("/")[:-1]:
        return "it has a lock file"
    if any(name.endswith(TFVARS_SUFFIXES) for name in names):
        return "it has a variable file"
    return "it has deployments" if checkout.has_deployments(directory) else None


def _gains_values(head: Checkout, directory: str) -> bool:
    has_values = any(map(is_automatic_name, head.tree.entries(directory))) or head.has_deployments(directory)
    return has_values and not any(_callers(head, directory, pinned=True))


def _needs_a_caller(checkout: Checkout, directory: str) -> bool:
    """Whether it asks for a provider configuration that only a caller can pass."""
    module = checkout.module_at(directory, tofu=False)
    return any(alias not in module.providers for entry in module.requirements.values() for alias in entry.aliases)
