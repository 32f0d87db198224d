"""Which state a backend names. Nothing is said unless the files give all of it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from msgspec import Struct

from bot.hcl.values import Value, is_known
from bot.terraform.config.files import CHECKOUT, join
from bot.terraform.config.module import Module
from bot.terraform.eval.root import Root
from bot.terraform.eval.uses import Use, mentions
from bot.terraform.references import WORKSPACE

DEFAULT_WORKSPACE = "default"

# For each backend, the settings that it takes to name a state, and those that may also tell two apart.
_PLACES = {
    "s3": (("bucket", "key"), ("endpoint", "endpoints")),
    "gcs": (("bucket", "prefix"), ()),
    "azurerm": (("storage_account_name", "container_name", "key"), ()),
    "oss": (("bucket", "prefix", "key"), ()),
    "cos": (("bucket", "prefix", "key"), ()),
    "oci": (("namespace", "bucket", "key"), ()),
    "consul": (("address", "path"), ("datacenter",)),
    "http": (("address",), ()),
}
_HCP = "app.terraform.io"


class State(Struct, frozen=True):
    backend: str
    place: tuple[str, ...]
    # The texts that any backend block for it must hold, unless it computes them.
    words: frozenset[str]
    # None if it is not known.
    workspace: str | None = DEFAULT_WORKSPACE
    # Where the workspaces other than the default are kept, if the backend is told.
    workspace_prefix: str | None = None

    def covers(self, read: State) -> bool:
        """Whether a root with this backend is what writes the state that is read."""
        if (self.backend, self.place) != (read.backend, read.place):
            return False
        if read.workspace == DEFAULT_WORKSPACE:
            return self.workspace == DEFAULT_WORKSPACE or (self.workspace is None and not self.workspace_prefix)
        is_any = None in (self.workspace, read.workspace)
        return self.workspace_prefix == read.workspace_prefix and (is_any or self.workspace == read.workspace)

    def is_surely(self, other: State) -> bool:
        return self.workspace is not None and other.workspace == self.workspace and self.covers(other)


def state_of(root: Root) -> State | None:
    if not (backend := root.backend):
        # Terraform then keeps the state beside the root. A wrapper runs it elsewhere.
        is_plain = root.top.is_complete and not root.description.wrapper and not root.deployment
        return state_named("local", {}, DEFAULT_WORKSPACE, root.path) if is_plain else None
    workspace = root.description.workspace
    has_siblings = root.deployment and not root.description.has_own_backend
    is_one_of_several = has_siblings or "workspace_key_prefix" in backend.settings
    if not workspace and not is_one_of_several and not _reads_the_workspace(root):
        workspace = DEFAULT_WORKSPACE
    return state_named(backend.type, backend.settings, workspace, None if root.description.wrapper else root.path)


def settings_of_place(backend: str) -> tuple[str, ...]:
    """The settings that it takes to name a state, if they are known."""
    return _PLACES.get(backend, ((), ()))[0]


def placing(backend: Value, settings: Mapping[str, Value]) -> dict[str, Value]:
    """The settings without those that only say how to reach the state, such as a role or a path style."""
    if not isinstance(backend, str) or backend not in _PLACES:
        return dict(settings)
    names = {*_PLACES[backend][0], *_PLACES[backend][1], "workspace_key_prefix"}
    return {name: value for name, value in settings.items() if name in names and value is not None}


def state_named(backend: str, settings: Mapping[str, Value], workspace: str | None, cwd: str | None) -> State | None:
    """`cwd` is the directory that Terraform runs in, if that is the root's own."""
    if backend in ("remote", "cloud"):
        return _hosted(settings, workspace)
    if backend == "local":
        path = settings.get("path", "terraform.tfstate")
        if not isinstance(path, str) or not (cwd or path.startswith("/")):
            return None
        # Only the default workspace is kept at that path.
        file = join(join(CHECKOUT, cwd or "."), path)
        return State(backend, (file,), frozenset()) if workspace in (None, DEFAULT_WORKSPACE) else None
    needed, optional = _PLACES.get(backend, ((), ()))
    texts = [text for name in needed if isinstance(text := settings.get(name), str) and text]
    others = [settings.get(name) for name in (*optional, "workspace_key_prefix")]
    if not needed or len(texts) < len(needed) or not all(map(is_known, others)):
        return None
    prefix = None if others[-1] in (None, "env:") else str(others[-1])
    place = (*(text.strip("/") if backend == "gcs" else text for text in texts), *map(repr, others[:-1]))
    words = frozenset(text.strip("/") for text in (*texts, prefix if workspace != DEFAULT_WORKSPACE else None) if text)
    return State(backend, place, words, workspace, prefix)


def _hosted(settings: Mapping[str, Value], workspace: str | None) -> State | None:
    chosen = settings.get("workspaces")
    chosen = chosen[0] if isinstance(chosen, tuple) and chosen else chosen
    host, organization = settings.get("hostname") or _HCP, settings.get("organization")
    if not isinstance(chosen, Mapping) or not isinstance(host, str) or not isinstance(organization, str):
        return None
    name = spelled = chosen.get("name")
    if name is None and isinstance(spelled := chosen.get("prefix"), str) and workspace not in (None, DEFAULT_WORKSPACE):
        name = f"{spelled}{workspace}"
    if not isinstance(name, str):
        return None
    return State("cloud", (host, organization, name), frozenset({organization}))


def _reads_the_workspace(root: Root) -> bool:
    return any(any(_workspace_uses(module)) for _, module in root.loaded)


def _workspace_uses(module: Module) -> Iterator[Use]:
    return (use for _, placed in mentions(module, "workspace") for use in placed.uses if use.steps[:2] in WORKSPACE)
