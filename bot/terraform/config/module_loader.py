"""Reading a directory's files into a module, and noting what Terraform would refuse."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import PurePath
from typing import TypeVar

from bot.caching import Interned
from bot.hcl.messages import Message
from bot.hcl.syntax import Block, Body, HclSyntaxError
from bot.limits import LimitExceeded
from bot.sources.trees.tree import Unavailable
from bot.terraform.addresses import Name, Provider
from bot.terraform.config.declarations import (
    Argument,
    Declaration,
    InputVariable,
    ModuleCall,
    Problem,
    ProviderBlock,
    Resource,
    syntax_problem,
)
from bot.terraform.config.files import File, Site
from bot.terraform.config.language.schema import FILE, near_miss
from bot.terraform.config.module import Module, Unparsed, Unread
from bot.terraform.config.refactoring import Rejected, read_import, read_moved, read_removed
from bot.terraform.config.requirements import VersionConstraint, read_constraint, read_requirement
from bot.versions import Dialect

_modules = Interned[Module](kept=64)

_Key = TypeVar("_Key")
_Declared = TypeVar("_Declared", bound=Declaration)


def load_module(files: tuple[File, ...]) -> Module:
    """The same files give the same object, so both commits and all roots share what has not changed."""
    return _modules.get(files, lambda: _Loader(files).load())


class _Loader:
    def __init__(self, files: tuple[File, ...]) -> None:
        self.module = Module(files)
        self.requirements_block: Site | None = None

    def load(self) -> Module:
        module = self.module
        for file in sorted(module.files, key=lambda file: (file.is_override, file.name)):
            try:
                file.build_new_expressions()
                self.add_file(file, file.body())
                module.parsed.append(file)
            except HclSyntaxError as error:
                module.unread.append(Unparsed(file, f"it does not parse ({error})"))
                module.problems.append(syntax_problem(file, error))
            except (Unavailable, LimitExceeded, FileNotFoundError) as error:
                module.unread.append(Unread(file, str(error)))
        for name in module.scoped_data.keys() & module.resources.keys():
            self.refuse_duplicate(str(name), module.scoped_data[name].site.header, module.resources[name].site.header)
        module.provider_constraints = list(self.provider_constraints())
        for block in (*module.resources.values(), *module.calls.values()):
            if len(block.repetitions) > 1:
                message = Message("{} has both {} and {}.", block.name, *block.repetitions)
                self.refuse("repetition", block.site, message, "Keep one of them.")
        return module

    def add_file(self, file: File, body: Body) -> None:
        # In JSON, a kind of block that is not known here reads as an argument.
        if not file.name.endswith(".json") and (stray := next(iter(body.attributes.values()), None)):
            raise HclSyntaxError("an argument stands outside any block", stray.line)
        for block in body.blocks:
            if not (schema := FILE.blocks.get(block.type)):
                # What the block was meant to declare must not be taken for deleted.
                if near_miss(block.type, FILE.blocks):
                    self.module.unread.append(Unparsed(file, f"it does not parse (there is no {block.type} block)"))
            elif len(block.labels) != len(schema.labels):
                text = f"A {{}} block takes {len(schema.labels)} label(s), and {{}} has {len(block.labels)}."
                title = " ".join((block.type, *block.labels))
                message = Message(text, block.type, title)
                self.refuse("labels", file.site(block.line), message, "Correct the block's first line.")
            else:
                self.add_block(file, block)

    def add_block(self, file: File, block: Block) -> None:
        module = self.module
        title = ".".join((block.type, *block.labels))
        match block.type:
            case "resource" | "data" | "ephemeral":
                kind = block.labels[0] if block.type == "resource" else f"{block.type}.{block.labels[0]}"
                name = Name(kind, block.labels[1])
                self.declare(module.resources, name, Resource(file, block, name), str(name))
            case "module":
                self.declare(module.calls, block.labels[0], ModuleCall(file, block), title)
            case "provider":
                provider = ProviderBlock(file, block)
                # An override may give a default provider its only block.
                if file.is_override and not provider.local.alias and provider.local not in module.providers:
                    module.providers[provider.local] = provider
                else:
                    self.declare(module.providers, provider.local, provider, f"provider.{provider.local}")
            case "variable":
                self.declare(module.variables, block.labels[0], InputVariable(file, block), title)
                return
            case "output":
                self.declare(module.outputs, block.labels[0], Declaration(file, block), title)
                return
            case "check":
                self.add_check(file, block)
            case "action":
                name = Name(f"action.{block.labels[0]}", block.labels[1])
                self.declare(module.actions, name, Resource(file, block, name), title)
            case "language":
                module.tofu_settings.append(Declaration(file, block))
            case "locals":
                self.add_locals(file, block)
            case "terraform":
                self.add_settings(file, block)
            case "moved" | "removed" | "import":
                self.add_refactoring(file, block)
        self.refuse_repeated_arguments(file, block, title)

    def declare(self, declared: dict[_Key, _Declared], key: _Key, new: _Declared, title: str) -> None:
        earlier = declared.get(key)
        if self.admits(title, new.file, new.site.header, earlier.site.header if earlier else None):
            if earlier:
                earlier.layers += new.layers
            else:
                declared[key] = new

    def admits(self, title: str, file: File, site: Site, earlier: Site | None) -> bool:
        if file.is_override and not earlier and not self.module.unread:
            text = "An override file changes {}, which no other file declares."
            self.refuse(
                "overrides nothing", site, Message(text, title), "Delete the override, or move it to an ordinary file."
            )
        elif earlier and not file.is_override:
            self.refuse_duplicate(title, site, earlier)
        return file.is_override == bool(earlier)

    def add_check(self, file: File, block: Block) -> None:
        self.declare(self.module.checks, block.labels[0], Declaration(file, block), f"check.{block.labels[0]}")
        for nested in block.body.blocks:
            if nested.type == "data" and len(nested.labels) == 2:
                name = Name(f"data.{nested.labels[0]}", nested.labels[1])
                self.declare(self.module.scoped_data, name, Resource(file, nested, name), str(name))

    def add_locals(self, file: File, block: Block) -> None:
        for name, attribute in block.body.attributes.items():
            earlier = self.module.locals.get(name)
            if self.admits(f"local.{name}", file, file.site(attribute.line), earlier.site.header if earlier else None):
                self.module.locals[name] = Argument(file, attribute)

    def add_settings(self, file: File, block: Block) -> None:
        module = self.module
        if written := block.body.attributes.get("required_version"):
            bound = read_constraint(written.expression, file.site_of(written), Dialect.CORE, module.problems)
            if file.is_override:
                module.core_constraints.clear()
            module.core_constraints += [bound] if bound else []
        for nested in block.body.blocks:
            site = file.site(nested.line)
            if nested.type == "required_providers":
                if self.requirements_block and not file.is_override:
                    self.refuse_duplicate("required_providers", site, self.requirements_block)
                self.requirements_block = site
                self.refuse_repeated_arguments(file, nested, nested.type)
                for name, entry in nested.body.attributes.items():
                    module.requirements[name] = read_requirement(Argument(file, entry), module.problems)
            elif nested.type in ("backend", "cloud", "state_store"):
                if module.backend and (not file.is_override or module.backend.file is file):
                    self.refuse_duplicate("backend", site, module.backend.site.header)
                module.backend = Declaration(file, nested)
            elif nested.type == "encryption":
                module.tofu_settings.append(Declaration(file, nested))

    def add_refactoring(self, file: File, block: Block) -> None:
        module, declaration = self.module, Declaration(file, block)
        if file.is_override:
            text, cure = "An override file cannot hold a {} block.", "Move the block to an ordinary file."
            module.problems.append(Problem("override", declaration.site, Message(text, block.type), cure, block.type))
            return
        try:
            if block.type == "moved":
                module.moved.append(read_moved(declaration))
            elif block.type == "removed":
                module.removed.append(read_removed(declaration))
            else:
                module.imports.append(read_import(declaration))
        except Rejected as rejected:
            module.problems.append(rejected.problem)

    def provider_constraints(self) -> Iterator[tuple[Provider, VersionConstraint]]:
        module = self.module
        for requirement in module.requirements.values():
            if requirement.bound:
                yield requirement.provider, requirement.bound
        for local, block in module.providers.items():
            written = block.arguments.get("version")
            if written and (
                bound := read_constraint(written.expression, written.site, Dialect.PROVIDER, module.problems)
            ):
                yield module.provider_named(local.name), bound

    def refuse_repeated_arguments(self, file: File, block: Block, title: str) -> None:
        for again in block.body.duplicates:
            first = block.body.attributes[again.name]
            self.refuse_duplicate(f"{title}.{again.name}", file.site(again.line), file.site(first.line))
            # To Terraform this is a syntax error, so it reads nothing of the file.
            self.module.unread.append(Unparsed(file, f"it does not parse (it sets {again.name} twice)"))

    def refuse_duplicate(self, title: str, site: Site, earlier: Site) -> None:
        text = "{0} is declared twice in {1}." if earlier.path == site.path else "{} is declared in {} and again in {}."
        message = Message(text, title, *(PurePath(PurePath(each.path).name) for each in (earlier, site)))
        self.refuse("duplicate", site, message, "Delete or rename one of them.", earlier)

    def refuse(self, code: str, site: Site, message: Message, cure: str, *related: Site) -> None:
        self.module.problems.append(Problem(code, site, message, cure, related=related))
