"""Puts a unit together from its evaluated files."""

from __future__ import annotations

import posixpath
from collections.abc import Mapping, Sequence
from functools import partial

from msgspec.structs import replace

from bot.hcl.functions import OutOfReach
from bot.hcl.syntax import HclSyntaxError
from bot.hcl.values import Unknown, Value
from bot.limits import LimitExceeded
from bot.patterns import deferred
from bot.sources.trees.tree import Unavailable
from bot.stacks.terragrunt.arguments import extra_arguments
from bot.stacks.terragrunt.config import Config, Library, setting
from bot.stacks.terragrunt.dependencies import dependencies, prerequisites, producers
from bot.stacks.terragrunt.forcing import Plain, force
from bot.stacks.terragrunt.generate import check_target, generate
from bot.stacks.terragrunt.inputs import InputTable
from bot.stacks.terragrunt.mounts import Mount
from bot.stacks.terragrunt.names import STACK_FILE
from bot.stacks.terragrunt.session import Session, locate, relative
from bot.stacks.terragrunt.source import UNKNOWN_RELEASE, local_module, settled, spelled_out
from bot.terraform.config.description import UNKNOWN_BACKEND, Lacking, Opaque, RootDescription, SetupError
from bot.terraform.config.files import CHECKOUT, Site, ancestors, is_within, join
from bot.terraform.config.inputs import with_tokens_unknown

_SETTINGS = (".hcl", ".yaml", ".yml", ".json", ".tfvars")
_FROM_TOP = deferred(rf"^(\w+::)?(?:file://)?{CHECKOUT}")


def load_unit(session: Session) -> RootDescription:
    mount, path = session.mount, session.config_in(session.unit)
    whole = mount.site if mount else Site(path or join(session.unit, "terragrunt.hcl"), 1, 1)
    unit = RootDescription(
        session.unit, wrapper="Terragrunt", declared_at=whole, is_private=bool(mount and mount.is_private)
    )
    if mount and (mount.errors or mount.unavailable):
        return _unseen(unit, session, mount)
    if not path:
        session.errors.append(SetupError(whole, "it has no terragrunt.hcl"))
        session.lacking.append(Lacking(whole, (join(mount.directory if mount else session.unit, "terragrunt.hcl"),)))
    try:
        if path and (config := Library(session).standalone(path, whole)):
            unit = session.budget.run(_with_source, unit, config)
            unit = session.budget.run(_completed, unit, config)
    except (LimitExceeded, HclSyntaxError) as error:
        session.errors.append(SetupError(session.trail[-1] if session.trail else whole, str(error)))
    return replace(
        unit,
        wrapper_files=frozenset(map(session.tree.real_path, session.configs)),
        lacks_values=session.lacks_values,
        errors=tuple(dict.fromkeys(session.errors)),
        lacking=tuple(dict.fromkeys(session.lacking)),
        mistakes=tuple(dict.fromkeys(session.mistakes)),
        trail=tuple(dict.fromkeys(session.trail)),
    )


def _unseen(unit: RootDescription, session: Session, mount: Mount) -> RootDescription:
    """A unit or a stack whose files could not be had. They may look for any file above them."""
    reason = "a unit or stack below it could not be loaded, and may read it"
    opaque = set(mount.opaque)
    for folder in ancestors(session.unit):
        for name, entry in session.tree.entries(folder).items():
            if name.endswith(_SETTINGS) and name != STACK_FILE and not name.startswith("."):
                session.kind(path := join(folder, name))
                opaque.add(Opaque(path, reason, entry.id))
    return replace(
        unit,
        source=spelled_out(mount.source),
        source_sites=(mount.site,),
        open_inputs=Unknown("values", (mount.values,)),
        opaque=frozenset(opaque),
        errors=mount.errors,
        lacking=mount.lacking,
        mistakes=mount.mistakes,
        unavailable=mount.unavailable,
        trail=mount.trail,
    )


def _with_source(unit: RootDescription, config: Config) -> RootDescription:
    """Nothing else has been evaluated yet, so the trail shows just what goes into the source."""
    session = config.session
    unit = replace(unit, module_directory=session.unit)
    if not config.source:
        return unit
    owner, attribute = config.source
    start, errors = len(session.trail), len(session.errors)
    source = owner.required_text(attribute, "terraform.source", partial(settled, session, owner.site(attribute)))
    chosen = session.mount.trail if session.mount else ()
    included = (include.site for include in config.includes if include.config is owner)
    unit = replace(unit, source_sites=tuple(dict.fromkeys((*session.trail[start:], *included, *chosen))))
    if not source:
        return unit if len(session.errors) == errors else replace(unit, module_directory=None)
    try:
        local = local_module(session, source)
    except OutOfReach as error:
        session.errors.append(SetupError(owner.site(attribute), f"terraform.source cannot be read: {error}"))
        local = None
    if session.has_unknown_release:
        return replace(unit, module_directory=None, unavailable=Unavailable(UNKNOWN_RELEASE))
    if not local:
        return replace(unit, source=spelled_out(source), module_directory=None)
    shown = _FROM_TOP.sub(lambda match: f"{match[1] or ''}{relative('.', session.unit)}", source)
    return replace(unit, source=shown, module_directory=local[0], own_ref=local[1])


def _completed(unit: RootDescription, config: Config) -> RootDescription:
    module = () if unit.own_ref or not unit.module_directory else (unit.module_directory,)
    directories = (unit.directory, *module)
    generation = generate(config, directories)
    arguments = extra_arguments(config, directories)
    inputs = config.inputs.under(arguments.environment)
    if unknown_files := (*generation.unknown_variables, *arguments.unknown_files):
        inputs = inputs.under(InputTable(open=Unknown("variable files", unknown_files)))
    inputs = inputs.under(arguments.flags)
    backend, backend_site, backend_file = _backend(config, directories)

    # Whatever these read must be noted before the session ends, and a local that nothing uses can still fail.
    texts = force((inputs.values, inputs.open, dict(backend[1]) if backend else None))
    for layer in (*(include.config for include in config.includes), config):
        list(layer.locals.values())
    plain = Plain()
    return replace(
        unit,
        inputs={name: with_tokens_unknown(plain(value)) for name, value in inputs.values.items()},
        input_sites=inputs.sites,
        open_inputs=inputs.open and plain.term(inputs.open),
        named_paths=frozenset(locate(".", text) for text in texts if is_within(join(".", text), CHECKOUT)),
        overriding=frozenset(arguments.flags.values),
        var_files=tuple(arguments.var_files),
        generated=tuple(generation.files.values()),
        kept_if_present=frozenset(generation.kept_if_present),
        generates_unknown=generation.unknown_config,
        dependencies=tuple(dependencies(config)),
        producers=producers(config),
        prerequisites=dict(prerequisites(config)),
        role=next(((each.value(), each.site) for each in reversed([*config.sections("iam_role")])), None),
        backend=backend,
        backend_site=backend_site,
        backend_file=backend_file,
        opaque=frozenset(config.session.opaque),
    )


def _backend(
    config: Config, directories: Sequence[str]
) -> tuple[tuple[str, Mapping[str, Value]] | None, Site | None, str | None]:
    """Even a deep merge takes the strongest `remote_state` whole."""
    for section in reversed([*config.sections("remote_state")]):
        if (state := section.value()) is not None:
            check_target(config, section, target := setting(state, "generate"), directories)
            kind, settings = setting(state, "backend"), setting(state, "config") or {}
            known = dict(settings) if isinstance(settings, Mapping) else {"config": settings}
            path = "" if target is None else setting(target, "path")
            file = posixpath.basename(path) if isinstance(path, str) else None
            return (kind if isinstance(kind, str) else UNKNOWN_BACKEND, known), section.site, file
    return None, None, None
