"""Variable files that lie apart from their roots, matched by the variables that they set and by the roots' names."""

from __future__ import annotations

import posixpath
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from itertools import takewhile

from msgspec.structs import replace

from bot.caching import cached_on_owner
from bot.stacks.evidence import Evidence, Needs, mostly_within, names_in
from bot.stacks.file_names import is_shared, stem_of, words_of
from bot.stacks.variable_files import FileLayout, suits
from bot.terraform.config.description import Deployment
from bot.terraform.config.files import ancestors, is_within, join, parent_of

_BY_NAME = "these files are named after the root or lie beside such files, and set its variables"
_BY_VARIABLES = "these files set variables that the root needs"


class VariableTrees:
    """Finds `variables/ENV/ROOT.tfvars`, `config/ROOT/ENV.tfvars`, `environments/ENV.tfvars` and their like."""

    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self._tree = evidence.tree

    def deployments_of(self, needs: Needs) -> list[Deployment]:
        if not needs.declared or not self._evidence.loose:
            return []
        return self._by_name(needs) or self._by_variables(needs)

    def may_use(self, path: str) -> set[str]:
        """The directories that the file may be meant for."""
        if path not in self._evidence.loose:
            return set()
        if owners := self.owners(path):
            return owners
        names, home = names_in(self._tree, path), self._evidence.home(path) or "."
        return {
            directory
            for directory, declared in self._evidence.declared.items()
            if is_within(directory, home) and (not declared.isdisjoint(names) if names else declared)
        }

    def owners(self, path: str) -> set[str]:
        """The roots that the file is named after, and that declare most of what it sets."""
        if path not in self._namesakes:
            return set()
        names = names_in(self._tree, path) or ()
        declared = self._evidence.declared
        # The search does not see the variables of a root that is written in JSON.
        return {root for root in self._namesakes[path] if not declared[root] or mostly_within(names, declared[root])}

    def _by_name(self, needs: Needs) -> list[Deployment]:
        own: dict[str, list[str]] = {}
        for path, environment in self._environments(needs.root).items():
            names = names_in(self._tree, path)
            if mostly_within(names or (), needs.declared) and suits(needs, path, names):
                own.setdefault(environment, []).append(path)
        sure = {name for name, paths in own.items() if any(self._is_only_for(needs, path) for path in paths)}
        for_all = own.pop("", [])
        # A root that needs no file of its own is still applied wherever its neighbours are.
        beside = own or self._of_neighbours(needs.root) or ({"": for_all} if for_all else {})
        found = []
        for name, paths in sorted(beside.items()):
            shared = (path for path in self._shared(paths[0], name) if self._sets_any(path, needs.declared))
            if files := tuple(dict.fromkeys((*shared, *for_all, *own.get(name, ())))):
                found.append(Deployment(name, None, files, name not in sure, _BY_NAME))
        return found

    def _is_only_for(self, needs: Needs, path: str) -> bool:
        names = names_in(self._tree, path) or frozenset()
        is_clear = all(name in needs.declared for name in names) or not needs.required.isdisjoint(names)
        return is_clear and self.owners(path) == {needs.root}

    def _by_variables(self, needs: Needs) -> list[Deployment]:
        """From the nearest directory above the root that has any."""
        root = needs.root
        if root not in self._evidence.possible_roots or (self._evidence.is_called(root) and not needs.module.backend):
            return []
        for top in ancestors(root):
            # No deployment can meet the test below unless all the files there together do.
            offered = self._offered_below(top)
            if not _is_needed(needs, offered) and not self._is_only_reader(root, offered):
                continue
            found = []
            for deployment in FileLayout(self._evidence, top, needs, self._is_free).deployments:
                names = {name for path in deployment.var_files for name in names_in(self._tree, path) or ()}
                is_only_reader = self._is_only_reader(root, names)
                if _is_needed(needs, names) or (is_only_reader and mostly_within(names, needs.declared)):
                    found.append(replace(deployment, guessed=not is_only_reader, reason=_BY_VARIABLES))
                elif deployment.var_files and not names:
                    found.append(replace(deployment, guessed=True, reason=_BY_VARIABLES))
            # Files that are empty or cannot be read count only beside one that shows whose they are.
            if any(names_in(self._tree, path) for deployment in found for path in deployment.var_files):
                return [each for each in found if each.name in root.split("/")] or found
        return []

    @cached_on_owner
    def _offered_below(self, top: str) -> frozenset[str]:
        """The variables that the free files set."""
        paths = (path for path in self._evidence.loose if is_within(path, top))
        return frozenset(name for path in filter(self._is_free, paths) for name in names_in(self._tree, path) or ())

    def _is_only_reader(self, root: str, names: Collection[str]) -> bool:
        return any(self._readers[name] == {root} for name in self._evidence.declared[root] if name in names)

    @cached_on_owner
    def _is_free(self, path: str) -> bool:
        """Whether neither its name nor its place gives it to a root."""
        if path not in self._evidence.loose or self.owners(path):
            return False
        home = self._evidence.home(path)
        return not home or not mostly_within(names_in(self._tree, path) or (), self._evidence.declared.get(home, ()))

    @cached_property
    def _readers(self) -> dict[str, set[str]]:
        """For each variable, the directories that declare it and that nothing calls."""
        found: dict[str, set[str]] = defaultdict(set)
        for directory, names in self._evidence.declared.items():
            for name in () if self._evidence.is_called(directory) else names:
                found[name].add(directory)
        return found

    @cached_property
    def _namesakes(self) -> dict[str, dict[str, list[str]]]:
        """For each file, the roots that it is named after, each with the other steps of its path."""
        roots = self._evidence.possible_roots if self._evidence.loose else []
        sharing = Counter(folder for root in roots for folder in (root, *ancestors(root)))
        by_name: dict[tuple[str, ...], list[str]] = {}
        for root in roots:
            # `services/api/terraform` also goes by `api`, as no other root lies there.
            for folder in (root, *(folder for folder in ancestors(root) if sharing[folder] == 1)):
                if not is_shared(name := posixpath.basename(folder)) or (folder == root and name != "terraform"):
                    by_name.setdefault(tuple(words_of(name)), []).append(root)
        found = {}
        for path in sorted(self._evidence.loose):
            home = self._evidence.home(path) or "."
            # A file is not named after a directory that it merely lies in.
            fits = [
                (root, name, rest)
                for name, position, rest in _readings([*path.split("/")[:-1], stem_of(path)])
                for root in by_name.get(name, ())
                if is_within(root, home) and not is_within(root, "/".join(path.split("/")[: position + 1]))
            ]
            # Of `rds` and `rds-proxy`, or of `prod/rds` and `dev/rds`, the one that the path spells more of.
            likeness = [len({*words_of(root)} & {*words_of(path)}) + len(name) for root, name, _ in fits]
            if best := [fit for fit, each in zip(fits, likeness, strict=True) if each == max(likeness)]:
                found[path] = {root: rest for root, _, rest in reversed(best)}
        return found

    def _environments(self, root: str) -> dict[str, str]:
        """For each file that is named after the root, its environment. That is empty if it applies to all."""
        own = root.split("/")
        rests = {
            path: [step for step in roots[root] if step not in own]
            for path, roots in self._namesakes.items()
            if root in roots
        }
        folders = {tuple(rest) for rest in rests.values()}
        # The steps that all have in common lead to the environments. With only one, the first step does.
        common = takewhile(lambda steps: len(set(steps)) == 1, zip(*folders, strict=False))
        start = len([*common]) if len(folders) > 1 else int(any(len(rest) > 1 for rest in folders))
        return {path: "/".join(step for step in rest[start:] if not is_shared(step)) for path, rest in rests.items()}

    def _of_neighbours(self, root: str) -> dict[str, list[str]]:
        """A file of another root for each environment that has a directory of its own."""
        others = {other for roots in self._namesakes.values() for other in roots if parent_of(other) == parent_of(root)}
        return {
            environment: [path]
            for other in sorted(others)
            for path, environment in self._environments(other).items()
            if environment and f"/{parent_of(path)}".endswith(f"/{environment}")
        }

    def _shared(self, beside: str, environment: str) -> Iterator[str]:
        """The files for all roots, farthest first: those with a name like `common`, or the environment's."""
        for folder in reversed([*ancestors(beside)]):
            inner = (
                join(folder, name) for name in sorted(self._tree.entries(folder)) if words_of(name) and is_shared(name)
            )
            paths = [join(at, name) for at in (*inner, folder) for name in sorted(self._tree.entries(at))]
            paths = [path for path in paths if path in self._evidence.loose and not self.owners(path)]
            yield from (path for path in paths if is_shared(stem_of(path)))
            yield from (path for path in paths if stem_of(path) in environment.split("/"))

    def _sets_any(self, path: str, variables: Collection[str]) -> bool:
        names = names_in(self._tree, path)
        return names is None or not names.isdisjoint(variables)


def _is_needed(needs: Needs, names: Collection[str]) -> bool:
    return bool(needs.required) and mostly_within(needs.required, names)


def _readings(steps: Sequence[str]) -> Iterator[tuple[tuple[str, ...], int, list[str]]]:
    """Each name that may be a root's, with its position and the other steps. The last may hold both: `rds-prod`."""
    for position, step in reversed([*enumerate(steps)]):
        if words := words_of(step):
            yield tuple(words), position, [*steps[:position], *steps[position + 1 :]]
    words = words_of(steps[-1])
    for cut in range(1, len(words)):
        for name, rest in ((words[:cut], words[cut:]), (words[cut:], words[:cut])):
            yield tuple(name), len(steps) - 1, [*steps[:-1], "-".join(rest)]
