"""The Terraform commands in shell text. What only the shell knows becomes a blank."""

from __future__ import annotations

import posixpath
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence

from msgspec import Struct

from bot.patterns import deferred
from bot.stacks.blanks import BLANK, blank, filled, has_blank
from bot.stacks.flags import flag_values
from bot.stacks.scripts.commands import Command, Option
from bot.stacks.scripts.names import MAKE_SUFFIXES
from bot.terraform.config.files import Site

_LONGEST_LINE = 4096
_MOST_NESTED = 4
# As the shell, make, just, and the templates of GitHub, Azure and CircleCI write them. The innermost matches first.
_EXPANSION = deferred(
    r"\$?\{\{\s*(?:env\.|variables\.)?([^{}]*)\}\}|<<\s*([\w.-]+)\s*>>|\$+\{([^{}]*)\}|\$+\(([^()]*)\)|`([^`]*)`"
    r"|\$+(?:env:)?(\w+|[@*<])"
)
_EVAL = deferred(r"\$\(eval\s+(.*)\)\s*$")
_ASSIGNMENT = deferred(r"(?<![\w.-])(\w+)(?:=|\s*[:?+]=\s*|\s+=\s*)")
_SETTING = deferred(r"(?:export\s+|readonly\s+)?(\w+)\s*:?=\s*(\"[^\"]*\"|'[^']*'|[^\s\"';]*)\s*(?:#.*)?")
_SETTING_OF_OPTIONS = deferred(r"(?:export\s+)?(\w+)\s*:?=\s*(-.*)")
_HEADER = deferred(r"(?:function\s+[\w-]+|[\w-]+\s*\(\)|\s*[\w|*\"-]+\)\s*$|[^\s=#][^=]*:(?!=))")
_OF_INTEREST = deferred(r"\b(?:cd|pushd|popd|init|plan|apply|workspace)\b|-var|-backend-config|\.tfvars")
_WRITTEN_FILE = deferred(r"(?:>|\btee\s+(?:-a\s+)?)\s*[\"']?([^\s\"'>]*\.tfvars)(?![\w.])")
_TOOLS = frozenset({"terraform", "tofu", "terraform.exe", "tofu.exe"})
# Their options say nothing of how the root is applied.
_OTHER_COMMANDS = frozenset(
    {"destroy", "-destroy", "import", "console", "validate", "test", "refresh", "echo", "printf"}
    | {"tflint", "checkov", "tfsec", "trivy", "infracost", "packer", "terragrunt"}
)


class Shell(Struct):
    """One shell, which keeps its directory from line to line."""

    block: int | str
    # The variables that are set, with blanks for what is not known of them.
    variables: Mapping[str, Option]
    directory: str = ""
    _previous: str = ""

    def commands(self, line: str, site: Site) -> Iterator[Command]:
        if not _OF_INTEREST.search(line) or _SETTING_OF_OPTIONS.fullmatch(line.strip()):
            return
        outer, line = self.directory, self.expanded(line)
        if written := _WRITTEN_FILE.search(line):
            directory = within(outer, posixpath.dirname(written[1])) if "/" in written[1] else outer
            names = (Option(name, blank(name), site) for name in self.variables if not name.isupper())
            yield Command("write", site, self.block, directory, flags=tuple(names))
        for words in _statements(line):
            if words[0] in ("cd", "pushd", "popd"):
                target = words[1] if words[1:] else "-"
                moved = self._previous if target == "-" else within(self.directory, target)
                self.directory, self._previous = moved, self.directory
            elif command := self.command(words, site):
                yield command
        if line.lstrip().startswith("("):
            self.directory = outer

    def expanded(self, text: str) -> str:
        text = with_blanks(text)
        values = {name: option.text for name, option in self.variables.items()}
        for _ in range(_MOST_NESTED):
            text = filled(text, values)[:_LONGEST_LINE]
        return text

    def command(self, words: Sequence[str], site: Site) -> Command | None:
        if not _OTHER_COMMANDS.isdisjoint(words):
            return None
        variables = {name: each._replace(text=self.expanded(each.text)) for name, each in self._for_terraform()}
        variables |= {name: Option(name, text, site) for name, text in _pairs(words) if name.startswith("TF_")}
        is_tool = any(posixpath.basename(word) in _TOOLS for word in words)
        verb = next((word for word in words if word in ("init", "workspace", "plan", "apply")), "")
        implied = (variables[name].text for name in ("TF_CLI_ARGS", f"TF_CLI_ARGS_{verb}") if name in variables)
        words = [*(word for text in implied for each in _statements(text) for word in each), *words]
        directory = within(self.directory, next(flag_values(words, "chdir"), ""))
        backend = tuple(_backend_option(text, site) for text in flag_values(words, "backend-config"))
        var_files = tuple(flag_values(words, "var-file"))
        flags = tuple(Option(name, text, site) for name, text in _pairs([*flag_values(words, "var")]))
        if verb == "workspace":
            match [word for word in words[words.index(verb) + 1 :] if not word.startswith("-")]:
                case ["select" | "new", name, *_]:
                    return Command("workspace", site, self.block, directory, workspace=name)
            return None
        if backend and not var_files:
            return Command("init", site, self.block, directory, backend=backend)
        # A saved plan is applied with no options, and so tells nothing.
        is_saved = verb == "apply" and any(not word.startswith("-") for word in words[words.index(verb) + 1 :])
        if not (var_files or flags or (is_tool and verb in ("plan", "apply") and not is_saved)):
            return None
        environment = (
            each._replace(name=name.removeprefix("TF_VAR_"))
            for name, each in variables.items()
            if name.startswith("TF_VAR_")
        )
        workspace = variables.get("TF_WORKSPACE")
        return Command(
            "apply" if verb == "apply" else "plan",
            site,
            self.block,
            directory,
            var_files,
            flags,
            tuple(environment),
            backend,
            workspace.text if workspace else None,
            is_tool and not any(map(BLANK.fullmatch, words)),
        )

    def _for_terraform(self) -> Iterator[tuple[str, Option]]:
        return ((name, option) for name, option in self.variables.items() if name.startswith("TF_"))


def commands_of_script(text: str, start: Site) -> Iterator[Command]:
    lines = list(lines_of(text, start))
    shell = Shell(0, variables_of(lines))
    for line, site in lines:
        is_header = bool(_HEADER.match(line))
        # Make starts a shell for each line. A function may be called from anywhere.
        if is_header or start.path.endswith(MAKE_SUFFIXES):
            shell = Shell(site.line if is_header else shell.block, shell.variables)
        yield from shell.commands(line, site)


def lines_of(text: str, start: Site) -> Iterator[tuple[str, Site]]:
    """Each line with those that continue it, but for comments."""
    number = start.line
    for line in re.split(r"(?<!\\)\n", text):
        last = number + line.count("\n")
        if not line.lstrip().startswith("#") and len(line) <= _LONGEST_LINE:
            yield _EVAL.sub(r"\1", line.replace("\\\n", " ")), Site(start.path, number, last)
        number = last + 1


def variables_of(lines: Sequence[tuple[str, Site]]) -> dict[str, Option]:
    """A value counts only if the text sets it once, and outside any branch, which indenting shows."""
    found: dict[str, Option] = {}
    for line, site in lines:
        text = with_blanks(line).rstrip()
        setting = _SETTING_OF_OPTIONS.fullmatch(text) or _SETTING.fullmatch(text)
        # What stands before a command is for that command alone.
        is_prefix = not setting and not _TOOLS.isdisjoint(text.split())
        for name in [setting[1]] if setting else [] if is_prefix else _ASSIGNMENT.findall(text):
            # An empty value holds the place of one that is read later.
            value = _unquoted(setting[2]) if setting and name not in found else ""
            found[name] = Option(name, value or blank(name), site)
    return found


def with_blanks(text: str) -> str:
    for _ in range(_MOST_NESTED):
        text = _EXPANSION.sub(lambda match: blank(match[match.lastindex or 0]), text)
    return text


def within(directory: str, path: str) -> str:
    """A path that starts with a blank is taken to be absolute."""
    return path if not directory or has_blank(path[:1]) else posixpath.join(directory, path).rstrip("/")


def _unquoted(text: str) -> str:
    return text[1:-1] if text[:1] in ("'", '"') else text


def _statements(line: str) -> Iterator[list[str]]:
    lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    try:
        words = list(lexer)
    except ValueError:
        return
    statement: list[str] = []
    for word in (*words, ";"):
        if word.strip("();<>|&") or not word:
            statement.append(word if statement else word.removeprefix("@"))
        elif statement:
            yield statement
            statement = []


def _pairs(words: Sequence[str]) -> Iterator[tuple[str, str]]:
    parts = (word.partition("=") for word in words)
    return ((name, text) for name, equals, text in parts if equals)


def _backend_option(text: str, site: Site) -> Option:
    name, equals, value = text.partition("=")
    return Option(name, value, site) if equals else Option("", text, site)
