"""What a change does that surely stops a wrapper: it deletes a file that a root needs, or makes a mistake."""

from __future__ import annotations

from collections.abc import Iterator

from bot.analyzers.drafts.blame import blame, in_base, in_head, whole_file
from bot.analyzers.drafts.drafting import ROOTS, as_guess, code, failure
from bot.analyzers.faults.findings import sentence
from bot.analyzers.faults.uncommitted import unless_made
from bot.caching import cached_on_owner
from bot.diff.change import Change
from bot.findings import Finding, Place, Rule
from bot.terraform.config.declarations import Declaration
from bot.terraform.config.description import UNKNOWN_BACKEND, Mistake, MistakeKind
from bot.terraform.config.files import Site, is_override_name
from bot.terraform.eval.root import Root


def stops_the_wrapper(change: Change) -> bool:
    return bool(deleted_files(change) or _new_mistakes(change))


def deleted_files(change: Change) -> dict[str, Site]:
    """Each such file, with the line that needs it. One that neither commit has may come from the pipeline."""
    lacking, before = change.head.description.lacking, change.base.environment.workdir.tree
    return {before.real_path(path): each.site for each in lacking for path in each.paths if before.entry(path)}


def needed_files(change: Change, rule: Rule) -> Iterator[Finding]:
    for path, site in deleted_files(change).items():
        # A unit that a stack no longer generates has no file in the change.
        finding = failure(
            change,
            rule,
            f"needs {path}",
            Place(path, 1, "base") if path in change.changed else blame(change, in_head([site])),
            consequence=f"{change.head.description.wrapper} will fail in {ROOTS}.",
            evidence=f"This deletes {code(path)}, which {code(site.path)} still needs.",
            cure="Keep the file, or change what refers to it.",
        )
        yield as_guess(finding, proviso) if (proviso := unless_made(change.trees.new, path)) else finding


@cached_on_owner
def _new_mistakes(change: Change) -> list[Mistake]:
    # A hook or the pipeline may bring a backend block, unless the base shows where it came from.
    needs_block = bool(change.base.description.backend_file or _backend_block(change.base))

    def of(root: Root) -> list[Mistake]:
        return [*root.description.mistakes, *_of_backend(root, needs_block)]

    found = {each.key: each for each in reversed(of(change.head))}
    old = {each.key for each in of(change.base)} if found else ()
    return [each for key, each in reversed(found.items()) if key not in old]


def _backend_block(root: Root) -> Declaration | None:
    return root.top.module.backend if root.top.module else None


def _of_backend(root: Root, needs_block: bool) -> Iterator[Mistake]:
    """The wrapper either writes the backend block, or fills in one that the module has."""
    described, module = root.description, root.top.module
    name, site = described.backend_file, described.backend_site
    if (
        not (described.backend and site and module and root.top.is_complete)
        or name is None
        or described.generates_unknown
    ):
        return
    kind, block = described.backend[0], module.backend
    if needs_block and not name and kind != UNKNOWN_BACKEND and not (block and block.block.labels == (kind,)):
        text = "{0} configures the backend {1}, and the module has no such `backend` block."
        cure = "Give `remote_state` a `generate`, or give the module an empty block."
        yield Mistake(MistakeKind.SETTING, "no backend", site, text, cure, (kind,))
    elif name and block and block.file.name != name and not (block.file.is_override or is_override_name(name)):
        text, cure = "{0} generates a backend in {1}, and {2} declares another.", "Delete one of the two."
        yield Mistake(MistakeKind.SETTING, "two backends", site, text, cure, (name, block.site.header), block.site.path)


def wrapper_mistakes(change: Change, rule: Rule, kind: MistakeKind) -> Iterator[Finding]:
    for each in _new_mistakes(change):
        if each.kind is kind:
            parts = each.site, *each.parts
            cause = [whole_file(each.cause)] if each.cause else []
            # A name that goes leaves a deleted line, and what is in the way a new one.
            suspects = in_base(cause) if kind is MistakeKind.REFERENCE else in_head(cause)
            backend = _backend_block(change.base)
            gone = [backend.site] if backend and kind is MistakeKind.SETTING else []
            yield failure(
                change,
                rule,
                each.key,
                blame(change, in_head([each.site]), suspects, in_base(gone)),
                consequence=f"{change.head.description.wrapper} will fail in {ROOTS}.",
                evidence=sentence(each.text, parts),
                cure=sentence(each.cure, parts),
            )
