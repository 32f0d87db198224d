"""The configuration in one directory."""

from __future__ import annotations

from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from msgspec import Struct, field

from bot.hcl.syntax import HclSyntaxError
from bot.hcl.syntax.traversals import Traversal, traversals
from bot.limits import LimitExceeded
from bot.terraform.addresses import MODULE, Address, LocalProvider, Name, Provider, is_managed
from bot.terraform.config.declarations import (
    Argument,
    Declaration,
    InputVariable,
    ModuleCall,
    Problem,
    ProviderBlock,
    Repeatable,
    Resource,
)
from bot.terraform.config.files import TOFU_SUFFIXES, File
from bot.terraform.config.refactoring import Import, Moved, Removed
from bot.terraform.config.requirements import Requirement, VersionConstraint
from bot.terraform.references import CHECK, IMPORT, LOCAL, OUTPUT, PROVIDER, SETTINGS, VARIABLE


class Unread(NamedTuple):
    file: File
    reason: str


class Unparsed(Unread):
    """A file with a syntax error, which Terraform does not read either."""


class Module(Struct, eq=False, dict=True, weakref=True):
    """The declarations of one directory, shared by every call to it."""

    files: tuple[File, ...]
    # The files whose blocks were read.
    parsed: list[File] = field(default_factory=list)
    variables: dict[str, InputVariable] = field(default_factory=dict)
    locals: dict[str, Argument] = field(default_factory=dict)
    outputs: dict[str, Declaration] = field(default_factory=dict)
    # Managed resources, data sources and ephemeral resources.
    resources: dict[Name, Resource] = field(default_factory=dict)
    calls: dict[str, ModuleCall] = field(default_factory=dict)
    checks: dict[str, Declaration] = field(default_factory=dict)
    # The data sources inside check blocks, which nothing outside their block may read.
    scoped_data: dict[Name, Resource] = field(default_factory=dict)
    actions: dict[Name, Resource] = field(default_factory=dict)
    providers: dict[LocalProvider, ProviderBlock] = field(default_factory=dict)
    requirements: dict[str, Requirement] = field(default_factory=dict)
    core_constraints: list[VersionConstraint] = field(default_factory=list)
    provider_constraints: list[tuple[Provider, VersionConstraint]] = field(default_factory=list)
    backend: Declaration | None = None
    # OpenTofu's `encryption` and `language` blocks.
    tofu_settings: list[Declaration] = field(default_factory=list)
    moved: list[Moved] = field(default_factory=list)
    removed: list[Removed] = field(default_factory=list)
    imports: list[Import] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    # While any file is unread, nothing follows from what the module seems to lack.
    unread: list[Unread] = field(default_factory=list)

    def block(self, name: Name) -> Repeatable | None:
        return self.calls.get(name.name) if name.kind == MODULE else self.resources.get(name)

    def provider_named(self, local_name: str) -> Provider:
        requirement = self.requirements.get(local_name)
        return requirement.provider if requirement else Provider.implied(local_name)

    @cached_property
    def declarations(self) -> dict[Name, Declaration | Argument]:
        """All that has a vertex in the reference graph."""
        found: dict[Name, Declaration | Argument] = {
            Name(VARIABLE, name): each for name, each in self.variables.items()
        }
        found |= {Name(LOCAL, name): argument for name, argument in self.locals.items()}
        found |= {Name(PROVIDER, str(local)): block for local, block in self.providers.items()}
        found.update(self.resources)
        found |= {call.name: call for call in self.calls.values()}
        found |= {Name(OUTPUT, name): block for name, block in self.outputs.items()}
        found |= {Name(IMPORT, str(position)): each.declaration for position, each in enumerate(self.imports)}
        found |= {name: Declaration(each.file, each.block) for name, each in self.actions.items()}
        for each in filter(None, (self.backend, *self.tofu_settings)):
            if any(argument.literal is None for argument in each.all_arguments()):
                found[Name(SETTINGS, each.block.type)] = each
        return found | {Name(CHECK, name): block for name, block in self.checks.items()}

    @cached_property
    def file_ids(self) -> frozenset[tuple[str, str]]:
        return frozenset((file.name, file.id) for file in self.parsed)

    @cached_property
    def tofu_files(self) -> list[File]:
        return [file for file in self.files if file.name.endswith(TOFU_SUFFIXES)]

    @cached_property
    def configured_providers(self) -> list[ProviderBlock]:
        return [block for block in self.providers.values() if block.is_configured]

    @cached_property
    def moved_to(self) -> dict[Address, Moved]:
        return {moved.target: moved for moved in self.moved}

    @cached_property
    def moved_ends(self) -> set[tuple[Address, Address]]:
        return {moved.ends for moved in self.moved}

    @cached_property
    def managed(self) -> list[Resource]:
        return [resource for name, resource in self.resources.items() if is_managed(name.kind)]

    @cached_property
    def names_by_kind(self) -> dict[str, set[str]]:
        names: dict[str, set[str]] = {}
        for kind, name in self.resources:
            names.setdefault(kind, set()).add(name)
        return names

    @cached_property
    def used_providers(self) -> frozenset[Provider]:
        names = {*self.requirements, *(local.name for local in self.providers)}
        return frozenset(map(self.provider_named, names | {block.provider.name for block in self.resources.values()}))

    def is_late_variable(self, reference: Traversal) -> bool:
        """Whether it is a variable that Terraform does not know during `init`."""
        variable = self.variables.get(str(reference[1])) if reference[0] == "var" and reference[1:] else None
        return variable is not None and "const" not in variable.arguments

    @cached_property
    def early_evaluation(self) -> Argument | None:
        """A backend setting or a module's source that only OpenTofu can compute."""
        selecting = (call.arguments.get(name) for call in self.calls.values() for name in ("source", "version"))
        with suppress(HclSyntaxError, LimitExceeded):
            for setting in self.backend.all_arguments() if self.backend else ():
                if any(used[0] in ("var", "local") for used in _written_references(setting)):
                    return setting
            for argument in filter(None, selecting):
                if any(map(self.is_late_variable, _written_references(argument))):
                    return argument
        return None

    @cached_property
    def is_tofu_only(self) -> bool:
        repeatable: list[Repeatable] = [*self.managed, *self.calls.values()]
        return (
            any(not file.shadows for file in self.tofu_files)
            or bool(self.tofu_settings)
            or self.early_evaluation is not None
            or any("for_each" in block.arguments for block in self.providers.values())
            or any(block.repetition and block.repetition[0] == "enabled" for block in repeatable)
        )


def _written_references(argument: Argument) -> list[Traversal]:
    is_plain = argument.file.generated_at or argument.file.name.endswith(".json") or argument.literal is not None
    return [] if is_plain else [*traversals(argument.expression)]
