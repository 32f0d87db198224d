"""The second front end, on python-hcl2's Lark tree. It is slow to import and to run, and it explains errors."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import NoReturn, TypeAlias, TypeVar

from hcl2.parser import parser
from lark import Token, Tree, UnexpectedInput, UnexpectedToken

from bot.hcl.syntax import (
    Attribute,
    Block,
    Body,
    Call,
    Conditional,
    Expression,
    For,
    HclSyntaxError,
    Literal,
    ObjectItem,
    ObjectOf,
    TupleOf,
    templates,
)
from bot.hcl.syntax.building import (
    MAX_NESTING,
    ExpressionReader,
    SplatMark,
    Step,
    Subscript,
    add_attribute,
    apply_steps,
    chain,
    name_or_keyword,
    number,
    too_deep,
    unary,
    within_nesting_limit,
)
from bot.hcl.syntax.scanner import Scanner, SpanKind
from bot.limits import LimitExceeded

_Node: TypeAlias = Tree[Token]
_T = TypeVar("_T")

_CONFLICT_MARKER = re.compile(r"^(?:<{7}|={7}|>{7})", re.MULTILINE)
_NOT_UTF8 = re.compile("[\udc80-\udcff]")
_NAME_PART = re.compile(r"(?<=\w) *:: *(?=\w)|[^\x00-\x7f]")
_SPACED_SPLAT = re.compile(r"\[[ \t\r]*\*[ \t\r]*\]|\.[ \t\r]+\*")
_STACKED_UNARY = re.compile(r"([=(\[,:?{+/%<>&|] *+-|!)((?: *+[-!])+)")
_NEGATIVE_KEY = re.compile(r"(?<=[^\s,{])\s(?=\s*+-)(?:(?<=\n)|(?=[^\S\n]*+\n))")
# python-hcl2 lets an operator join two lines, from the start of one or the end of the other.
_LOOSE_OPERATOR = re.compile(
    r"\n[ \t\r]*(?:[?:*/%+<>]|[=!]=|&&|\|\|)|(?:[?:/%+<>]|[=!<>]=|&&|\|\||[ \t][-*])(?=[ \t\r]*\n)"
)
_WORD = re.compile(r"\S")
_STEP_HOLDERS = ("index_expr_term", "get_attr_expr_term", "attr_splat_expr_term", "full_splat_expr_term")


def read(text: str, read_expression: ExpressionReader, first_line: int) -> Body:
    """Bytes that are not UTF-8 come as surrogates. Expressions are built at once, so that their errors are found."""
    scanner = Scanner(text, first_line)
    masked = _mask(scanner)
    if loose := _LOOSE_OPERATOR.search(masked):
        raise scanner.error("an expression continues on a new line only inside parentheses", loose.end())
    try:
        tree = parser().parse(_within_grammar(masked))
    except UnexpectedInput as error:
        at_end = isinstance(error, UnexpectedToken) and error.token.type == "$END"
        raise _explain(scanner, masked, len(text) if at_end else error.pos_in_stream or 0) from None
    return _Builder(text, masked, read_expression, first_line).body(_parts(tree)[0], 0)


def _mask(scanner: Scanner) -> str:
    """The text with every position kept, less what python-hcl2 misreads: strings, comments and unusual names."""
    text = scanner.text
    pieces, position = [], 0
    try:
        for kind, start, end in scanner.spans():
            if kind is SpanKind.STRING:
                filler = f'"{"x" * (end - start - 2)}"'
                if undecoded := _NOT_UTF8.search(text, start, end):
                    raise scanner.error("the file is not UTF-8 text", undecoded.start())
            else:
                filler = " " * (end - start)
            pieces += [text[position:start], filler]
            position = end
    except HclSyntaxError:
        _refuse_foreign_text(scanner, text)
        raise
    masked = "".join(pieces) + text[position:]
    _refuse_foreign_text(scanner, masked)
    masked = _SPACED_SPLAT.sub(lambda match: "".join(match[0].split()).ljust(len(match[0])), masked)
    return _NAME_PART.sub(_mask_name_part, masked)


def _within_grammar(masked: str) -> str:
    """The grammar takes one unary operator at most, and would read a negative key as a subtraction."""
    return _NEGATIVE_KEY.sub(",", _STACKED_UNARY.sub(lambda match: match[1] + " " * len(match[2]), masked))


def _mask_name_part(match: re.Match[str]) -> str:
    return "_" * len(match[0]) if "::" in match[0] or f"a{match[0]}".isidentifier() else match[0]


def _refuse_foreign_text(scanner: Scanner, code: str) -> None:
    if marker := _CONFLICT_MARKER.search(code):
        raise scanner.error("a merge conflict marker is left in the file", marker.start())
    if undecoded := _NOT_UTF8.search(code):
        raise scanner.error("the file is not UTF-8 text", undecoded.start())


def _explain(scanner: Scanner, masked: str, position: int) -> HclSyntaxError:
    while masked[position : position + 1] in (" ", "\t", "\r"):
        position += 1
    word = _WORD.match(scanner.text, position)
    if word is None or masked[position] == "\n":
        return scanner.error("the line ends before its attribute or block is complete", position)
    if masked[position] == '"':
        return scanner.error("a string is not expected here", position)
    if word[0] == "'":
        return scanner.error("strings take double quotes, not single ones", position)
    # A word may be a secret that lacks its quotes.
    what = repr(word[0]) if word[0] in "!#$%&()*+,-./:;<=>?@[]^{|}~" else "a word or a sign"
    return scanner.error(f"{what} is not expected here", position)


def _parts(node: _Node) -> list[_Node]:
    return [child for child in node.children if isinstance(child, Tree) and child.data != "new_line_or_comment"]


def _has_token(node: _Node, kind: str) -> bool:
    return any(isinstance(child, Token) and child.type == kind for child in node.children)


def _constant(value: _T) -> Callable[[], _T]:
    return lambda: value


def _refuse(reason: str) -> NoReturn:
    raise LimitExceeded(reason)


class _Builder:
    def __init__(self, text: str, masked: str, read_expression: ExpressionReader, first_line: int) -> None:
        self._source = text
        self._masked = masked
        self._read_expression = read_expression
        self._first_line = first_line
        self._line_starts = [match.end() for match in re.finditer("\n", text)]

    def body(self, node: _Node, depth: int) -> Body:
        if depth > MAX_NESTING:
            raise too_deep()
        body = Body()
        items = _parts(node)
        self._require_separators(items, "\n", "each attribute and block needs a line of its own")
        for item in items:
            first, *middle, last = _parts(item)
            name, line, end_line = self._text(first), self._line(item), self._line_at(self._end(item) - 1)
            if item.data == "attribute":
                add_attribute(body, Attribute(name, line, end_line, self._value(last)))
                continue
            self._require_block_layout(item, _parts(last))
            labels = tuple(templates.label(self._text(label), line, self._read_expression) for label in middle)
            body.blocks.append(Block(name, labels, line, end_line, _constant(self.body(last, depth + 1))))
        return body

    def _require_block_layout(self, block: _Node, items: list[_Node]) -> None:
        if any(isinstance(child, Tree) and child.data == "new_line_or_comment" for child in block.children):
            raise HclSyntaxError("a block's { belongs on the line of its name", self._line(block))
        if not items:
            return
        if not self._starts_line(items[0]):
            if items[0].data == "block":
                raise HclSyntaxError("a nested block needs a line of its own", self._line(block))
        elif "\n" not in self._masked[self._end(items[-1]) : block.meta.end_pos]:
            raise HclSyntaxError("a block's } needs a line of its own", self._line_at(block.meta.end_pos - 1))

    def _starts_line(self, node: _Node) -> bool:
        start = node.meta.start_pos
        return not self._masked[self._masked.rfind("\n", 0, start) + 1 : start].strip()

    def _require_separators(self, items: list[_Node], separators: str, reason: str) -> None:
        for before, after in pairwise(items):
            gap = self._masked[self._end(before) : after.meta.start_pos]
            if not any(separator in gap for separator in separators):
                raise HclSyntaxError(reason, self._line(after))

    def _end(self, node: _Node) -> int:
        """The grammar counts the line breaks after an operation as part of it."""
        end = node.meta.end_pos
        while self._masked[end - 1].isspace():
            end -= 1
        return end

    def _text(self, node: _Node) -> str:
        return self._source[node.meta.start_pos : node.meta.end_pos]

    def _line(self, node: _Node) -> int:
        return self._line_at(node.meta.start_pos)

    def _line_at(self, position: int) -> int:
        return self._first_line + bisect_right(self._line_starts, position)

    def _value(self, node: _Node) -> Callable[[], Expression]:
        try:
            return _constant(within_nesting_limit(partial(self._expression, node), len(self._text(node))))
        except LimitExceeded as error:
            # As in the other front end, only whoever needs this attribute meets the limit.
            return partial(_refuse, str(error))

    def _expression(self, node: _Node) -> Expression:
        while node.data == "expr_term":
            (node,) = _parts(node)
        parts = _parts(node)
        match node.data:
            case "identifier" | "literal_value":
                return name_or_keyword(self._text(node), self._line(node))
            case "int_lit" | "float_lit":
                return number(self._text(node), self._line(node))
            case "string":
                return templates.string(self._text(node), self._line(node), self._read_expression)
            case "tuple":
                return TupleOf(tuple([self._expression(part) for part in parts]))
            case "object":
                self._require_separators(parts, ",\n", "the items of an object need a comma or a new line between them")
                return ObjectOf(tuple([self._item(part) for part in parts]))
            case "conditional":
                return Conditional(*[self._expression(part) for part in parts])
            case "unary_op":
                return self._unary(node)
            case "binary_op":
                return self._chain(node)
            case "function_call":
                return self._call(parts)
            case "for_tuple_expr" | "for_object_expr":
                return self._for(node)
            case kind if kind in _STEP_HOLDERS:
                return self._traversal(node)
        raise HclSyntaxError("this is not an expression", self._line(node))

    def _item(self, node: _Node) -> ObjectItem:
        key_holder, value = _parts(node)
        (key,) = _parts(key_holder)
        is_name = re.fullmatch(r"[^\W\d][\w-]*", self._masked[key.meta.start_pos : key.meta.end_pos])
        return ObjectItem(
            Literal(self._text(key)) if is_name else self._expression(key), self._expression(value), self._line(node)
        )

    def _unary(self, node: _Node) -> Expression:
        (operand,) = _parts(node)
        result = self._expression(operand)
        for operator in reversed("".join(self._masked[node.meta.start_pos : operand.meta.start_pos].split())):
            result = unary(operator, result)
        return result

    def _chain(self, node: _Node) -> Expression:
        """Walks down the left side in a loop, as it is as deep as the chain is long."""
        rest = []
        while node.data == "binary_op":
            node, term = _parts(node)
            operator, operand = _parts(term)
            rest.append((str(operator.children[0]), self._expression(operand)))
        return chain(self._expression(node), rest[::-1])

    def _call(self, parts: list[_Node]) -> Call:
        name = self._text(parts[0]).replace(" ", "")
        if parts[-1].data != "arguments":
            return Call(name, (), False, self._line(parts[0]))
        values = tuple([self._expression(argument) for argument in _parts(parts[-1])])
        return Call(name, values, _has_token(parts[-1], "ELLIPSIS"), self._line(parts[0]))

    def _for(self, node: _Node) -> For:
        intro, *results = _parts(node)
        *names, collection = _parts(intro)
        condition = self._expression(_parts(results.pop())[0]) if results[-1].data == "for_cond" else None
        return For(
            self._text(names[0]) if len(names) == 2 else None,
            self._text(names[-1]),
            self._expression(collection),
            self._expression(results[0]) if len(results) == 2 else None,
            self._expression(results[-1]),
            condition,
            _has_token(node, "ELLIPSIS"),
        )

    def _traversal(self, node: _Node) -> Expression:
        step_nodes = []
        while node.data in _STEP_HOLDERS:
            node, step = _parts(node)
            step_nodes.append(step)
            if not _has_token(node, "LPAR"):
                (node,) = _parts(node)
        return apply_steps(self._expression(node), self._steps(step_nodes[::-1]))

    def _steps(self, nodes: list[_Node]) -> list[Step]:
        steps: list[Step] = []
        for node in nodes:
            if node.data == "get_attr":
                steps.append(self._text(_parts(node)[0]))
            elif node.data == "braces_index":
                steps.append(Subscript(self._expression(_parts(node)[0])))
            elif node.data == "short_index":
                steps.append(Subscript(number(str(node.children[-1]), self._line(node)), dotted=True))
            else:
                steps.append(SplatMark.FULL if node.data == "full_splat" else SplatMark.ATTRIBUTES)
                steps += self._steps(_parts(node))
        return steps
