"""The fast front end, on tree-sitter-hcl."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from functools import partial

import tree_sitter_hcl
from tree_sitter import Language, Node, Parser

from bot.hcl import templates
from bot.hcl.building import (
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
from bot.hcl.syntax import (
    Attribute,
    Block,
    Body,
    Call,
    Conditional,
    Expression,
    For,
    Literal,
    ObjectItem,
    ObjectOf,
    TupleOf,
)

_LANGUAGE = Language(tree_sitter_hcl.language())
_PRECEDENCE = (("||",), ("&&",), ("==", "!="), ("<", "<=", ">", ">="), ("+", "-"), ("*", "/", "%"))
_LEVELS = {operator: level for level, operators in enumerate(_PRECEDENCE) for operator in operators}
# The grammar groups these wrongly (conditionals to the left, steps beside operators), so only their order is used.
_GROUPS = frozenset(
    {"operation", "unary_operation", "binary_operation", "conditional", "splat", "attr_splat", "full_splat"}
)
_SPLATS = {"[*]": SplatMark.FULL, ".*": SplatMark.ATTRIBUTES}
_threads = threading.local()


def read(data: bytes, read_expression: ExpressionReader, reread: ExpressionReader, first_line: int) -> Body | None:
    """None if this front end refuses the text. `reread` gets an expression that it comes to doubt only later."""
    if not hasattr(_threads, "parser"):
        _threads.parser = Parser(_LANGUAGE)
    root: Node = _threads.parser.parse(data).root_node
    if root.has_error or _child(root, "object") or not _is_laid_out_right(_child(root, "body"), -1, -1, 0):
        return None
    return _Builder(data, read_expression, reread, first_line).body(root)


def _child(node: Node, kind: str) -> Node | None:
    for child in node.children:
        if child.type == kind:
            return child
    return None


def _is_laid_out_right(body: Node | None, brace_row: int, closing_row: int, depth: int) -> bool:
    """The grammar ignores line breaks, which in HCL end each attribute and block."""
    if body is None:
        return True
    if depth > MAX_NESTING:
        raise too_deep()
    previous_row = -1
    for item in body.children:
        kind = item.type
        if kind == "comment":
            continue
        row = item.start_point[0]
        if row == previous_row:
            return False
        previous_row = item.end_point[0]
        if kind == "attribute":
            if row != previous_row and _breaks_outside_brackets(item):
                return False
        elif row == brace_row or not _is_block_laid_out_right(item, row, depth):
            return False
    return previous_row != closing_row or body.start_point[0] == brace_row


def _is_block_laid_out_right(block: Node, row: int, depth: int) -> bool:
    for part in block.children:
        kind = part.type
        if kind == "block_start" and part.start_point[0] != row:
            return False
        if kind == "body" and not _is_laid_out_right(part, row, block.end_point[0], depth + 1):
            return False
    return True


def _breaks_outside_brackets(attribute: Node) -> bool:
    row, in_parentheses = attribute.start_point[0], False
    for piece in _pieces(attribute):
        if piece.start_point[0] != row and not in_parentheses:
            return True
        if piece.type == "literal_value" and piece.end_point[0] != piece.start_point[0]:
            return True
        row = piece.end_point[0]
        in_parentheses = piece.type == "(" or (in_parentheses and piece.type != ")")
    return False


def _pieces(node: Node) -> Iterator[Node]:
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

    def body(self, owner: Node) -> Body:
        body = Body()
        items = _child(owner, "body")
        for item in items.children if items else ():
            kind = item.type
            if kind == "comment":
                continue
            parts = item.children
            name, line, end_line = self._text(parts[0]), self._line(item), item.end_point[0] + self._first_line
            if kind == "attribute":
                add_attribute(body, Attribute(name, line, end_line, partial(self._value, item)))
            else:
                labels = tuple(
                    templates.label(self._text(part), line, self._read_expression)
                    for part in parts[1:]
                    if part.type in ("string_lit", "identifier")
                )
                body.blocks.append(Block(name, labels, line, end_line, partial(self.body, item)))
        return body

    def _text(self, node: Node) -> str:
        return self._data[node.start_byte : node.end_byte].decode().strip()

    def _line(self, node: Node) -> int:
        return node.start_point[0] + self._first_line

    def _value(self, attribute: Node) -> Expression:
        (value,) = _expressions(attribute)
        return within_nesting_limit(partial(self._expression, value), value.end_byte - value.start_byte)

    def _expression(self, node: Node) -> Expression:
        parts = node.children
        if len(parts) == 1 and parts[0].type not in _GROUPS:
            return self._term(parts[0])
        # Reversed, so that the next piece is popped from the end.
        pieces = [piece for piece in _pieces(node) if piece.type not in ("(", ")", ":")][::-1]
        branches = []
        result = self._operation(pieces, 0)
        while pieces:
            pieces.pop()
            branches.append((result, self._expression(pieces.pop())))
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
            return Subscript(self._expression(_expressions(index)[0]))
        digits = self._data[index.children[-1].end_byte : index.end_byte].decode()
        return Subscript(number(digits.strip(), self._line(index)), dotted=True)

    def _term(self, node: Node) -> Expression:
        kind = node.type
        if kind == "variable_expr":
            return name_or_keyword(self._text(node))
        if kind in ("literal_value", "template_expr"):
            text = self._text(node)
            if text[0] in '"<':
                return templates.string(text, self._line(node), self._read_expression)
            return number(text, self._line(node)) if text[0].isdigit() else name_or_keyword(text)
        if kind == "expression":
            return self._expression(node)
        if kind == "function_call":
            return self._call(node)
        inner = node.children[0]
        if inner.type == "tuple":
            return TupleOf(tuple([self._expression(item) for item in _expressions(inner)]))
        if inner.type == "object":
            return self._object(inner)
        return self._for(inner)

    def _call(self, node: Node) -> Call:
        name, arguments = self._text(node.children[0]), _child(node, "function_arguments")
        if arguments is None:
            return Call(name, ())
        values = tuple([self._expression(argument) for argument in _expressions(arguments)])
        return Call(name, values, _child(arguments, "ellipsis") is not None)

    def _object(self, node: Node) -> Expression:
        items, previous_row = [], -1
        for part in node.children:
            if part.type == ",":
                previous_row = -1
            elif part.type == "object_elem":
                if part.start_point[0] == previous_row:
                    # Either a comma is missing, or the grammar has cut `1e3` into a value and the next key.
                    return self._reread(self._text(node), self._line(node))
                previous_row = part.end_point[0]
                items.append(part)
        return ObjectOf(tuple([self._item(item) for item in items]))

    def _item(self, node: Node) -> ObjectItem:
        key, value = _expressions(node)
        text = self._text(key)
        is_name = key.child_count == 1 and (key.children[0].type == "variable_expr" or text.isidentifier())
        return ObjectItem(
            Literal(text) if is_name else self._expression(key), self._expression(value), self._line(node)
        )

    def _for(self, node: Node) -> For:
        parts = {child.type: child for child in node.children}
        *key_name, value_name = [self._text(name) for name in parts["for_intro"].children if name.type == "identifier"]
        *key, value = [self._expression(part) for part in _expressions(node)]
        return For(
            key_name[0] if key_name else None,
            value_name,
            self._expression(_expressions(parts["for_intro"])[0]),
            key[0] if key else None,
            value,
            self._expression(_expressions(parts["for_cond"])[0]) if "for_cond" in parts else None,
            "ellipsis" in parts,
        )
