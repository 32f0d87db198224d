"""The files that `generate` writes."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence

from msgspec import Struct, field

from bot.hcl import syntax
from bot.hcl.evaluation.substitution import Assumption, terms_in
from bot.hcl.functions import OutOfReach
from bot.hcl.values import Unknown, Value, fingerprint
from bot.patterns import deferred
from bot.stacks.terragrunt.config import Config, Section, by_label, setting
from bot.stacks.terragrunt.placeholders import json_with_placeholders, with_placeholders
from bot.stacks.terragrunt.session import Session
from bot.terraform.config.description import Generated, Mistake, MistakeKind, Opaque, SetupError
from bot.terraform.config.files import CHECKOUT, Site, is_config_name, join, parent_of

_VARIABLE_FILE = deferred(r"(terraform|.*\.auto)\.tfvars(\.json)?")
_DECLARES_OBJECTS = deferred(r'^\s*(resource|module|moved|removed)\s+["{]', re.MULTILINE)
_HEREDOC = deferred(rb"[^=]*=\s*<<")
_IF_EXISTS = ("error", "skip", "overwrite", "overwrite_terragrunt")
# The first line of a file that Terragrunt has written ends so.
_SIGNATURE = b"Sig: nIlQXj57tbuaRZEa"


class Generation(Struct):
    files: dict[str, Generated] = field(default_factory=dict)
    kept_if_present: set[str] = field(default_factory=set)
    unknown_config: bool = False
    # The contents of variable files that cannot be computed.
    unknown_variables: list[Value] = field(default_factory=list)


def generate(config: Config, existing_in: Sequence[str]) -> Generation:
    """`existing_in` are the repository's directories whose files are in the working directory."""
    result = Generation()
    for label, (section, settings) in _requests(config, result).items():
        if setting(settings, "disable") in (True, "true"):
            name = setting(settings, "path")
            if setting(settings, "if_disabled") == "remove" and isinstance(name, str) and is_config_name(name):
                result.files.setdefault(name, Generated(name, b"{}" if name.endswith(".json") else b"", section.site))
        else:
            check_target(config, section, settings, existing_in)
            _write(result, section, label, settings, existing_in)
    return result


def check_target(unit: Config, section: Section, settings: Value, existing_in: Sequence[str]) -> None:
    """Notes it if Terragrunt will refuse to write the file."""
    session = section.config.session
    name, choice = setting(settings, "path"), setting(settings, "if_exists")
    if not isinstance(name, str) or not isinstance(choice, str) or isinstance(setting(settings, "disable"), Unknown):
        return
    if choice not in _IF_EXISTS:
        text = "{0} gives {1} an `if_exists` that Terragrunt does not know."
        cure = "Write `overwrite_terragrunt`, `overwrite`, `skip` or `error`."
        session.mistakes.append(Mistake(MistakeKind.SETTING, "if_exists", section.site, text, cure, (name,)))
    elif choice in ("error", "overwrite_terragrunt") and not name.startswith(("/", ".")) and _copies_all(unit):
        # The unit's own file is copied over the module's.
        path = next((path for folder in existing_in if session.kind(path := join(folder, name))), None)
        if path and (choice == "error" or not _may_be_signed(session, path)):
            text = "{0} generates {1}, and its `if_exists` does not let it overwrite {2}."
            cure = 'Rename one of the two, or set `if_exists = "overwrite"` if {2} is to be ignored.'
            path = session.tree.real_path(path)
            session.mistakes.append(
                Mistake(MistakeKind.SETTING, "exists", section.site, text, cure, (name, path), path)
            )


def _copies_all(unit: Config) -> bool:
    blocks = (node for _, node in unit.sections("terraform") if isinstance(node, syntax.Block))
    return not any("exclude_from_copy" in block.body.attributes for block in blocks)


def _may_be_signed(session: Session, path: str) -> bool:
    try:
        return (session.read(path) or b"").partition(b"\n")[0].strip().endswith(_SIGNATURE)
    except OutOfReach:
        return True


def _requests(config: Config, result: Generation) -> dict[str, tuple[Section, Value]]:
    requests: dict[str, tuple[Section, Value]] = {}
    for section in config.sections("generate"):
        labelled = by_label(section)
        if isinstance(labelled, Mapping):
            requests |= {label: (section, settings) for label, settings in labelled.items()}
        elif isinstance(labelled, Unknown):
            _give_up(result, section, "generate", labelled)
    return requests


def _write(result: Generation, section: Section, label: str, settings: Value, existing_in: Sequence[str]) -> None:
    session = section.config.session
    path, contents = setting(settings, "path"), setting(settings, "contents")
    name = posixpath.normpath(path) if isinstance(path, str) else None
    if name and parent_of(name) in (join(CHECKOUT, directory) for directory in existing_in):
        name = posixpath.basename(name)
    is_variables = bool(name and _VARIABLE_FILE.fullmatch(name))
    if name and not is_variables and not is_config_name(posixpath.basename(name)):
        return
    keeps = setting(settings, "if_exists") == "skip"
    if name and keeps and any(session.kind(join(directory, name)) for directory in existing_in):
        return

    contents = _chosen(session, contents)
    text = contents if isinstance(contents, str) else None
    if isinstance(contents, Unknown) and name and not is_variables:
        text = json_with_placeholders(contents) if name.endswith(".json") else with_placeholders(contents)
    disable = setting(settings, "disable")
    if name and text is not None and not isinstance(disable, Unknown):
        result.files[name] = Generated(name, text.encode(errors="replace"), _origin(section, label))
        if keeps:
            result.kept_if_present.add(name)
    elif is_variables:
        result.unknown_variables.append((contents, disable))
    else:
        _give_up(result, section, f'generate "{label}"', (path, contents, disable))
        if any(_DECLARES_OBJECTS.search(part) for part in _known_parts(contents)):
            reason = f'generate "{label}" declares resources or modules, and what it writes cannot be computed'
            session.errors.append(SetupError(section.site, reason))


def _chosen(session: Session, contents: Value) -> Value:
    """Where the environment chooses between whole texts, notes its tests, or takes them all to fail."""
    if not isinstance(contents, Unknown) or contents.op != "conditional":
        return contents
    for term in [*terms_in(contents)]:
        match term:
            case Unknown(op="==", args=(Unknown(op="get_env", args=(str(name), *_)), str(value))):
                if name in session.environment:
                    contents = Assumption(term, False)(contents)
                else:
                    session.tested.setdefault(name, {})[value] = None
    return contents


def _give_up(result: Generation, section: Section, title: str, request: Value) -> None:
    result.unknown_config = True
    reason = f"what {title} writes cannot be computed"
    section.config.session.opaque.add(Opaque(section.site.path, reason, fingerprint(request).hex()))


def _known_parts(contents: Value) -> Iterator[str]:
    pending, seen = [contents], set()
    while pending:
        part = pending.pop()
        if isinstance(part, str):
            yield part
        elif isinstance(part, Unknown) and part.op in ("template", "conditional") and part not in seen:
            seen.add(part)
            pending += part.args


def _origin(section: Section, label: str) -> Site:
    """Where the text stands, which for the attribute is mostly a block of a file that was read."""
    if isinstance(section.node, syntax.Attribute):
        read = reversed(section.config.library.generate_blocks)
        section = next((found for found in read if getattr(found.node, "labels", ()) == (label,)), section)
    config, node = section
    if isinstance(node, syntax.Attribute) or not (attribute := node.body.attributes.get("contents")):
        return section.site
    match attribute.expression:
        case syntax.GetAttr(syntax.Variable("local"), name) if name in config.local_attributes:
            attribute = config.local_attributes[name]
    match attribute.expression:
        case syntax.Call("file" | "templatefile", (path, *_)) if site := config.file_named(path):
            return site
    site = config.site(attribute)
    if _HEREDOC.match(config.data.split(b"\n", site.line)[site.line - 1]):
        return Site(site.path, site.line + 1, max(site.line + 1, site.end_line - 1))
    return site
