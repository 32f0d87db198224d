"""The tags or labels that a provider's settings add to each of its resources."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from bot.diff.reach import AffectedDeclarations
from bot.hcl.functions import STANDARD
from bot.hcl.values import Unknown, Value, terms
from bot.providers.edits import REPEATED
from bot.terraform.eval.bindings import Binding
from bot.terraform.eval.graph import Vertex
from bot.terraform.eval.root import Root

# By provider type: its setting, a resource's own argument, and the attribute that holds both.
_NAMES = {"aws": ("default_tags", "tags", "tags_all"), "google": ("default_labels", "labels", "terraform_labels")}

ALL_TAGS = frozenset(whole for *_, whole in _NAMES.values())
# This data source repeats them.
DEFAULT_TAGS_SOURCE = "data.aws_default_tags"


def names_for(binding: Binding) -> tuple[str, str, str] | None:
    return _NAMES.get(binding.config.provider.type.removesuffix("-beta"))


def default_tags(root: Root, binding: Binding) -> Value:
    if not (names := names_for(binding)) or not binding.block or names[0] not in binding.block.settings:
        return None
    match tags := root.settings(binding).get(names[0]):
        case (Mapping() as block,):
            return Unknown("blocks", (tags,)) if REPEATED in block else block.get("tags")
    return tags


def all_tags(defaults: Value, own: Value) -> Value:
    return terms.or_failure(STANDARD["merge"], defaults or {}, own or {})


def with_edited_provider(base: Root, head: Root, reach: AffectedDeclarations) -> Iterator[Vertex]:
    """The resources, and readers of tags, whose provider block has default tags at either commit, and may differ."""
    edited = set()
    for root in (base, head):
        for node, module in root.loaded:
            for binding in (root.binding(node, local) for local in module.providers):
                if not reach.keeps_settings(binding) and default_tags(root, binding):
                    edited.add(binding.config)
    for node, module in head.loaded if edited else ():
        old = base.nodes.get(node.path)
        readers = (each for each in module.resources.values() if each.name.kind == DEFAULT_TAGS_SOURCE)
        for block in (*module.managed, *readers):
            # The block that it used may be gone, and its name now lead to one that is not edited.
            before = [base.binding(old, block.provider)] if old and old.module else []
            if any(binding.config in edited for binding in (head.binding(node, block.provider), *before)):
                yield Vertex(node, block.name)
