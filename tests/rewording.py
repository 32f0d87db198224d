"""Run as a program, it reviews some cases with every sentence of foreshock scrambled, and prints what was decided."""

import ast
import json
import re
import sys
from importlib.machinery import SourceFileLoader
from pathlib import Path
from tempfile import TemporaryDirectory

_ENGLISH = re.compile(r"(?<![\w.-])(the|an?|is|are|not|no|of|that|it|its|has|will|may|and|be|does)\b", re.IGNORECASE)
# What a template or a code span holds is no prose.
_WORD = re.compile(r"\{\w*\}|`[^`]*`|\0\w+|([A-Za-z]+)")


def _is_prose(text):
    """A heading without a full stop is Terraform's summary of an error, or the name of a rule, and so is a code."""
    is_heading = text[:1].isupper() and not re.search(r"[.:,?]", text)
    is_pattern = re.search(r"\\[wdsb]|\(\?", text)
    return len(text.split()) > 2 and _ENGLISH.search(text) and not is_heading and not is_pattern


class _Scrambler(ast.NodeTransformer):
    """Each place gets other words, so a comparison with the text of another place fails."""

    def _scramble(self, node):
        node.value = _WORD.sub(lambda word: f"w{node.lineno}{word[1][::-1]}" if word[1] else word[0], node.value)

    def visit_Constant(self, node):
        if isinstance(node.value, str) and _is_prose(node.value):
            self._scramble(node)
        return node

    def visit_JoinedStr(self, node):
        texts = [part for part in node.values if isinstance(part, ast.Constant)]
        if _is_prose("X".join(part.value for part in texts)):
            for part in texts:
                self._scramble(part)
        return node

    def visit_Call(self, node):
        if getattr(node.func, "attr", "") == "split":
            return node  # A list of names.
        subject = node.args.pop(2) if getattr(node.func, "id", "") in ("draft", "failure") else None
        self.generic_visit(node)
        node.args[2:2] = [subject] if subject else []
        return node


def _actions(root):
    return root.path, root.destroyed, root.undecided, root.replaced, root.maybe_replaced, root.created, root.moved


def decided(cases, cache):
    """For each case, all but the words; and then the words."""
    from tests.oracle import subject

    decisions, words = {}, []
    for case in cases:
        report = subject.report(case, case.head_tree, cache / case.name)
        words += [finding.message for finding in report.findings]
        decisions[case.name] = [
            repr(
                (
                    report.fails,
                    [_actions(root) for root in report.roots],
                    [(gap.path, gap.kind) for gap in report.unchecked],
                )
            ),
            *(repr((f.id, f.severity, f.is_sure, f.place, f.addresses, f.moves, f.edits)) for f in report.findings),
        ]
    return decisions, words


def _main():
    get_code, package = SourceFileLoader.get_code, Path(__file__).parents[1] / "bot"

    def scrambled(loader, name):
        path = Path(loader.path)
        # The written lists about providers, and the language's own names, are data.
        if not path.is_relative_to(package) or path.parent.name == "providers":
            return get_code(loader, name)
        return compile(_Scrambler().visit(ast.parse(path.read_bytes())), path, "exec")

    SourceFileLoader.get_code = scrambled
    from tests.test_cases import CASES

    with TemporaryDirectory() as cache:
        json.dump(decided([case for case in CASES if case.name in sys.argv[1:]], Path(cache)), sys.stdout)


if __name__ == "__main__":
    _main()
