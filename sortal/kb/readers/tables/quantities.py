"""Numbers, dates and durations as people write them. A table must settle which of two readings holds."""

import math
import re
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Literal, TypeAlias

from sortal.kb.readers.tables import units
from sortal.survey import naive

# "1,234" and "01/02/2024" mean one thing in each of two conventions.
Convention: TypeAlias = Literal["decimal point", "decimal comma", "day first", "month first"]
Readings: TypeAlias = dict[Convention, float | datetime]
DECIMALS: tuple[Convention, ...] = ("decimal point", "decimal comma")

_PLAIN = re.compile(
    r"[-+]?(?:(?:0|[1-9]\d{0,14}|[1-9]\d{15}(?=\.))(?:\.\d*)?|\.\d+)(?:[eE](?:-\d{1,3}|\+?\d\d?))?", re.ASCII
)
_MEASURE = re.compile(
    r"([-+]?) ?([$€£¥₹]?) ?([-+]?[\d.,][\d.,' ]*?(?:[eE][-+]?\d+)?)"
    r" ?([%$€£¥₹°]?[^\W\d]{0,5}(?:/[^\W\d]{1,3})?|(?i:second|minute|month)s?)"
)
_DIGITS = r"[-+]?(0?|[1-9]\d{0,14}|[1-9]\d{0,2}([GROUP' ]\d{3})+)([MARK]\d*)?([eE][-+]?\d+)?"
_GROUPED: dict[Convention, re.Pattern[str]] = {
    "decimal point": re.compile(_DIGITS.replace("GROUP", ",").replace("MARK", ".")),
    "decimal comma": re.compile(_DIGITS.replace("GROUP", ".").replace("MARK", ",")),
}
_DAY_ZERO = datetime(1899, 12, 30)
_MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
_TIME = re.compile(r"[ T,]+(\d\d?):(\d\d)(?::(\d\d)(?:\.\d+)?)? ?([ap]m)?$", re.IGNORECASE)
_DATE = re.compile(r"(\w+?)(?:st|nd|rd|th)?([-/., ]+)(\w+?)(?:st|nd|rd|th)?(?:[-/., ]+(\d+))?")
_CLOCK = re.compile(
    r"(-)?(?:(\d{1,6}) days?,? )?(\d{1,6})(?::([0-5]\d)(?::([0-5]\d))?([.,]\d+)?)? ?(?:([ap])\.?m\.?)?",
    re.IGNORECASE,
)
_ISO_DURATION = re.compile(
    r"P(?=.)(?:{0}Y)?(?:{0}M)?(?:{0}W)?(?:{0}D)?(?:T(?=.)(?:{0}H)?(?:{0}M)?(?:{0}S)?)?".format(
        r"(\d+(?:\.\d+)?)"
    )
)
_AMOUNT = re.compile(r"(\d+(?:\.\d+)?) ?([a-z]+),? ?", re.IGNORECASE)


def is_plain_number(text: str) -> bool:
    return bool(_PLAIN.fullmatch(text))


def number(text: str) -> tuple[Readings, str]:
    """A cell's values as a number, and its unit. Leading zeros and 16 digits mark a code instead.

    >>> number("1.234,5 kg"), number("02134")
    (({'decimal comma': 1234.5}, 'kg'), ({}, ''))
    """
    if text.startswith("(") and text.endswith(")"):
        text = f"-{text[1:-1]}"  # As accountants write it.
    found = _MEASURE.fullmatch(text.replace("−", "-"))
    if not found:
        return {}, ""
    digits, readings = found[1] + found[3], Readings()
    for convention, pattern in _GROUPED.items():
        if pattern.fullmatch(digits):
            group = "," if convention == "decimal point" else "."
            with suppress(ValueError):
                if math.isfinite(value := float(re.sub(f"[{group}' ]", "", digits).replace(",", "."))):
                    readings[convention] = value + 0.0
    return readings, found[2] + found[4]


def seconds(text: str, from_minutes: bool = False) -> float | None:
    """A duration, or a time of day since midnight. With `from_minutes`, "3:45" is minutes and seconds.

    >>> [seconds(text) for text in ("01:30", "1:30 AM", "1h 30m", "PT1H30M", "90")]
    [5400.0, 5400.0, 5400.0, 5400.0, None]
    """
    if (clock := _CLOCK.fullmatch(text)) and (clock[4] or clock[7]):
        minus, days, first, second, third, fraction, half = clock.groups()
        if half and not 1 <= int(first) <= 12:
            return None
        hours = int(first) % 12 + 12 * (half.lower() == "p") if half else int(first)
        total = (int(days or 0) * 24 + hours) * 60 + int(second or 0)
        if third or half or days or not (from_minutes or fraction):
            total = total * 60 + int(third or 0)
        return (total + float(f"0.{(fraction or '')[1:]}0")) * (-1 if minus else 1) + 0.0
    if iso := _ISO_DURATION.fullmatch(text):
        amounts = list(zip(iso.groups("0"), ("year", "month", "week", "day", "h", "min", "s"), strict=True))
    elif len(parts := _AMOUNT.findall(text)) > 1 and not _AMOUNT.sub("", text):
        amounts = parts
    else:
        return None
    sizes = [(float(amount), units.factor(units.standard(unit), "s")) for amount, unit in amounts]
    return sum(amount * size for amount, size in sizes if size) if all(size for _, size in sizes) else None


def date(text: str) -> Readings:
    """A cell's values as a date.

    >>> [f"{day:%d %b}" for day in date("01/02/2024").values()], len(date("31.01.24 18:30"))
    (['01 Feb', '02 Jan'], 1)
    """
    if text[4:5] == "-":
        with suppress(ValueError, OverflowError):
            return dict.fromkeys(("day first", "month first"), naive(datetime.fromisoformat(text)))
    clock = 0, 0, 0
    if time := _TIME.search(text):
        hour = int(time[1]) % 12 + 12 * (time[4].lower() == "pm") if time[4] else int(time[1])
        text, clock = text[: time.start()], (hour, int(time[2]), int(time[3] or 0))
    readings = Readings()
    for convention, (year, month, day) in _orders(text).items():
        with suppress(ValueError, OverflowError):
            # Two digits give 1969 to 2068, as in POSIX.
            full_year = int(year) if len(year) == 4 else int(year) + (1900 if int(year) > 68 else 2000)
            if len(year) in (2, 4):
                readings[convention] = datetime(full_year, _month(month), int(day), *clock)
    return readings


def serial_date(text: str) -> Readings:
    """A date as a spreadsheet counts it, in days.

    >>> str(serial_date("45322.5")["day first"])
    '2024-01-31 12:00:00'
    """
    if not re.fullmatch(r"\d{5}([.,]\d+)?", text):
        return {}
    moment = _DAY_ZERO + timedelta(seconds=round(float(text.replace(",", ".")) * 86_400))
    return {"day first": moment, "month first": moment}


def _orders(text: str) -> dict[Convention, tuple[str, str, str]]:
    """The year, month and day that a spelling may stand for."""
    found = _DATE.fullmatch(text)
    if not found:
        return {}
    first, mark, second, third = found.groups()
    if not third:
        if first.isalpha() and len(second) == 4:
            order = second, first, "1"
        elif re.fullmatch(r"(19|20)\d\d-\d\d", text):
            order = first, second, "1"
        else:
            return {}
    elif first.isalpha():
        order = third, first, second
    elif len(first) == 4:
        order = first, second, third
    elif second.isalpha():
        order = third, second, first
    elif mark == ".":
        # Only a date of the usual width, since version numbers are spelled in the same way.
        return {"day first": (third, second, first)} if len(text) >= 8 else {}
    else:
        return {"day first": (third, second, first), "month first": (third, first, second)}
    return {"day first": order, "month first": order}


def _month(word: str) -> int:
    named = (
        place for place, name in enumerate(_MONTHS, 1) if len(word) > 2 and name.startswith(word.lower())
    )
    return next(named, None) or int(word)
