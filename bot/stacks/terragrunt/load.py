"""Puts a unit together from its evaluated files."""

from __future__ import annotations

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial

from bot.hcl.budget import spend
from bot.hcl.functions import OutOfReach
from bot.hcl.syntax import HclSyntaxError
from bot.hcl.values import SCALAR_TYPES, EvaluationError, LazyObject, SetValue, Unknown, Value
from bot.limits import LimitExceeded
from bot.stacks.terragrunt.arguments import extra_arguments
from bot.stacks.terragrunt.config import Config, Library, setting
from bot.stacks.terragrunt.generate import generate
from bot.stacks.terragrunt.inputs import InputTable
from bot.stacks.terragrunt.session import Session, locate, relative
from bot.stacks.terragrunt.source import local_choice, local_module
from bot.terraform.config.description import RootDescription, SetupError
from bot.terraform.config.files import CHECKOUT, Site, ancestors, is_within, join

STACK_FILE = "terragrunt.stack.hcl"

_SETTINGS = (".hcl", ".yaml", ".yml", ".json", ".tfvars")
_FROM_TOP = re.compile(rf"^(\w+::)?(?:file://)?{CHECKOUT}")


def load_unit(session: Session) -> RootDescription:
    stack, path = join(session.unit, STACK_FILE), session.config_in(session.unit)
    unit = RootDescription(session.unit, wrapper="Terragrunt", declared_at=Site(path or stack, 1, 1))
    if session.kind(stack):
        session.errors.append(SetupError(Site(stack, 1, 1), "the units of a Terragrunt stack file are not followed"))
        # Its units may look for any file above them.
        for folder in (session.unit, *ancestors(session.unit)):
            session.asked.update(
                join(folder, name) for name in session.tree.entries(folder) if name.endswith(_SETTINGS)
            )
    elif not path:
        session.errors.append(SetupError(Site(join(session.unit, "terragrunt.hcl"), 1, 1), "there is no such file"))
    try:
        if path and (config := Library(session).standalone(path, Site(path, 1, 1))):
            unit = session.budget.run(_with_source, unit, config)
            unit = session.budget.run(_completed, unit, config)
    except (LimitExceeded, HclSyntaxError) as error:
        session.errors.append(SetupError(session.trail[-1] if session.trail else Site(path or stack, 1, 1), str(error)))
    return replace(unit, errors=tuple(dict.fromkeys(session.errors)), trail=tuple(dict.fromkeys(session.trail)))


def _with_source(unit: RootDescription, config: Config) -> RootDescription:
    """Nothing else has been evaluated yet, so the trail shows just what goes into the source."""
    session = config.session
    unit = replace(unit, module_directory=session.unit)
    if not config.source:
        return unit
    owner, attribute = config.source
    start, errors = len(session.trail), len(session.errors)
    source = owner.required_text(attribute, "terraform.source", partial(local_choice, session, owner.site(attribute)))
    included = (include.site for include in config.includes if include.config is owner)
    unit = replace(unit, source_sites=tuple(dict.fromkeys((*session.trail[start:], *included))))
    if not source:
        return unit if len(session.errors) == errors else replace(unit, module_directory=None)
    try:
        local = local_module(session, source)
    except OutOfReach as error:
        session.errors.append(SetupError(owner.site(attribute), f"terraform.source cannot be read: {error}"))
        local = None
    if not local:
        return replace(unit, source=source, module_directory=None)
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
    backend, backend_site = _backend(config)

    # Whatever these read must be noted before the session ends, and a local that nothing uses can still fail.
    texts = _force((inputs.values, inputs.open, dict(backend[1]) if backend else None))
    for layer in (*(include.config for include in config.includes), config):
        list(layer.locals.values())
    return replace(
        unit,
        inputs=inputs.values,
        input_sites=inputs.sites,
        open_inputs=inputs.open,
        named_paths=frozenset(locate(".", text) for text in texts if is_within(join(".", text), CHECKOUT)),
        overriding=frozenset(arguments.flags.values),
        var_files=tuple(arguments.var_files),
        generated=tuple(generation.files.values()),
        kept_if_present=frozenset(generation.kept_if_present),
        generates_unknown=generation.unknown_config,
        opaque=frozenset(config.session.opaque),
        backend=backend,
        backend_site=backend_site,
    )


def _force(value: Value) -> set[str]:
    """Computes every lazy part, and gives the absolute paths among them."""
    pending, seen, paths = [value], {}, set()
    while pending:
        whole = pending.pop()
        if isinstance(whole, str) and whole.startswith(CHECKOUT):
            paths.add(whole)
        if type(whole) in SCALAR_TYPES or id(whole) in seen:
            continue
        seen[id(whole)] = whole
        spend(1)
        if isinstance(whole, LazyObject):
            for name in whole:
                with suppress(EvaluationError):
                    pending.append(whole[name])
        elif isinstance(whole, dict):
            pending += whole.values()
        elif isinstance(whole, tuple | SetValue | Unknown):
            pending += whole.args if isinstance(whole, Unknown) else whole
    return paths


def _backend(config: Config) -> tuple[tuple[str, Mapping[str, Value]] | None, Site | None]:
    """Even a deep merge takes the strongest `remote_state` whole."""
    for section in reversed([*config.sections("remote_state")]):
        if (state := section.value()) is not None:
            kind, settings = setting(state, "backend"), setting(state, "config") or {}
            known = dict(settings) if isinstance(settings, Mapping) else {"config": settings}
            return (kind if isinstance(kind, str) else "unknown", known), section.site
    return None, None
