"""The deployments that the repository's commands give one root. A blank in a path stands for each file that fits."""

from __future__ import annotations

import posixpath
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from bot.stacks.backend_files import BackendFiles
from bot.stacks.blanks import BLANK, Filling, files_named, filled, filling_of, has_blank, without_leading_blanks
from bot.stacks.evidence import Evidence, Needs, mostly_within, names_in
from bot.stacks.file_names import is_sample_file, is_shared, is_surely_a_sample, label_of, stem_of
from bot.stacks.scripts.commands import Option, Run
from bot.stacks.variable_files import suits
from bot.terraform.config.description import Assignment, Deployment
from bot.terraform.config.files import join, parent_of
from bot.terraform.config.inputs import automatic_files

# A run that could name more deployments says too little, and the variable files are left to speak for themselves.
_MOST_READINGS = 256


class _Reading(Struct, frozen=True):
    """A run, with its blanks filled in one way."""

    run: Run
    filling: Filling
    var_files: tuple[str, ...] = ()
    is_whole: bool = True
    guessed: bool = False


class Pairing:
    """Works out where each run takes place, once, and what it gives a root."""

    def __init__(self, evidence: Evidence, backends: BackendFiles) -> None:
        self._evidence = evidence
        self._backends = backends
        self._tree = evidence.tree
        self._places: dict[tuple[str, str], dict[str, Filling] | None] = {}

    def places(self, run: Run) -> dict[str, Filling] | None:
        """The directories in which it may run, or None if the script does not say."""
        key = run.plan.site.path, run.plan.directory
        if key not in self._places:
            self._places[key] = self._find_places(*key)
        return self._places[key]

    def may_name(self, run: Run, path: str) -> bool:
        written = (*run.plan.var_files, *(option.text for option in run.backend if not option.name))
        names = (posixpath.basename(each) for each in written)
        return any(filling_of(name, posixpath.basename(path)) is not None for name in names if BLANK.sub("", name))

    def deployments(self, runs: Sequence[Run], needs: Needs, laid_out: Sequence[Deployment]) -> Sequence[Deployment]:
        """`laid_out` are those that the files alone give. Each stays unless a command says how it is really run."""
        writing = [run for run in runs if run.plan.verb == "write"]
        found = self._as_run([run for run in runs if run.plan.verb != "write"], needs, laid_out)
        written = {each.name: each for run in writing for each in self._written(run, needs)}
        return [_with_assignments(each, written) for each in found] if written else found

    def _written(self, run: Run, needs: Needs) -> Iterator[Assignment]:
        """The variables that the pipeline puts into a file of its own making. Their defaults do not hold."""
        places, options = self.places(run), run.plan.flags
        if needs.root in places if places else mostly_within({each.name for each in options}, needs.declared):
            yield from (Assignment(each.name, None, each.site) for each in options if each.name in needs.declared)

    def _as_run(self, runs: Iterable[Run], needs: Needs, laid_out: Sequence[Deployment]) -> Sequence[Deployment]:
        groups: dict[Hashable, list[_Reading]] = {}
        for run in runs:
            for reading in self._readings(run, needs, laid_out):
                groups.setdefault(reading.var_files, []).append(reading)
        bare = groups.pop((), [])
        found = [self._deployment(group, needs, _name(group[0], laid_out)) for group in groups.values()]
        named = {path for each in found for path in each.var_files}
        if found or laid_out[0].var_files:
            left = (each for each in laid_out if each.var_files and named.isdisjoint(_own_files(each, laid_out)))
            return sorted((*found, *left), key=lambda each: each.name)
        return self._without_files(bare, needs) if bare else laid_out

    def _without_files(self, readings: Sequence[_Reading], needs: Needs) -> list[Deployment]:
        """The root may also be applied by hand, with other values, so the reading that fixes none of them stays.

        It goes where a command is run for each of the root's backend files, as those are all of its states.
        """
        groups: dict[tuple[Hashable, ...], list[_Reading]] = {}
        for reading in readings:
            each = self._deployment([reading], needs, "")
            groups.setdefault((each.workspace, *_shown(each.backend_files, each.backend_settings)), []).append(reading)
        found = []
        for (_, backend_files, _), group in groups.items():
            each = self._deployment(group, needs, "", is_one_state=bool(backend_files))
            settings = (setting.text for setting in each.backend_settings if setting.name in ("key", "prefix"))
            names = (each.workspace, *map(stem_of, each.backend_files), *settings, posixpath.basename(each.scripts[0]))
            is_applied = needs.module.backend and any(reading.run.plan.verb == "apply" for reading in group)
            has_values = any(assignment.text is not None for assignment in each.assignments)
            if has_values or each.workspace or (len(groups) > 1 and (each.backend_files or each.backend_settings)):
                name = self._label(group[0], needs) or next(filter(None, names))
                found.append(replace(each, name=name, guessed=has_values and not is_applied))
        general = self._deployment(readings, needs, "")
        if not found:
            return [general]
        unknown = tuple(assignment for assignment in general.assignments if assignment.text is None)
        is_covered = all((_telling(each.assignments), each.workspace) == (_telling(unknown), None) for each in found)
        if is_covered or self._are_all_states(found, needs):
            return found
        reason = "it may also be run by hand, with other values"
        return [Deployment(reason=reason, assignments=unknown, scripts=general.scripts), *found]

    def _are_all_states(self, found: Sequence[Deployment], needs: Needs) -> bool:
        if any(each.guessed or each.workspace or not each.backend_files for each in found):
            return False
        files = self._backends.files_of(needs)
        return bool(files) and {path for each in found for path in each.backend_files}.issuperset(files)

    def _label(self, reading: _Reading, needs: Needs) -> str:
        """What fills its blanks. Those that only choose the root are the same in all of its deployments."""
        place = (self.places(reading.run) or {}).get(needs.root, {})
        return "/".join(value for name, value in reading.filling.items() if name not in place)

    def _find_places(self, script: str, written: str) -> dict[str, Filling] | None:
        configured = self._evidence.layout.configured
        beside = [parent_of(path) for path in (script, *self._evidence.layout.links_to(script))]
        rest = without_leading_blanks(written)
        if not rest:
            starts = [start for start in beside if start in configured] or (["."] if not written else [])
            return {start: {} for start in starts if start in configured} or None
        for path in dict.fromkeys(join(start, text) for text in (rest, written) for start in (*beside, ".")):
            candidates = sorted(configured) if has_blank(path) else configured & {path}
            fillings = {directory: filling_of(path, directory) for directory in candidates}
            if found := {directory: filling for directory, filling in fillings.items() if filling is not None}:
                return found
        return None if has_blank(written) else {}

    def _readings(self, run: Run, needs: Needs, laid_out: Sequence[Deployment]) -> Iterator[_Reading]:
        places, plan = self.places(run), run.plan
        if (places is None and not plan.var_files) or (places is not None and needs.root not in places):
            return
        place = places[needs.root] if places else {}
        readings = [_Reading(run, place, is_whole=plan.is_whole)]
        for written in plan.var_files:
            readings = [more for reading in readings for more in self._with_file(reading, written, needs, laid_out)]
            if len(readings) > _MOST_READINGS:
                return
        # With `components/$NAME` and `environments/$STAGE`, not every pair need be applied.
        is_exact = places is not None and all(any(name in each for each in plan.var_files) for name in place)
        for reading in readings:
            like = [each for each in laid_out if not _own_files(each, laid_out).isdisjoint(reading.var_files)]
            if not plan.var_files:
                yield from self._by_backend_file(reading, needs)
            elif like or (places is not None and reading.var_files and not _is_a_trial(reading.var_files[-1])):
                guessed = not is_exact and all(each.guessed for each in like)
                # The options that cannot be seen may name the other files of the deployment.
                wider = (
                    [] if reading.is_whole else [each for each in laid_out if {*each.var_files} > {*reading.var_files}]
                )
                wider = [each for each in wider if not _laid_over(each.var_files[-1], laid_out)]
                for files in [each.var_files for each in wider] or [reading.var_files]:
                    yield replace(reading, var_files=files, guessed=guessed)

    def _with_file(
        self, reading: _Reading, written: str, needs: Needs, laid_out: Sequence[Deployment]
    ) -> list[_Reading]:
        def fits(path: str, more: Filling) -> bool:
            is_environment = not any(is_shared(value) or is_sample_file(value) for value in more.values())
            is_taken = path in reading.var_files or path in automatic_files(self._tree, needs.root)
            if not _laid_over(path, laid_out) <= {*reading.var_files}:
                return False
            return is_environment and not is_taken and suits(needs, path, names_in(self._tree, path))

        found = [each for each in self._files(reading, written, needs) if not each[1] or fits(*each)]
        # A file that the repository lacks is made by the pipeline.
        return [
            replace(reading, filling={**reading.filling, **more}, var_files=(*reading.var_files, path))
            for path, more in found
        ] or [replace(reading, is_whole=False)]

    def _by_backend_file(self, reading: _Reading, needs: Needs) -> list[_Reading]:
        written = next((option.text for option in reading.run.backend if not option.name), "")
        found = [
            more for _, more in self._files(reading, written, needs) if not any(map(is_sample_file, more.values()))
        ]
        return [replace(reading, filling={**reading.filling, **more}) for more in found] or [reading]

    def _files(self, reading: _Reading, written: str, needs: Needs) -> list[tuple[str, Filling]]:
        text = filled(written, reading.filling)
        if not (rest := without_leading_blanks(text)):
            return []
        starts = (
            (needs.root, parent_of(reading.run.plan.site.path), ".") if rest != text or not reading.is_whole else ()
        )
        for path in (join(needs.root, text), *(join(start, rest) for start in starts)):
            if found := list(files_named(self._tree, path)):
                # Two variables of a script often hold the same environment.
                same = [each for each in found if any(value in reading.filling.values() for value in each[1].values())]
                return same or found
        return []

    def _deployment(
        self, readings: Sequence[_Reading], needs: Needs, name: str, is_one_state: bool = False
    ) -> Deployment:
        """What several runs with the same files agree on. A run that leaves a variable alone is a reading too.

        But no run can do without a required variable, so in one state the runs that show its value speak for all.
        """
        first = readings[0]
        given = [
            _assignments(reading.run.plan.environment, reading) | _assignments(reading.run.plan.flags, reading, True)
            for reading in readings
        ]
        assignments = []
        for variable in sorted({variable for each in given for variable in each if variable in needs.declared}):
            found = [each[variable] for each in given if variable in each]
            shown = [each for each in found if each.text is not None]
            if is_one_state and shown and variable in needs.required:
                assignments.append(replace(_agreed(shown), is_required=True))
            elif len(found) == len(given):
                assignments.append(replace(_agreed(found), is_required=variable in needs.required))
            elif variable in needs.required:
                assignments.append(replace(found[0], text=None, is_flag=False, is_required=True))
        workspaces = {filled(each.run.workspace, each.filling) for each in readings if each.run.workspace}
        workspace = workspaces.pop() if len(workspaces) == 1 else None
        backends = [self._backend(each, needs) for each in readings if each.run.backend]
        backend_files, backend_settings = backends[0] if len({_shown(*each) for each in backends}) == 1 else ((), ())
        return Deployment(
            name,
            None if not workspace or has_blank(workspace) else workspace,
            first.var_files,
            all(reading.guessed for reading in readings),
            f"{first.run.plan.site} runs it so",
            tuple(assignments),
            backend_files,
            backend_settings,
            tuple(reading.run.plan.site.path for reading in readings),
            all(reading.is_whole for reading in readings),
        )

    def _backend(self, reading: _Reading, needs: Needs) -> tuple[tuple[str, ...], tuple[Assignment, ...]]:
        options = reading.run.backend
        files = [self._files(reading, option.text, needs) for option in options if not option.name]
        # A file that cannot be told may override any setting.
        if any(len(found) != 1 for found in files):
            return (), ()
        settings = _assignments((option for option in options if option.name), reading)
        return tuple(found[0][0] for found in files), tuple(settings.values())


def _assignments(options: Iterable[Option], reading: _Reading, is_flag: bool = False) -> dict[str, Assignment]:
    texts = ((option, filled(option.text, reading.filling)) for option in options)
    return {
        each.name: Assignment(each.name, None if has_blank(text) else text, each.site, is_flag) for each, text in texts
    }


def _shown(files: tuple[str, ...], settings: Iterable[Assignment]) -> tuple[tuple[str, ...], frozenset[Assignment]]:
    """What tells one state from another. Commands for the same one differ in the credentials that they pass."""
    return files, frozenset(each for each in settings if each.text is not None)


def _telling(assignments: Iterable[Assignment]) -> set[Assignment]:
    """A required variable is unknown whether or not a command is seen to set it."""
    return {each for each in assignments if each.text is not None or not each.is_required}


def _with_assignments(deployment: Deployment, more: Mapping[str, Assignment]) -> Deployment:
    assignments = {**more, **{each.name: each for each in deployment.assignments}}
    return replace(deployment, assignments=tuple(assignments[name] for name in sorted(assignments)))


def _agreed(found: Sequence[Assignment]) -> Assignment:
    text = found[0].text if len({each.text for each in found}) == 1 else None
    return replace(found[0], text=text, is_flag=all(each.is_flag for each in found))


def _is_a_trial(path: str) -> bool:
    """A module's own tests plan it with such a file, which does not make it a root."""
    return is_surely_a_sample(path) or not {"test", "tests"}.isdisjoint(path.split("/")[:-1])


def _laid_over(path: str, deployments: Sequence[Deployment]) -> set[str]:
    """The files of another deployment, without which this one is no environment's."""
    whole = {each.var_files for each in deployments if each.name}
    return {below for files in whole if files[-1:] == (path,) and files[:-1] in whole for below in files[:-1]}


def _own_files(deployment: Deployment, among: Sequence[Deployment]) -> set[str]:
    others = (each.var_files for each in among if each is not deployment)
    return set(deployment.var_files).difference(*others) or set(deployment.var_files[-1:])


def _name(reading: _Reading, laid_out: Sequence[Deployment]) -> str:
    like = [each.name for each in laid_out if not _own_files(each, laid_out).isdisjoint(reading.var_files)]
    if like:
        return "+".join(filter(None, like))
    last = reading.var_files[-1]
    return "/".join(dict.fromkeys(reading.filling.values())) or label_of(stem_of(last).partition(".")[0])
