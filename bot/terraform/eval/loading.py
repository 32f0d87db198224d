"""From the description of a root to the root, with its whole module tree."""

from __future__ import annotations

import hashlib
import posixpath
from collections.abc import Iterable, Sequence
from functools import partial
from typing import NoReturn

from msgspec.structs import replace

from bot.hcl.values import Value
from bot.sources.address import GitSource, InvalidSource, RegistrySource, parse_source
from bot.sources.trees.tree import NoSuchRef, Tree, Unavailable
from bot.terraform.config.declarations import Argument
from bot.terraform.config.description import Generated, RootDescription
from bot.terraform.config.files import (
    CHECKOUT,
    LOCK_FILE,
    File,
    Site,
    config_files,
    file_at,
    is_config_name,
    join,
    parent_of,
    pointer_above,
)
from bot.terraform.config.inputs import Inputs, InputValue, automatic_files, is_automatic_name
from bot.terraform.config.lockfile import read_lock
from bot.terraform.config.module import Module
from bot.terraform.config.module_loader import load_module
from bot.terraform.config.module_tree import Code, Gap, ModuleNode, Modules
from bot.terraform.config.requirements import parse_constraint
from bot.terraform.eval.arguments import evaluate_or_unknown
from bot.terraform.eval.environment import Environment
from bot.terraform.eval.provider_tables import planned_attribute, sensitive_attributes
from bot.terraform.eval.root import Root, first_scope
from bot.terraform.eval.scope import ModuleScope
from bot.terraform.eval.workdir import WorkingDirectory
from bot.versions import Dialect


def load_root(described: RootDescription, tree: Tree, modules: Modules) -> Root:
    return grown(load_top(described, tree, modules), modules)


def load_top(described: RootDescription, tree: Tree, modules: Modules) -> Root:
    here = Code(tree, described.directory)
    own = modules.at(here, described.tofu is not False)
    lock = read_lock(file_at(tree, join(here.directory, LOCK_FILE)), _is_tofu(described, own.is_tofu_only))
    if described.wrapper:
        top = _copied_module(described, here, modules, _is_tofu(described, lock.by_tofu))
        workdir = WorkingDirectory(top.code or here, here)
    elif pointer := pointer_above(tree, here.directory):
        reason = f"{pointer} is a submodule, or a link that does not lead into the repository"
        top, workdir = ModuleNode(gap=Gap(reason), anchors=(Site(pointer, 1, 1),)), WorkingDirectory(here)
    else:
        top, workdir = ModuleNode(code=here, module=own), WorkingDirectory(here)
    environment = Environment(workdir, _inputs(described, here, top.code), described.workspace)
    return Root(described, top, environment, lock)


def grown(root: Root, modules: Modules) -> Root:
    """Loads the modules below the root's own."""

    def evaluate(node: ModuleNode, argument: Argument) -> Value:
        # A scope of its own, as it sees a tree that is still growing.
        return evaluate_or_unknown(argument, first_scope(ModuleScope(root.top, root.environment), node).hcl)

    described = root.description
    root.tofu = _is_tofu(described, root.lock.by_tofu or bool(root.top.module and root.top.module.is_tofu_only))
    writes_below = not all(each.is_at_top for each in described.generated)
    completed = partial(_with_generated, root, modules) if writes_below else None
    root.top = modules.tree(root.top, evaluate, root.tofu, described.tofu is not False, completed)
    root.tofu = _is_tofu(described, root.tofu or any(module.is_tofu_only for _, module in root.loaded))
    root.environment.sensitive_attributes = partial(sensitive_attributes, root)
    root.environment.planned_attribute = partial(planned_attribute, root)
    return root


def _is_tofu(described: RootDescription, by_its_files: bool) -> bool:
    return by_its_files if described.tofu is None else described.tofu


def _inputs(described: RootDescription, here: Code, source: Code | None) -> Inputs:
    given = {
        name: InputValue(partial(described.inputs.__getitem__, name), described.input_sites.get(name))
        for name in described.inputs
    }
    inputs = Inputs(dict(given), described.open_inputs, set_aside=described.set_aside)
    for code in dict.fromkeys((source or here, here)):
        inputs.add_files(code.tree, automatic_files(code.tree, code.directory), local=not code.package)
    for file in (_generated_file(each) for each in described.generated if each.is_at_top):
        if is_automatic_name(file.name):
            inputs.add(file)
    inputs.add_files(here.tree, described.var_files, required=described.needs_var_files)
    inputs.given |= {name: given[name] for name in described.overriding}
    return inputs


def _copied_module(described: RootDescription, here: Code, modules: Modules, tofu: bool) -> ModuleNode:
    """The source's files, with the root's own and the generated ones laid over them."""
    top = ModuleNode(anchors=described.source_sites)
    try:
        _locate_source(described, top, here.tree, modules, tofu)
    except (InvalidSource, NoSuchRef) as error:
        top.gap = Gap(str(error))
    except Unavailable as error:
        top.gap = Gap.of(error)
    if top.code and described.is_private:
        top.code = replace(top.code, is_private=True)
    generated = [each for each in described.generated if each.is_at_top]
    # A source that is not loaded may have a file to which one of them gives way.
    generated = [each for each in generated if top.code or each.path not in described.kept_if_present]
    files = _laid_over(described, modules, [top.code, here] if top.code else [here], generated)
    top.module = load_module(files if top.code else (*files, _unloaded_source(described)))
    return top


def _laid_over(
    described: RootDescription, modules: Modules, sources: Iterable[Code], generated: Sequence[Generated]
) -> tuple[File, ...]:
    tofu_files = described.tofu is not False
    layers = (
        map(_generated_file, generated),
        *(config_files(code.tree, code.directory, not code.package, tofu_files) for code in sources),
        (_generated_file(each) for each in generated if each.path not in described.kept_if_present),
    )
    by_name = {file.name: file for layer in layers for file in layer}
    return tuple(modules.prepared(file) for name, file in sorted(by_name.items()) if is_config_name(name))


def _with_generated(root: Root, modules: Modules, code: Code) -> Module | None:
    """A called module, if the wrapper writes a file into its directory."""

    def is_its_own(path: str) -> bool:
        if posixpath.isabs(path):
            return not code.package and parent_of(path) == join(CHECKOUT, code.directory)
        start = root.top.code
        return bool(start and start.tree is code.tree and parent_of(join(start.directory, path)) == code.directory)

    generated = [each for each in root.description.generated if not each.is_at_top and is_its_own(each.path)]
    return load_module(_laid_over(root.description, modules, [code], generated)) if generated else None


def _unloaded_source(described: RootDescription) -> File:
    """Stands for the files of a source that could not be had: one nameless file that changes when the source does."""

    def read() -> NoReturn:
        raise Unavailable("it could not be loaded")

    identity = repr((described.source, [error.reason for error in described.errors]))
    return File("", described.directory, identity, False, read)


def _locate_source(described: RootDescription, top: ModuleNode, tree: Tree, modules: Modules, tofu: bool) -> None:
    directory, ref = described.module_directory, described.own_ref
    if described.errors:
        top.gap = Gap(f"its {described.wrapper} configuration is not fully understood")
    elif directory is None:
        if described.source or not described.unavailable:
            top.source = parse_source(described.source or "")
        if described.unavailable:
            raise described.unavailable
        if isinstance(top.source, RegistrySource) and top.source.version:
            written = parse_constraint(top.source.version, top.anchors[0], Dialect.MODULE, top.problems)
            top.constraint = written.constraint if written else None
        modules.locate(top, tofu)
    elif ref:
        top.source = GitSource("", ref, directory)
        modules.settle(top, Code(modules.fetcher.own_ref(ref), directory, f"this repository at {ref}"))
    else:
        modules.settle(top, Code(tree, directory))


def _generated_file(generated: Generated) -> File:
    text, site = generated.text, generated.site
    return File(
        posixpath.basename(generated.path), site.path, hashlib.sha256(text).hexdigest(), True, lambda: text, site
    )
