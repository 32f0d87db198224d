"""Functions on RFC 3339 timestamps."""

from __future__ import annotations

import re
from datetime import datetime, timedelta
from decimal import Decimal

from bot.hcl.functions.signature import Family, Undetermined, not_computed, taking, text
from bot.hcl.values import EvaluationError, Value
from bot.hcl.values.budget import spend
from bot.hcl.values.types import STRING
from bot.patterns import deferred

FUNCTIONS = Family()
define = FUNCTIONS.define

_TIMESTAMP = deferred(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[-+]\d\d:[0-5]\d)", re.ASCII)
_SECONDS = {"ns": "1e-9", "us": "1e-6", "µs": "1e-6", "μs": "1e-6", "ms": "1e-3", "s": "1", "m": "60", "h": "3600"}
_DURATION_PART = rf"([0-9]{{1,20}}(?:\.[0-9]*)?|\.[0-9]+)({'|'.join(_SECONDS)})"
_MAX_DURATION_SECONDS = 2**63 // 10**9
_DATE_TOKEN = deferred(r"''|'((?:[^']|'')*+)'|([a-zA-Z'])\2*")
_MONTHS = "January February March April May June July August September October November December"
_WEEKDAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday"


@taking(STRING)
def _moment(value: Value) -> datetime:
    if _TIMESTAMP.fullmatch(spelling := text(value)):
        try:
            return datetime.fromisoformat(spelling)
        except ValueError:
            pass
    raise EvaluationError("an RFC 3339 timestamp is required")


@taking(STRING)
def _duration(value: Value) -> timedelta:
    spelling = text(value)
    spend(len(spelling))
    if not re.fullmatch(rf"[-+]?(?:0|(?:{_DURATION_PART})+)", spelling):
        raise EvaluationError("a duration is required")
    seconds = sum(Decimal(size) * Decimal(_SECONDS[unit]) for size, unit in re.findall(_DURATION_PART, spelling))
    if seconds > _MAX_DURATION_SECONDS:
        raise EvaluationError("the duration is too long")
    return timedelta(microseconds=int(seconds * 10**6) * (-1 if spelling.startswith("-") else 1))


define("timestamp", is_impure=True)(not_computed)
define("plantimestamp")(not_computed)


@define("timeadd", _moment, _duration, blames_call=True)
def timeadd(moment: datetime, duration: timedelta) -> Value:
    try:
        return (moment + duration).isoformat(timespec="seconds").replace("+00:00", "Z")
    except OverflowError:
        raise Undetermined from None


@define("timecmp", _moment, _moment)
def timecmp(first: datetime, second: datetime) -> Value:
    return (first > second) - (first < second)


@define("formatdate", text, _moment)
def formatdate(layout: str, moment: datetime) -> Value:
    spend(len(layout))
    fields = _fields(moment)

    def field(token: re.Match[str]) -> str:
        if token[1] is not None:
            return token[1].replace("''", "'")
        if token[0] not in fields:
            raise EvaluationError("the date format is not valid")
        return fields[token[0]]

    return _DATE_TOKEN.sub(field, layout)


def _fields(moment: datetime) -> dict[str, str]:
    month, weekday = _MONTHS.split()[moment.month - 1], _WEEKDAYS.split()[moment.weekday()]
    half = "AM" if moment.hour < 12 else "PM"
    offset = moment.isoformat()[-6:]
    is_utc = offset == "+00:00"
    fields = {"''": "'", "YYYY": f"{moment.year:04}", "YY": f"{moment.year % 100:02}", "AA": half, "aa": half.lower()}
    fields |= {"MMMM": month, "MMM": month[:3], "EEEE": weekday, "EEE": weekday[:3]}
    fields |= {"ZZZZZ": offset, "ZZZZ": offset.replace(":", "")}
    fields |= {"ZZZ": "UTC" if is_utc else fields["ZZZZ"], "Z": "Z" if is_utc else offset}
    numbers = (moment.month, moment.day, moment.hour, moment.hour % 12 or 12, moment.minute, moment.second)
    for letter, count in zip("MDhHms", numbers, strict=True):
        fields |= {letter: str(count), letter * 2: f"{count:02}"}
    return fields
