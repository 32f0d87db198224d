"""How the roots of one commit bear on each other. A search of the text picks the few that have to be loaded."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from functools import cached_property

from msgspec.structs import replace

from bot.diff.roles import Roles, is_example
from bot.hcl.syntax import HclSyntaxError
from bot.limits import LimitExceeded
from bot.patterns import deferred
from bot.sources.trees.tree import text_of
from bot.stacks.checkout import Checkout
from bot.terraform.config.files import CHECKOUT, is_config_name, is_within, join
from bot.terraform.eval.remote_outputs import READERS, OutputRead, outputs_read
from bot.terraform.eval.root import Root
from bot.terraform.eval.states import State, state_of

_READER = deferred("|".join(READERS).encode())
# The module that is given all the outputs, or their data source, is the one to name them.
_PASSED_WHOLE = (
    rb"(?m:=[ \t]*data\.(?:%b)\.[\w-]+(?:\[[^]\n]*\])?(?:\.\w+)?[ \t\r]*(?:$|#|/))" % "|".join(READERS).encode()
)
# A backend block with the blocks in it, in either syntax.
_BACKEND = deferred(rb'(?:backend|cloud)(?:"\s*:[\s\[]*|\s+"?\w+"?\s*|\s*)\{(?:[^{}]|\{[^{}]{0,2000}+\}){0,4000}+')
_COMPUTED = deferred(r"\$\{|\b(?:var|local)\.")
# Comments often show the path of a state as `${workspace}/…`, which must not have every root loaded.
_STRING_OR_COMMENT = deferred(r'("(?:[^"\\\n]|\\.)*+")|(?:#|//).*')


class Estate:
    """Finds the roots that hold a state, and those that read a root's outputs."""

    def __init__(self, checkout: Checkout, roles: Roles, ignores: Callable[[str], bool]) -> None:
        self._checkout = checkout
        self._roles = roles
        self._ignores = ignores
        self._tops: dict[str, list[tuple[State | None, Root]]] = {}
        self._producers: dict[State | str, Root | None] = {}
        self._wholes: dict[Root, Root] = {}
        self._reads: dict[str, list[OutputRead]] = {}

    def holders(self, state: State) -> list[Root]:
        """The roots that surely keep their resources in the state."""
        found = self._with_backend(state, state.is_surely) if state.workspace else []
        # One without a backend may be given one by its pipeline.
        return [root for root in found if root.backend]

    def neighbours(self, state: State) -> list[Root]:
        """The roots with the same backend, which only their workspaces can tell apart."""
        return self._with_backend(
            state, lambda own: replace(own, workspace=state.workspace, words=state.words) == state
        )

    def producer(self, source: State | str) -> Root | None:
        """The one root whose outputs are read from there, without the modules that it calls."""
        if source not in self._producers:
            if isinstance(source, str):
                found = [root for _, root in self.deployed(source)[:1]]
            else:
                found = self._with_backend(source, lambda own: own.covers(source))
            self._producers[source] = found[0] if len(found) == 1 else None
        return self._producers[source]

    def evaluating(self, source: State | str, output: str) -> Root | None:
        """The one deployment that gives the output its value, with its modules if they may be needed and are local."""
        root = self.producer(source)
        if not root or not root.top.is_complete or output not in root.scope.module.outputs:
            return None
        rivals = [own for own, _ in self.deployed(root.path) if isinstance(source, str) or (own and own.covers(source))]
        calls = root.scope.module.calls.values()
        sources = (call.arguments.get("source") for call in calls)
        if len(rivals) == 1 and calls and all(each and str(each.literal).startswith(".") for each in sources):
            root = self._wholes[root] = self._wholes.get(root) or self._checkout.loaded_whole(root)
        is_private = any(node.code and node.code.is_private for node in root.nodes.values())
        return root if len(rivals) == 1 and not is_private else None

    def may_be_read(self, directory: str) -> bool:
        """Whether any root may read outputs of the one in the directory. This loads none."""
        return bool(self._reading or self._checkout.wrapper.depending_on(directory))

    def readers(self, directory: str, outputs: Collection[str]) -> Iterator[tuple[str, OutputRead]]:
        """Each root that reads one of those outputs of the root in the directory."""
        states = [state for state, _ in self.deployed(directory) if state]
        modules = [module for module in self._reading if states and self._mentions(module, outputs)]
        candidates = {*modules, *self._roles.all_callers(modules, [self._checkout])}
        for reader in sorted(candidates | self._checkout.wrapper.depending_on(directory)):
            if reader != directory and self._is_live(reader) and not self._ignores(reader):
                for read in self._read_by(reader):
                    may_be = read.source == directory or any(
                        isinstance(read.source, State) and state.covers(read.source) for state in states
                    )
                    if read.output in outputs and may_be and self.producer(read.source):
                        yield reader, read

    def _with_backend(self, state: State, fits: Callable[[State], bool]) -> list[Root]:
        kinds = ("remote", "cloud") if state.backend == "cloud" else (state.backend,)
        candidates = self._checkout.may_hold(state.words)
        if state.backend == "local" and is_within(state.place[0], CHECKOUT):
            candidates.add(posixpath.relpath(posixpath.dirname(state.place[0]), CHECKOUT))
        for directory, text in self._backends:
            if any(kind in text for kind in kinds) and (
                all(word in text for word in state.words) or _COMPUTED.search(_STRING_OR_COMMENT.sub(r"\1", text))
            ):
                candidates.update([directory], self._checkout.wrapped_calling(directory, pinned=True))
        found = (
            next((root for own, root in self.deployed(directory) if own and fits(own)), None)
            for directory in sorted(candidates)
            if self._is_live(directory)
        )
        return list(filter(None, found))

    def _is_live(self, directory: str) -> bool:
        return self._checkout.holds_root(directory) and not is_example(directory) and self._roles.is_root(directory)

    def deployed(self, directory: str) -> list[tuple[State | None, Root]]:
        """Each deployment of the root, without the modules that it calls, and its state."""
        if directory not in self._tops:
            found = self._tops[directory] = []
            for deployment in self._checkout.deployments_of(directory) if self._checkout.holds_root(directory) else ():
                # A root past a limit is listed when a change reaches it.
                with suppress(LimitExceeded, HclSyntaxError):
                    root = self._checkout.top(directory, deployment.without_guess())
                    found.append((root.environment.budget.run(state_of, root), root))
        return self._tops[directory]

    def _read_by(self, directory: str) -> list[OutputRead]:
        if directory not in self._reads:
            found: dict[OutputRead, None] = {}
            for deployment in self._checkout.deployments_of(directory):
                with suppress(LimitExceeded, HclSyntaxError):
                    root = self._checkout.root(directory, deployment)
                    reads: list[OutputRead] = root.environment.budget.run(list, outputs_read(root))
                    plain = self._checkout.root(directory, deployment.without_guess()) if deployment.guessed else None
                    sure = plain.environment.budget.run(list, outputs_read(plain)) if plain else reads
                    found |= {read if read in sure else replace(read, is_sure=False): None for read in reads}
            self._reads[directory] = list(found)
        return self._reads[directory]

    def _mentions(self, directory: str, words: Collection[str]) -> bool:
        tree = self._checkout.tree
        texts = (text_of(tree, join(directory, name)) for name in tree.entries(directory) if is_config_name(name))
        spelled = b"|".join(re.escape(word.encode()) for word in words)
        names = re.compile(rb"\b(?:%b)\b|%b" % (spelled, _PASSED_WHOLE))
        return any(map(names.search, texts))

    @cached_property
    def _reading(self) -> list[str]:
        return sorted({directory for directory, _ in self._checkout.layout.search(_READER)})

    @cached_property
    def _backends(self) -> list[tuple[str, str]]:
        return list(self._checkout.layout.search(_BACKEND))
