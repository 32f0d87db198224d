"""Protocol Buffers by field number, which is all that the few plugin messages need."""

from collections import defaultdict


def encode(fields):
    """Takes numbers, strings and bytes by field number; a nested message is a dictionary."""
    parts = []
    for number, value in fields.items():
        if isinstance(value, int):
            parts += [_varint(number << 3), _varint(value)]
            continue
        data = encode(value) if isinstance(value, dict) else value.encode() if isinstance(value, str) else value
        parts += [_varint(number << 3 | 2), _varint(len(data)), data]
    return b"".join(parts)


def _varint(number):
    data = bytearray()
    while number > 0x7F:
        data.append(number & 0x7F | 0x80)
        number >>= 7
    return bytes([*data, number])


class Message:
    def __init__(self, data):
        self.fields = defaultdict(list)
        position = 0
        while position < len(data):
            tag, position = _read_varint(data, position)
            value, position = _read_varint(data, position)
            if tag & 7 == 2:
                value, position = data[position : position + value], position + value
            elif tag & 7:
                raise ValueError(f"wire type {tag & 7} is not supported")
            self.fields[tag >> 3].append(value)

    def number(self, field):
        return self.fields[field][-1] if self.fields.get(field) else 0

    def data(self, field):
        return self.fields[field][-1] if self.fields.get(field) else b""

    def text(self, field):
        return self.data(field).decode()

    def message(self, field):
        return Message(self.data(field))

    def messages(self, field):
        return [Message(data) for data in self.fields.get(field, ())]


def _read_varint(data, position):
    number = shift = 0
    while True:
        byte = data[position]
        number |= (byte & 0x7F) << shift
        position, shift = position + 1, shift + 7
        if byte < 0x80:
            return number, position
