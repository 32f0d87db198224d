"""Variable files in a tree of their own, matched to a root by its name and by the variables that they set."""

from __future__ import annotations

import posixpath
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property

from bot.stacks.variable_files import FOLDER, is_sample_file, is_shared, names_in, stem_of, words_of
from bot.terraform.config.description import Deployment
from bot.terraform.config.files import ancestors, join, parent_of
from bot.terraform.config.inputs import TFVARS_SUFFIXES
from bot.terraform.config.layout import START, Layout, is_tool_data

# A root of such a name goes by the name of the directory above it.
_GENERIC_NAMES = frozenset({"terraform", "tf", "tofu", "infra", "infrastructure", "src", "root", "iac"})


class VariableTrees:
    """Finds `variables/ENV/ROOT.tfvars`, `config/ROOT/ENV.tfvars` and their like."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._tree = layout.tree

    def deployments_of(self, root: str, variables: Collection[str]) -> list[Deployment]:
        own: dict[str, list[str]] = {}
        for path, environment in self._named_after(root):
            names = names_in(self._tree, path)
            fits = names is None or 2 * len(names.intersection(variables)) >= len(names)
            if fits and "backend" not in words_of(environment):
                own.setdefault(environment, []).append(path)
        for_all = own.pop("", [])
        # A root that needs no file of its own is still applied wherever its neighbours are.
        for environment, beside in ((own or self._of_neighbours(root)) or ({"": for_all} if for_all else {})).items():
            own.setdefault(environment, [])
            shared = [path for path in self._shared(beside[0], environment) if self._sets_any(path, variables)]
            own[environment][:0] = [*shared, *for_all]
        return [Deployment(name, None, tuple(dict.fromkeys(own[name])), True) for name in sorted(own) if own[name]]

    def may_use(self, path: str) -> set[str]:
        """The directories that the file may be meant for."""
        if path not in self._loose:
            return set()
        if owners := self._owners.get(path):
            return set(owners)
        above = parent_of(parent_of(path)) if is_shared(posixpath.basename(parent_of(path))) else parent_of(path)
        named = {root for other, roots in self._owners.items() if above in ancestors(other) for root in roots}
        folders = {parent_of(root) for root in named}
        return {directory for directory in self._layout.directories if parent_of(directory) in folders} | named

    @cached_property
    def _loose(self) -> set[str]:
        """The variable files that lie beside no configuration."""
        found = self._tree.search(START, TFVARS_SUFFIXES)
        paths = (path for path in found if not is_tool_data(path) and not is_sample_file(path))
        return {path for path in paths if not self._is_home(parent_of(path))}

    def _home(self, path: str) -> str | None:
        """The nearest directory with configuration above a file. Only roots below that can be meant."""
        return next(filter(self._is_home, ancestors(path)), None)

    def _is_home(self, folder: str) -> bool:
        # The declarations that all roots link to often lie beside the values.
        is_configured = self._layout.has_config(folder) and not self._layout.is_only_linked(folder)
        return is_configured or "terragrunt.hcl" in self._tree.entries(folder)

    @cached_property
    def _owners(self) -> dict[str, dict[str, str]]:
        """For each file, the roots that it is named after, each with the environment that the rest of it names."""
        by_name: dict[tuple[str, ...], list[str]] = {}
        for directory in self._layout.directories if self._loose else ():
            if "modules" not in directory.split("/")[:-1] and not is_sample_file(directory):
                by_name.setdefault(_name_of(directory), []).append(directory)
        found = {}
        for path in sorted(self._loose):
            steps = [*path.split("/")[:-1], stem_of(path)]
            home = self._home(path)
            fits = [(root, rest) for name, rest in _readings(steps) for root in by_name.get(name, ())]
            # A file is not named after a directory that it merely lies in.
            fits = [(root, rest) for root, rest in fits if root not in ancestors(path)]
            fits = [(root, rest) for root, rest in fits if not home or home in ancestors(root)]
            # Of `rds` and `rds-proxy`, or of `prod/rds` and `dev/rds`, the one that the path spells more of.
            likeness = {root: len({*words_of(root)} & {*words_of(path)}) + len(_name_of(root)) for root, _ in fits}
            best = max(likeness.values(), default=0)
            if owners := {root: _environment(rest, root) for root, rest in reversed(fits) if likeness[root] == best}:
                found[path] = owners
        return found

    def _named_after(self, root: str) -> list[tuple[str, str]]:
        return [(path, owners[root]) for path, owners in self._owners.items() if root in owners]

    def _of_neighbours(self, root: str) -> dict[str, list[str]]:
        """A file of another root for each environment that has a directory of its own."""
        return {
            environment: [path]
            for path, owners in self._owners.items()
            for other, environment in owners.items()
            if environment and parent_of(other) == parent_of(root) and parent_of(path).endswith(f"/{environment}")
            if "modules" not in root.split("/")[:-1]
        }

    def _shared(self, beside: str, environment: str) -> Iterator[str]:
        """The files for all roots, farthest first: those with a name like `common`, or the environment's."""
        for folder in reversed([*ancestors(beside)]):
            inner = (
                join(folder, name) for name in sorted(self._tree.entries(folder)) if words_of(name) and is_shared(name)
            )
            paths = [join(at, name) for at in (*inner, folder) for name in sorted(self._tree.entries(at))]
            paths = [path for path in paths if path in self._loose and path not in self._owners]
            yield from (path for path in paths if is_shared(stem_of(path)))
            yield from (path for path in paths if stem_of(path) in environment.split("/"))

    def _sets_any(self, path: str, variables: Collection[str]) -> bool:
        names = names_in(self._tree, path)
        return bool(variables) if names is None else not names.isdisjoint(variables)


def _name_of(directory: str) -> tuple[str, ...]:
    steps = [step for step in directory.split("/") if step.lower() not in _GENERIC_NAMES]
    return tuple(words_of(steps[-1])) if steps else ()


def _readings(steps: Sequence[str]) -> Iterator[tuple[tuple[str, ...], list[str]]]:
    """Each name that may be a root's, with the other steps. The file's own name may hold both: `rds-prod`."""
    for position, step in reversed([*enumerate(steps)]):
        if words := words_of(step):
            yield tuple(words), [*steps[:position], *steps[position + 1 :]]
    words = words_of(steps[-1])
    for cut in range(1, len(words)):
        for name, rest in ((words[:cut], words[cut:]), (words[cut:], words[:cut])):
            yield tuple(name), [*steps[:-1], "-".join(rest)]


def _environment(steps: Sequence[str], root: str) -> str:
    """Empty for a file that applies to all of the root's environments."""
    starts = [position + 1 for position, step in enumerate(steps) if FOLDER.fullmatch(step)]
    # Where the top directory has no usual name, it is an environment only if nothing else can be.
    named = steps[starts[-1] :] if starts else steps[len(steps) > 1 :]
    return "/".join(step for step in named if not is_shared(step) and step not in root.split("/")[:-1])
