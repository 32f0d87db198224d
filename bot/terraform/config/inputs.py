"""The values that a root's variables are given from outside its configuration."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple

from msgspec import Struct, field

from bot.encryption import hides_values
from bot.hcl.evaluation import constant
from bot.hcl.messages import Message
from bot.hcl.syntax import Attribute, HclSyntaxError
from bot.hcl.values import SCALAR_TYPES, Unknown, Value
from bot.hcl.values.terms import map_leaves, template
from bot.limits import LimitExceeded
from bot.patterns import deferred
from bot.sources.trees.tree import Tree, Unavailable
from bot.terraform.config.declarations import Problem, syntax_problem
from bot.terraform.config.files import File, Site, file_at, join
from bot.terraform.config.module import Unparsed, Unread

TFVARS_SUFFIXES = (".tfvars", ".tfvars.json")
_DEFAULT_NAMES = ("terraform.tfvars", "terraform.tfvars.json")
_AUTOMATIC_SUFFIXES = (".auto.tfvars", ".auto.tfvars.json")
_WITHOUT_TEXT = SCALAR_TYPES - {str}
# A pipeline's step replaces these in the files before Terraform reads them.
_TOKENS = r"#\{[\w. -]{1,100}\}#|^__[A-Z][A-Z0-9_]{0,100}__$"
# A file in which this is a whole value is a form for its user to fill in. In any other it may be markup.
_BLANK = r"<\w[\w. -]{0,100}>"
_BLANK_VALUE = deferred(rf'(?m)^[^#\n]*"{_BLANK}"'.encode())
_TOKEN, _TOKEN_OR_BLANK = deferred(f"({_TOKENS})"), deferred(f"({_TOKENS}|{_BLANK})")


class Input(Struct, frozen=True):
    """The symbol of a value that only the pipeline or the caller knows."""

    name: str


class InputValue(NamedTuple):
    """The value given for one variable, and where it is written."""

    value: Callable[[], Value]
    site: Site | None


class Inputs(Struct):
    """The values that variable files and tools give a root's variables."""

    given: dict[str, InputValue] = field(default_factory=dict)
    # Set if something that cannot be read may give any variable that is not in `given`.
    hidden: Value = None
    problems: list[Problem] = field(default_factory=list)
    unread: list[Unread] = field(default_factory=list)
    # The paths of the variable files, whether or not they could be read; and of those that do not exist.
    paths: set[str] = field(default_factory=set)
    missing: set[str] = field(default_factory=set)
    set_aside: frozenset[str] = frozenset()

    def add_files(self, tree: Tree, paths: Iterable[str], *, local: bool = True, required: bool = False) -> None:
        """Adds variable files, which must come lowest precedence first."""
        for path in paths:
            if tree.real_path(path) in self.set_aside:
                continue
            if file := file_at(tree, path, local):
                self.paths |= {path, file.path}
                self.add(file)
            elif required:
                self.missing.add(path)
                self._hide(File(path, path, path, local, bytes), "it is not in the repository")

    def add(self, file: File) -> None:
        try:
            if hides_values(data := file.read()):
                self._hide(file, "it is encrypted")
                return
            attributes = file.body().attributes
        except HclSyntaxError as error:
            self.problems.append(syntax_problem(file, error))
            self._hide(file, f"it does not parse ({error})", Unparsed)
        except (Unavailable, LimitExceeded) as error:
            self._hide(file, str(error))
        else:
            for again in file.body().duplicates:
                message = Message("{} sets {} twice.", file.name, again.name)
                self.problems.append(Problem("redefined", file.site_of(again), message, "Keep one."))
            for block in file.body().blocks[:1]:
                message = Message("{} holds a block, and a variable file only gives values.", file.name)
                cure = "Declare variables in a `.tf` file." if block.type == "variable" else "Put `=` after its name."
                self.problems.append(Problem("block", file.site(block.line), message, cure))
            is_form = b'"<' in data and _BLANK_VALUE.search(data)
            written = partial(_written, _TOKEN_OR_BLANK if is_form else _TOKEN)
            self.given |= {name: InputValue(partial(written, at), file.site_of(at)) for name, at in attributes.items()}

    def _hide(self, file: File, reason: str, kind: type[Unread] = Unread) -> None:
        self.unread.append(kind(file, f"{reason}, so the values in it are unknown"))
        self.hidden = Unknown("unread", (file.id, self.hidden))
        self.given = {
            name: given._replace(value=partial(_unless, file.id, given)) for name, given in self.given.items()
        }


def automatic_files(tree: Tree, root: str) -> list[str]:
    """The variable files that Terraform loads by itself, lowest precedence first."""
    automatic = sorted(name for name in tree.entries(root) if name.endswith(_AUTOMATIC_SUFFIXES))
    return [join(root, name) for name in (*_DEFAULT_NAMES, *automatic)]


def is_automatic_name(name: str) -> bool:
    return name in _DEFAULT_NAMES or name.endswith(_AUTOMATIC_SUFFIXES)


def _unless(unread_blob: str, earlier: InputValue) -> Value:
    return Unknown("unread", (unread_blob, earlier.value()))


def _written(token: re.Pattern[str], attribute: Attribute) -> Value:
    return with_tokens_unknown(constant(attribute.expression), token)


def with_tokens_unknown(value: Value, token: re.Pattern[str] = _TOKEN) -> Value:
    return map_leaves(value, partial(_with_token_unknown, token), _WITHOUT_TEXT)


def _with_token_unknown(token: re.Pattern[str], value: Value) -> Value:
    if not isinstance(value, str) or len(parts := token.split(value)) < 2:
        return value
    filled = [Unknown.of(Input(part)) if at % 2 else part for at, part in enumerate(parts) if part]
    return template(filled) if filled[1:] else filled[0]
