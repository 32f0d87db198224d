"""Markdown in which a repository's text stays text.

Backslashes would not be enough: both forges find mentions, references, addresses and emoji after rendering, everywhere
but in code. So each word that is not plainly a word goes into a code span.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from bot.findings import Link, code

MAX_PROSE_CHARACTERS = 4000
MAX_DIAGRAM_LINKS = 12
MAX_DIAGRAM_LABEL = 80

_CODE_SPAN = re.compile(r"(?<!`)(`+)(?!`)(.+?)(?<!`)\1(?!`)")
_LETTERS = r"[A-Za-z0-9\x80-\U0010ffff]+"
# A hyphen before a digit makes a reference to an issue (GH-1, or a tracker's KEY-1).
_WORD = rf"{_LETTERS}(?:(?:['-](?!\d)|(?<=\d)[.,](?=\d)){_LETTERS})*"
_PLAIN = re.compile(rf"[(\"']*(?:{_WORD})?[)\"'.,:;?]*|\(?[0-9]+%[).,]*")
_SENTENCE_END = re.compile(r"[.?](?= |\Z)")
_LIST_NUMBER = re.compile(r"^(\d+)([.)])")


def inline(text: str) -> str:
    """One line of prose or of raw text. Code spans that it already has are kept."""
    if len(text) > MAX_PROSE_CHARACTERS:
        text = f"{text[:MAX_PROSE_CHARACTERS]}…"
    line = ""
    for piece in _pieces(" ".join(text.splitlines())):
        # Touching spans would run their backticks together.
        line += f" {piece}" if line.endswith("`") and piece.startswith("`") else piece
    return _LIST_NUMBER.sub(r"\1\\\2", line.strip())


def _pieces(text: str) -> Iterator[str]:
    position = 0
    for span in _CODE_SPAN.finditer(text):
        yield from _words(text[position : span.start()])
        inner = span[2]
        yield code(inner[1:-1] if inner.startswith(" `") or inner.endswith("` ") else inner)
        position = span.end()
    yield from _words(text[position:])


def _words(text: str) -> Iterator[str]:
    for word in re.findall(r"\s+|\S+", text):
        if word.isspace():
            yield " "
        elif word.isprintable() and _PLAIN.fullmatch(word):
            yield word
        else:
            core = word.lstrip("(\"'").rstrip(")\"'.,:;?") or word
            before, _, after = word.partition(core)
            yield f"{before}{code(core)}{after}"


def prose(text: str) -> str:
    """Paragraphs, and the list items among them."""
    blocks: list[str] = []
    for line in filter(str.strip, text.split("\n")):
        if not line.startswith("- "):
            blocks.append(inline(line))
        elif blocks and blocks[-1].startswith("- "):
            blocks[-1] += f"\n- {inline(line[2:])}"
        else:
            blocks.append(f"- {inline(line[2:])}")
    return "\n\n".join(blocks)


def first_sentence(text: str) -> tuple[str, str]:
    """It and the rest. A sentence that leads into a list stays with its list."""
    line = text.partition("\n")[0]
    end = _SENTENCE_END.search(_CODE_SPAN.sub(lambda span: "x" * len(span[0]), line))
    return (text[: end.end()], text[end.end() :].lstrip(" ")) if end and not line.startswith("- ") else ("", text)


def fenced(lines: Sequence[str], language: str) -> str:
    """A block to copy. Rendering takes the indent off again; it keeps GitLab from reading a line as a quick action."""
    shown = ["".join(c if c.isprintable() or c == "\t" else repr(c)[1:-1] for c in line) for line in lines]
    fence = "`" * max([3, *(len(run) + 1 for line in shown for run in re.findall("`+", line))])
    return "\n".join(f" {line}" for line in (f"{fence}{language}", *shown, fence))


def suggestion(lines: Sequence[str], tag: str) -> str | None:
    """None unless the lines can stand unchanged, and harmless, in a plain fence."""
    if any("```" in line or re.match(r"/\w", line) or not line.replace("\t", " ").isprintable() for line in lines):
        return None
    return "\n".join([f"```{tag}", *lines, "```"])


def folded(title: str, body: str) -> str:
    """`title` is ours, never a repository's."""
    return f"<details><summary>{title}</summary>\n\n{body}\n\n</details>"


def diagram(links: Sequence[Link]) -> str:
    shown = links[:MAX_DIAGRAM_LINKS]
    names = dict.fromkeys(name for link in shown for name in (link.source, link.target))
    nodes = {name: f"n{index}" for index, name in enumerate(names)}
    lines = ["flowchart LR", *(f"  {node}[{_label(name)}]" for name, node in nodes.items())]
    for link in shown:
        arrow = f"-->|{_label(link.label)}|" if link.label else "-->"
        lines.append(f"  {nodes[link.source]} {arrow} {nodes[link.target]}")
    return "\n".join(["```mermaid", *lines, "```"])


def _label(raw: str) -> str:
    text = raw if len(raw) <= MAX_DIAGRAM_LABEL else f"…{raw[-MAX_DIAGRAM_LABEL:]}"
    text = "".join(char if char.isprintable() else " " for char in text).strip() or "?"
    return '"' + re.sub(r"[^A-Za-z0-9 ,./=-]", lambda found: f"#{ord(found[0])};", text) + '"'
