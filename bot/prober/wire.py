"""Protocol Buffers by field number, which is all that the few plugin messages need."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, TypeAlias

# Numbers, strings, bytes and nested messages, by field number.
Fields: TypeAlias = Mapping[int, "int | str | bytes | Fields"]


def encode(fields: Fields) -> bytes:
    parts = []
    for number, value in fields.items():
        if isinstance(value, int):
            parts += [_varint(number << 3), _varint(value)]
            continue
        data = value.encode() if isinstance(value, str) else value if isinstance(value, bytes) else encode(value)
        parts += [_varint(number << 3 | 2), _varint(len(data)), data]
    return b"".join(parts)


def _varint(number: int) -> bytes:
    data = bytearray()
    while number > 0x7F:
        data.append(number & 0x7F | 0x80)
        number >>= 7
    return bytes([*data, number])


class Message:
    def __init__(self, data: bytes) -> None:
        self._fields: dict[int, list[Any]] = {}
        position = 0
        while position < len(data):
            tag, position = _read_varint(data, position)
            number, position = _read_varint(data, position)
            value: int | bytes = number
            if tag & 7 == 2:
                value, position = data[position : position + number], position + number
            elif tag & 7:
                raise ValueError(f"wire type {tag & 7} is not supported")
            self._fields.setdefault(tag >> 3, []).append(value)

    def number(self, field: int) -> int:
        return int(self._fields.get(field, (0,))[-1])

    def data(self, field: int) -> bytes:
        return bytes(self._fields.get(field, (b"",))[-1])

    def text(self, field: int) -> str:
        return self.data(field).decode(errors="replace")

    def repeated(self, field: int) -> list[bytes]:
        return self._fields.get(field, [])

    def message(self, field: int) -> Message:
        return Message(self.data(field))

    def messages(self, field: int) -> list[Message]:
        return [Message(data) for data in self.repeated(field)]


def _read_varint(data: bytes, position: int) -> tuple[int, int]:
    number = shift = 0
    while True:
        byte = data[position]
        number |= (byte & 0x7F) << shift
        position, shift = position + 1, shift + 7
        if byte < 0x80:
            return number, position
