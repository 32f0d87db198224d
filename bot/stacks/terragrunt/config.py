"""One Terragrunt file, evaluated on demand for one unit."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from msgspec import Struct

from bot.hcl import syntax
from bot.hcl.evaluation import Scope, evaluate
from bot.hcl.functions import STANDARD, OutOfReach
from bot.hcl.syntax import Attribute, Block, Body, HclSyntaxError
from bot.hcl.values import EvaluationError, LazyObject, Unknown, Value, fingerprint
from bot.limits import LimitExceeded
from bot.patterns import deferred
from bot.sources.trees.tree import EntryKind
from bot.stacks.terragrunt.functions import EvaluationContext, Functions
from bot.stacks.terragrunt.inputs import InputTable, table_of
from bot.stacks.terragrunt.mistakes import Declarations, NoVariable, failing_line, mistake_in, mistakes_in_text
from bot.stacks.terragrunt.mounts import Autoinclude
from bot.stacks.terragrunt.names import AUTOINCLUDE_FILE, COMPONENTS, CONFIG_NAMES, VALUES_FILE
from bot.stacks.terragrunt.session import Session, locate, parse_config
from bot.terraform.config.description import Lacking, Mistake, MistakeKind, Opaque, SetupError
from bot.terraform.config.files import Site, join, parent_of

_SECTIONS = ("locals", "inputs", "terraform", "remote_state", "generate", "dependency", "feature")
_LINE_IN_REPR = deferred(r", line=\d+\)")


class Include(Struct, frozen=True):
    label: str
    config: Config
    strategy: str
    site: Site
    is_exposed: bool


class Section(NamedTuple):
    """A block, or the attribute that may stand for it."""

    config: Config
    node: Block | Attribute

    @property
    def site(self) -> Site:
        return self.config.site(self.node)

    def value(self) -> Value:
        if isinstance(self.node, Attribute):
            return self.config.value(self.node)
        return self.config.attributes(self.node.body)


class Library:
    """The files that one unit reads."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self._standalone: dict[str, Config | None] = {}
        # Those that were handed out as values, so that their text can be found again.
        self.generate_blocks: list[Section] = []

    def standalone(self, path: str, wanted_at: Site) -> Config | None:
        if path not in self._standalone:
            self._standalone[path] = self.open(path, wanted_at, None)
        return self._standalone[path]

    def open(self, path: str, wanted_at: Site, child: Config | None) -> Config | None:
        """Notes the error if there is no result."""
        session = self.session
        if child:
            session.included.append(path)
        try:
            data = session.read(path)
            if data is None:
                session.lacking.append(Lacking(wanted_at, (path,)))
                raise OutOfReach("there is no such file")
            config = Config(self, path, data, parse_config(data, path.endswith(".json")), child)
        except HclSyntaxError as error:
            session.errors.append(SetupError(session.site(path, error.line, error.line), error.reason, True))
            return None
        except (OutOfReach, LimitExceeded) as error:
            session.errors.append(SetupError(wanted_at, f"{path} cannot be read: {error}"))
            return None
        session.configs.add(path)
        if not any(block.type in COMPONENTS for block in config.body.blocks):
            session.mistakes += mistakes_in_text(config)
        for body in (config.body, *(block.body for block in config.blocks("locals"))):
            session.errors += (SetupError(config.site(at), f"{at.name} is set twice", True) for at in body.duplicates)
        return config

    def injected(self, written: Autoinclude) -> Config:
        config = Config(self, written.path, written.data, written.body, None)
        config.directory, config.variables = written.directory, dict(written.variables)
        config.depends_from = self.session.unit
        return config


class Config:
    """One Terragrunt file with the files that it includes."""

    def __init__(self, library: Library, path: str, data: bytes, body: Body, child: Config | None) -> None:
        self.library = library
        self.session = library.session
        self.path = path
        self.data = data
        self.body = body
        # An included file is evaluated as if it stood where the file that includes it does.
        self.top = child or self
        # Where its paths start, and those of its dependencies.
        self.directory = parent_of(path)
        self.depends_from = parent_of(self.top.path)
        # What a stack gives it, in place of its own.
        self.variables: dict[str, Value] = {}

    def site(self, node: Attribute | Block) -> Site:
        return self.session.site(self.path, node.line, node.end_line)

    @property
    def own_path(self) -> str:
        """Where the repository has it, which for a stack's copy is elsewhere."""
        return self.session.site(self.path, 1, 1).path

    def blocks(self, kind: str) -> list[Block]:
        return [block for block in self.body.blocks if block.type == kind]

    def sections(self, kind: str) -> Iterator[Section]:
        """The sections of this file and of those merged into it, the weakest first."""
        for config in self.layers:
            if kind in config.body.attributes:
                yield Section(config, config.body.attributes[kind])
            yield from (Section(config, block) for block in config.blocks(kind))

    def value(self, attribute: Attribute) -> Value:
        """What cannot be evaluated is unknown: it may hang on a file that only the pipeline has."""
        self.session.trail.append(site := self.site(attribute))
        self.session.evaluating.append((attribute, site))
        try:
            return self._salvaged(attribute.expression)
        except HclSyntaxError as error:
            site = self.session.site(self.path, error.line, error.line)
            self.session.errors.append(SetupError(site, error.reason, True))
            return Unknown("failed", (error.reason,))
        finally:
            self.session.evaluating.pop()

    def attributes(self, body: Body) -> LazyObject:
        return LazyObject(body.attributes, lambda name: self.value(body.attributes[name]))

    def file_named(self, expression: syntax.Expression) -> Site | None:
        path = self._salvaged(expression)
        try:
            inside = locate(self.directory, path) if isinstance(path, str) else None
            return self.session.whole(inside, data) if inside and (data := self.session.read(inside)) else None
        except OutOfReach:
            return None

    def required_text(
        self, attribute: Attribute, what: str, settle: Callable[[Unknown], Value] | None = None
    ) -> str | None:
        """Notes the error if the value is neither text nor null, and `settle` cannot make it so."""
        earlier = len(self.session.failures)
        value = self.value(attribute)
        if settle and isinstance(value, Unknown):
            value = settle(value)
        if value is None or isinstance(value, str):
            return value
        cause = next(iter(self.session.failures[earlier:]), "it depends on something outside the repository's files")
        reason = f"cannot be computed: {cause}" if isinstance(value, Unknown) else "is not a string"
        self.session.errors.append(SetupError(self.site(attribute), f"{what} {reason}"))
        return None

    @cached_property
    def includes(self) -> list[Include]:
        blocks = self.blocks("include")
        if blocks and self.top is not self:
            reason = "an included file has an include, and Terragrunt allows one level only"
            self.session.errors.append(SetupError(self.site(blocks[0]), reason))
            return []
        return [include for block in blocks if (include := self._include(block))]

    @cached_property
    def autoinclude(self) -> Config | None:
        """What a stack generates beside a unit's file, or what is committed there. It overrides the unit."""
        session = self.session
        if self.top is not self or self.path not in (join(session.unit, name) for name in CONFIG_NAMES):
            return None
        if session.mount and session.mount.autoinclude:
            return self.library.injected(session.mount.autoinclude)
        path = join(session.unit, AUTOINCLUDE_FILE)
        return self.library.standalone(path, Site(path, 1, 1)) if session.kind(path) else None

    @cached_property
    def layers(self) -> list[Config]:
        merged = (include.config for include in self.includes if include.strategy != "no_merge")
        return [*merged, self, *filter(None, [self.autoinclude])]

    @cached_property
    def local_attributes(self) -> dict[str, Attribute]:
        return self.body.attributes_in("locals")

    @cached_property
    def locals(self) -> LazyObject:
        written = self.local_attributes
        return LazyObject(written, lambda name: self.value(written[name]), Declarations(self, "locals"))

    @cached_property
    def inputs(self) -> InputTable:
        attribute = self.body.attributes.get("inputs")
        table = InputTable()
        if attribute:
            value, site = self.value(attribute), self.site(attribute)
            table = table_of(value, site, attribute)
            if value is not None and not isinstance(value, Mapping | Unknown):
                text, cure = "{0} sets {1} to what is no map.", "Give each value the name of its variable."
                self.session.mistakes.append(Mistake(MistakeKind.SETTING, "no map", site, text, cure, ("inputs",)))
        for include in reversed(self.includes):
            if include.strategy != "no_merge":
                table = include.config.inputs.under(table, deep=include.strategy == "deep")
        return table.under(self.autoinclude.inputs) if self.autoinclude else table

    @cached_property
    def source(self) -> tuple[Config, Attribute] | None:
        for config, node in reversed([*self.sections("terraform")]):
            if isinstance(node, Block) and "source" in node.body.attributes:
                return config, node.body.attributes["source"]
        return None

    @cached_property
    def exposed(self) -> LazyObject:
        """What `read_terragrunt_config` and an exposed include give."""
        return LazyObject({*_SECTIONS, *self.body.attributes}, self._section, Declarations(self))

    def _section(self, name: str) -> Value:
        match name:
            case "locals":
                return self.locals
            case "inputs":
                return self.inputs.as_value()
            case "terraform":
                return {"source": self.source[0].value(self.source[1]) if self.source else None}
            case "remote_state":
                return next((section.value() for section in reversed([*self.sections(name)])), None)
            case "generate":
                sections = [*self.sections(name)]
                self.library.generate_blocks += (section for section in sections if isinstance(section.node, Block))
                return STANDARD["merge"](*map(by_label, sections))
            case "dependency":
                blocks, owner = self.labelled(name), Declarations(self, name)
                return LazyObject(blocks, lambda label: self._dependency(label, blocks[label].value()), owner)
            case "feature":
                blocks, owner = self.labelled(name), Declarations(self, name)
                return LazyObject(blocks, lambda label: {"value": setting(blocks[label].value(), "default")}, owner)
        return self.value(self.body.attributes[name])

    def labelled(self, kind: str) -> dict[str, Section]:
        sections = self.sections(kind)
        return {
            section.node.labels[0]: section
            for section in sections
            if isinstance(section.node, Block) and section.node.labels
        }

    def is_switched_off(self, dependency: str) -> bool:
        """Whether it fetches no outputs. Where several files have the block, a deep merge may take from another."""
        blocks = [each for each in self.sections("dependency") if getattr(each.node, "labels", ()) == (dependency,)]
        written = blocks[0].value()
        return len(blocks) == 1 and (setting(written, "skip_outputs") is True or setting(written, "enabled") is False)

    def _dependency(self, label: str, settings: Value) -> Value:
        """Named by the unit and not by the label. Its mocks are applied only if it fetches no outputs."""
        path = setting(settings, "config_path")
        with suppress(OutOfReach):
            path = locate(self.depends_from, path) if isinstance(path, str) else path
        term, mocks = Unknown("dependency", (path,)), mocks_for(settings, "apply")
        if not isinstance(mocks, dict) or not self.is_switched_off(label):
            return term
        # That an output has no mock is a mistake of its own.
        outputs = Unknown("mocks", (mocks,), lambda name: mocks.get(str(name), Unknown("get", (term, name))))
        return Unknown(
            "mocks", (term, mocks), lambda part: outputs if part == "outputs" else Unknown("get", (term, part))
        )

    def _include(self, block: Block) -> Include | None:
        site, attributes = self.site(block), block.body.attributes
        errors = len(self.session.errors)
        path = attributes.get("path")
        written = self.required_text(path, "the path of an include", self._offered) if path else None
        if not written:
            if len(self.session.errors) == errors:
                self.session.errors.append(SetupError(site, "an include has no path"))
            return None
        settings = self.attributes(block.body)
        strategy = settings.get("merge_strategy") or "shallow"
        if strategy not in ("shallow", "deep", "no_merge"):
            self.session.errors.append(SetupError(site, "the merge_strategy of an include is not understood"))
            return None
        try:
            config = self.library.open(locate(parent_of(self.path), written), site, self)
        except OutOfReach as error:
            self.session.errors.append(SetupError(site, f"an included file cannot be read: {error}"))
            return None
        label = block.labels[0] if block.labels else ""
        is_exposed = settings.get("expose") not in (None, False, "false")
        return Include(label, config, str(strategy), site, is_exposed) if config else None

    def _offered(self, path: Unknown) -> Value:
        self.session.offer(path, [self.directory])
        return path

    @cached_property
    def _scope(self) -> Scope:
        place = EvaluationContext(self.session, self.directory, self.top.directory, self._parents, self._read_config)
        return Scope(self._variable, Functions(place), self.session.budget)

    def _parents(self) -> Mapping[str, str]:
        if self.top is not self:
            return {"": parent_of(self.path)}
        return {include.label: parent_of(include.config.path) for include in self.includes}

    def _read_config(self, path: str) -> Value:
        if self.session.kind(path) is EntryKind.DIRECTORY:
            path = self.session.config_in(path) or path
        try:
            if self.session.read(path) is None:
                return None
        except OutOfReach:
            entry = self.session.tree.entry(path)
            return Unknown("unread", (entry.id if entry else path,))
        config = self.library.standalone(path, self.session.site(self.path, 1, 1))
        return config.exposed if config else Unknown("unread", (path,))

    def _variable(self, name: str) -> Value:
        if name in self.variables:
            return self.variables[name]
        match name:
            case "local":
                return self.locals
            case "dependency" | "feature":
                return self.top.exposed[name]
            case "include":
                exposed = {include.label: include.config.exposed for include in self.includes if include.is_exposed}
                if list(exposed) == [""]:
                    return exposed[""]
                return LazyObject(exposed, exposed.__getitem__, Declarations(self, name))
            case "values":
                return self.top.values
        raise NoVariable(name)

    @cached_property
    def values(self) -> Value:
        """A stack writes this file, and it is seldom committed."""
        mount, path = self.session.mount, join(parent_of(self.path), VALUES_FILE)
        given = mount.values if mount else None
        if given is None and self.session.kind(path):
            config = self.library.standalone(path, Site(path, 1, 1))
            return config.attributes(config.body) if config else Unknown("values", ())
        is_unit = self.path == self.session.config_in(self.session.unit)
        if mount and is_unit and isinstance(table := {} if given is None else given, dict):
            return LazyObject(table, table.__getitem__, Declarations(self, "values"))
        self.session.lacks_values |= is_unit and not mount
        return Unknown("values", ()) if given is None else given

    def _salvaged(self, expression: syntax.Expression) -> Value:
        """One failing entry leaves the rest of an object known."""
        try:
            return evaluate(expression, self._scope)
        except EvaluationError as error:
            reason, failure = str(error), error
        match expression:
            case syntax.ObjectOf(items) if all(isinstance(item.key, syntax.Literal) for item in items):
                return {str(evaluate(item.key, self._scope)): self._salvaged(item.value) for item in items}
            case syntax.Call("merge", arguments, False):
                parts = [self._salvaged(argument) for argument in arguments]
                if all(isinstance(part, Mapping | Unknown) for part in parts):
                    return STANDARD["merge"](*parts)
        self.session.failures.append(reason)
        failed = Unknown("failed", (reason, _LINE_IN_REPR.sub(")", repr(expression))))
        for attribute, site in self.session.evaluating[-1:]:
            line = failing_line(failure)
            site = self.session.site(self.path, line, line) if line else site
            if mistake := mistake_in(self, failure, site):
                self.session.mistakes.append(mistake)
            else:
                cause = f"the value of {attribute.name} fails here, and may stop Terragrunt too: {reason}"
                self.session.opaque.add(Opaque(site.path, cause, fingerprint(failed).hex()))
        return failed


def mocks_for(dependency: Value, command: str) -> Value:
    """Null unless the command may use them."""
    commands = setting(dependency, "mock_outputs_allowed_terraform_commands")
    is_allowed = not isinstance(commands, tuple) or not commands or command in commands
    return setting(dependency, "mock_outputs") if is_allowed else None


def setting(settings: Value, name: str) -> Value:
    if isinstance(settings, Unknown):
        return Unknown("get", (settings, name))
    return settings.get(name) if isinstance(settings, Mapping) else None


def by_label(section: Section) -> Value:
    """A labelled block as the attribute would spell it."""
    value = section.value()
    if isinstance(section.node, Block):
        return {"".join(section.node.labels): value}
    return value if isinstance(value, Mapping | Unknown) else None
