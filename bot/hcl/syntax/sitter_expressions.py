"""Expressions, as tree-sitter-hcl reads them."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from functools import partial

import tree_sitter_hcl
from tree_sitter import Language, Node, Parser

from bot.hcl.syntax import Call, Conditional, Expression, For, Literal, ObjectItem, ObjectOf, TupleOf, templates
from bot.hcl.syntax.building import (
    DOTTED_NAME,
    ExpressionReader,
    SplatMark,
    Step,
    Subscript,
    apply_steps,
    chain,
    dotted_name,
    name_or_keyword,
    number,
    unary,
    within_nesting_limit,
)
from bot.patterns import deferred

LANGUAGE = Language(tree_sitter_hcl.language())
_PRECEDENCE = (("||",), ("&&",), ("==", "!="), ("<", "<=", ">", ">="), ("+", "-"), ("*", "/", "%"))
_LEVELS = {operator: level for level, operators in enumerate(_PRECEDENCE) for operator in operators}
# The grammar groups these wrongly (conditionals to the left, steps beside operators), so only their order is used.
_GROUPS = frozenset(
    {"operation", "unary_operation", "binary_operation", "conditional", "splat", "attr_splat", "full_splat"}
)
_SPLATS = {"[*]": SplatMark.FULL, ".*": SplatMark.ATTRIBUTES}
# Most values are one of these, which need no parser.
_SIMPLE_VALUE = deferred(rf""""[^"{{\\\n]*"|{DOTTED_NAME}""")
_threads = threading.local()


def parse_tree(data: bytes) -> Node:
    if not hasattr(_threads, "parser"):
        _threads.parser = Parser(LANGUAGE)
    root: Node = _threads.parser.parse(data).root_node
    return root


def read(text: str, line: int, read_expression: ExpressionReader, reread: ExpressionReader) -> Expression:
    """`read_expression` gets each interpolation, and `reread` whatever this front end refuses."""
    if _SIMPLE_VALUE.fullmatch(text):
        return templates.string(text, line, read_expression) if text[0] == '"' else dotted_name(text, line)
    data = f"a=({text}\n)".encode(errors="replace")
    root = parse_tree(data)
    if root.has_error:
        return reread(text, line)
    builder = _Builder(data, read_expression, reread, line)
    return within_nesting_limit(partial(builder.expression, root.children[0].children[0].children[2]), len(text))


def _child(node: Node, kind: str) -> Node | None:
    for child in node.children:
        if child.type == kind:
            return child
    return None


def in_order(node: Node) -> Iterator[Node]:
    """Terms, steps and operators in the order of the text. What stands in `( )` or `? :` stays one piece."""
    pending = node.children[::-1]
    previous = ""
    while pending:
        piece = pending.pop()
        kind = piece.type
        if kind in _GROUPS or (kind == "expression" and previous not in ("(", "?")):
            pending.extend(piece.children[::-1])
        elif kind != "comment":
            previous = kind
            yield piece


def breaks_outside_brackets(item: Node) -> bool:
    """For an attribute or an item of an object, which a line break ends. The grammar reads on."""
    row, in_parentheses = item.start_point[0], False
    for piece in in_order(item):
        if piece.start_point[0] != row and not in_parentheses:
            return True
        if piece.type == "literal_value" and piece.end_point[0] != piece.start_point[0]:
            return True
        row = piece.end_point[0]
        in_parentheses = piece.type == "(" or (in_parentheses and piece.type != ")")
    return False


def _expressions(node: Node) -> list[Node]:
    return [child for child in node.children if child.type == "expression"]


class _Builder:
    def __init__(
        self, data: bytes, read_expression: ExpressionReader, reread: ExpressionReader, first_line: int
    ) -> None:
        self._data = data
        self._read_expression = read_expression
        self._reread = reread
        self._first_line = first_line

    def _text(self, node: Node) -> str:
        return self._data[node.start_byte : node.end_byte].decode().strip()

    def _line(self, node: Node) -> int:
        return node.start_point[0] + self._first_line

    def expression(self, node: Node) -> Expression:
        parts = node.children
        if len(parts) == 1 and parts[0].type not in _GROUPS:
            return self._term(parts[0])
        # Reversed, so that the next piece is popped from the end.
        pieces = [piece for piece in in_order(node) if piece.type not in ("(", ")", ":")][::-1]
        branches = []
        result = self._operation(pieces, 0)
        while pieces:
            pieces.pop()
            branches.append((result, self.expression(pieces.pop())))
            result = self._operation(pieces, 0)
        for condition, if_true in reversed(branches):
            result = Conditional(condition, if_true, result)
        return result

    def _operation(self, pieces: list[Node], lowest: int) -> Expression:
        result = self._operand(pieces)
        while pieces and (level := _LEVELS.get(pieces[-1].type, -1)) >= lowest:
            rest = []
            while pieces and _LEVELS.get(pieces[-1].type) == level:
                rest.append((pieces.pop().type, self._operation(pieces, level + 1)))
            result = chain(result, rest)
        return result

    def _operand(self, pieces: list[Node]) -> Expression:
        first = pieces.pop()
        if first.type in ("-", "!"):
            return unary(first.type, self._operand(pieces))
        steps: list[Step] = []
        while pieces and (kind := pieces[-1].type) in ("get_attr", "index", "[*]", ".*"):
            piece = pieces.pop()
            if kind == "get_attr":
                steps.append(self._text(piece.children[-1]))
            else:
                steps.append(_SPLATS.get(kind) or self._subscript(piece.children[0]))
        return apply_steps(self._term(first), steps)

    def _subscript(self, index: Node) -> Subscript:
        if index.type == "new_index":
            return Subscript(self.expression(_expressions(index)[0]))
        digits = self._data[index.children[-1].end_byte : index.end_byte].decode()
        return Subscript(number(digits.strip(), self._line(index)), dotted=True)

    def _term(self, node: Node) -> Expression:
        kind = node.type
        if kind == "variable_expr":
            return name_or_keyword(self._text(node), self._line(node))
        if kind in ("literal_value", "template_expr"):
            text = self._text(node)
            if text[0] in '"<':
                return templates.string(text, self._line(node), self._read_expression)
            return (number if text[0].isdigit() else name_or_keyword)(text, self._line(node))
        if kind == "expression":
            return self.expression(node)
        if kind == "function_call":
            return self._call(node)
        inner = node.children[0]
        if inner.type == "tuple":
            return TupleOf(tuple([self.expression(item) for item in _expressions(inner)]))
        if inner.type == "object":
            return self._object(inner)
        return self._for(inner)

    def _call(self, node: Node) -> Call:
        name, arguments = self._text(node.children[0]), _child(node, "function_arguments")
        if arguments is None:
            return Call(name, (), False, self._line(node))
        values = tuple([self.expression(argument) for argument in _expressions(arguments)])
        return Call(name, values, _child(arguments, "ellipsis") is not None, self._line(node))

    def _object(self, node: Node) -> Expression:
        items, previous_row = [], -1
        for part in node.children:
            if part.type == ",":
                previous_row = -1
            elif part.type == "object_elem":
                row = part.start_point[0]
                if row == previous_row:
                    # Either a comma is missing, or the grammar has cut `1e3` into a value and the next key.
                    return self._reread(self._text(node), self._line(node))
                previous_row = part.end_point[0]
                if previous_row != row and breaks_outside_brackets(part):
                    return self._reread(self._text(node), self._line(node))
                items.append(part)
        return ObjectOf(tuple([self._item(item) for item in items]))

    def _item(self, node: Node) -> ObjectItem:
        key, value = _expressions(node)
        text = self._text(key)
        is_name = key.child_count == 1 and (key.children[0].type == "variable_expr" or text.isidentifier())
        return ObjectItem(Literal(text) if is_name else self.expression(key), self.expression(value), self._line(node))

    def _for(self, node: Node) -> For:
        parts = {child.type: child for child in node.children}
        *key_name, value_name = [self._text(name) for name in parts["for_intro"].children if name.type == "identifier"]
        *key, value = [self.expression(part) for part in _expressions(node)]
        return For(
            key_name[0] if key_name else None,
            value_name,
            self.expression(_expressions(parts["for_intro"])[0]),
            key[0] if key else None,
            value,
            self.expression(_expressions(parts["for_cond"])[0]) if "for_cond" in parts else None,
            "ellipsis" in parts,
        )
