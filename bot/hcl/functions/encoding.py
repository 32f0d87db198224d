"""Functions that encode, decode and hash text."""

from __future__ import annotations

import base64
import hashlib
import io
import json
import re
from collections.abc import Callable
from decimal import Decimal
from typing import Any, NoReturn
from unicodedata import normalize
from urllib.parse import quote_plus, unquote_to_bytes

from bot.hcl.functions.signature import Family, Undetermined, known, not_computed, number, taking, text
from bot.hcl.values import EvaluationError, LazyObject, ListValue, SetValue, Value, to_text
from bot.hcl.values.budget import spend, spend_on_text
from bot.hcl.values.numbers import parse_number
from bot.hcl.values.terms import joined
from bot.hcl.values.types import STRING
from bot.patterns import deferred

FUNCTIONS = Family()
define = FUNCTIONS.define

_JSON_ESCAPES = {ord(character): f"\\u{ord(character):04x}" for character in "<>&\u2028\u2029"}
_SURROGATE = deferred("[\ud800-\udfff]")
_QUOTED_FIELD = deferred(r'(?<![^,\n])"(?:[^"]|"")*+"')
_UUID_NAMESPACES = {"dns": "6ba7b810", "url": "6ba7b811", "oid": "6ba7b812", "x500": "6ba7b814"}


def utf8_text(data: bytes) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError:
        raise EvaluationError("the bytes are not valid UTF-8") from None


def base64_text(data: bytes) -> str:
    return base64.b64encode(data).decode()


def _base64_bytes(encoded: str) -> bytes:
    try:
        return base64.b64decode(encoded.replace("\r", "").replace("\n", ""), validate=True)
    except ValueError:
        raise EvaluationError("the string is not valid Base64") from None


def _digest(algorithm: str, spell: Callable[[bytes], str]) -> Callable[[bytes], str]:
    return lambda data: spell(hashlib.new(algorithm, data, usedforsecurity=False).digest())


DIGESTS = {
    **{algorithm: _digest(algorithm, bytes.hex) for algorithm in ("md5", "sha1", "sha256", "sha512")},
    **{f"base64{algorithm}": _digest(algorithm, base64_text) for algorithm in ("sha256", "sha512")},
}


@taking(STRING)
def _utf8_bytes(value: Value) -> bytes:
    return text(value).encode()


for _name, _operation in DIGESTS.items():
    define(_name, _utf8_bytes)(_operation)
define("base64encode", _utf8_bytes)(base64_text)
define("base64decode", text, blames_call=True)(lambda encoded: utf8_text(_base64_bytes(encoded)))
define("urlencode", text)(quote_plus)
define("base64gzip", text)(not_computed)
define("base64gunzip", text)(not_computed)
define("rsadecrypt", text, text)(not_computed)
define("bcrypt", text, rest=number, is_impure=True)(not_computed)
define("uuid", is_impure=True)(not_computed)


@define("urldecode", text)
def urldecode(encoded: str) -> Value:
    if re.search("%(?![0-9a-fA-F]{2})", encoded):
        raise EvaluationError("the string has an invalid URL escape")
    return utf8_text(unquote_to_bytes(encoded.replace("+", " ")))


@taking(STRING)
def _charset(value: Value) -> str:
    name = text(value).lower()
    if name not in ("utf-8", "utf-16le", "utf-16be", "iso-8859-1"):
        raise Undetermined  # Go and Python differ in the names and tables of the others.
    return name


@define("textencodebase64", text, _charset)
def textencodebase64(string: str, charset: str) -> Value:
    try:
        return base64_text(string.encode(charset))
    except UnicodeError:
        raise EvaluationError("the string cannot be written in that encoding") from None


@define("textdecodebase64", text, _charset)
def textdecodebase64(encoded: str, charset: str) -> Value:
    try:
        return _base64_bytes(encoded).decode(charset)
    except UnicodeError:
        raise EvaluationError("the bytes are not valid in that encoding") from None


@define("uuidv5", text, text)
def uuidv5(namespace: str, name: str) -> Value:
    import uuid

    if namespace in _UUID_NAMESPACES:
        namespace = f"{_UUID_NAMESPACES[namespace]}-9dad-11d1-80b4-00c04fd430c8"
    try:
        return str(uuid.uuid5(uuid.UUID(namespace), name))
    except ValueError:
        raise EvaluationError("the namespace of uuidv5 is not valid") from None


@define("jsonencode", known, returns=STRING, is_never_null=True, waits_for_parts=True)
def jsonencode(value: Value) -> str:
    spend(1)
    if isinstance(value, str):
        spend_on_text(len(value))
        return json.dumps(value, ensure_ascii=False).translate(_JSON_ESCAPES)
    if isinstance(value, dict | LazyObject):
        return "{" + joined([f"{jsonencode(key)}:{jsonencode(value[key])}" for key in sorted(value)], ",") + "}"
    if isinstance(value, tuple | SetValue):
        return "[" + joined([jsonencode(item) for item in value], ",") + "]"
    return "null" if value is None else to_text(value)


@define("jsondecode", text, blames_call=True)
def jsondecode(source: str) -> Value:
    try:
        return _from_json(
            json.loads(source, parse_int=parse_number, parse_float=parse_number, parse_constant=_not_json)
        )
    except ValueError as error:
        raise EvaluationError(f"the string is not valid JSON: {error}") from None


def _not_json(word: str) -> NoReturn:
    raise ValueError(f"{word} is not a number")


def _from_json(data: Any) -> Value:
    if isinstance(data, str):
        return clean_text(data)
    if data is None or isinstance(data, int | Decimal):
        return data
    spend(len(data))
    if isinstance(data, dict):
        return {clean_text(key): _from_json(item) for key, item in data.items()}
    return tuple(map(_from_json, data))


def clean_text(string: str) -> str:
    """Decoded text as Terraform holds it: composed, and without the half characters that escapes can spell."""
    return string if string.isascii() else normalize("NFC", _SURROGATE.sub("\ufffd", string))


@define("csvdecode", text, blames_call=True)
def csvdecode(source: str) -> Value:
    # Imported late, for a quick start.
    import csv

    spend(source.count(",") + source.count("\n"))
    if '"' in _QUOTED_FIELD.sub("", source):
        raise EvaluationError("the CSV has a quote in a field that is not quoted")
    try:
        rows = [row for row in csv.reader(io.StringIO(source.replace("\r\n", "\n")), strict=True) if row]
    except csv.Error as error:
        if len(source) > csv.field_size_limit():
            raise Undetermined from None
        raise EvaluationError(f"the string is not valid CSV: {error}") from None
    if not rows or len(set(rows[0])) < len(rows[0]):
        raise EvaluationError("CSV needs a header line with distinct names")
    if any(len(row) != len(rows[0]) for row in rows):
        raise EvaluationError("a line of the CSV has the wrong number of fields")
    return ListValue(dict[str, Value](zip(rows[0], row, strict=True)) for row in rows[1:])
