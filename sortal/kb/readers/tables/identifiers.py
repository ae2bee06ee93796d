"""Telling identifiers, codes and free text from quantities and categories."""

import re
from collections.abc import Collection

from sortal.scheme import FEWEST_IDENTIFIERS, are_unique, count_off

# Headers such as "Order ID", "customer_id" and "storeId".
IDENTIFIER = re.compile(r"(?i:(^|[\W_])id)$|[a-z]I[dD]$")
_NUMBERED = r"(number|num|no|nr|#)\.?"
_CODE = re.compile(
    rf"(^| )(zip|(zip|post)?(?<!of )codes?|ticket|(tele)?phone|sku|isbn|ssn"
    rf"|(ticket|order|invoice|account|customer|serial|part|phone) ?{_NUMBERED})$"
)
# These may be quantities, as a floor's number is, unless each row has its own.
_SERIAL = re.compile(rf"(^| )({_NUMBERED}|index|row|key|ref|serial|unnamed: 0)$")
_TIME = re.compile(r"(^| )(year|age|month|week|day|hour)s?( |$)")
_YEARS = range(1500, 2200)


def are_codes(header: str, numbers: Collection[float], total: int, by_header: bool = False) -> bool:
    """Whether these distinct numbers, from `total` cells, measure nothing: customer 17 is no more like 18.

    >>> are_codes("zip code", [10001.0], 1), are_codes("lines of code", [10001.0], 1)
    (True, False)
    """
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[_\-./\s]+", " ", header).strip().lower()
    is_named = IDENTIFIER.search(header) or _CODE.search(words)
    if not (is_named or are_unique(len(numbers), total)) or not all(n.is_integer() for n in numbers):
        return False
    if is_named or _SERIAL.search(words):
        return True
    low, high = min(numbers), max(numbers)
    is_time = _TIME.search(words) or (int(low) in _YEARS and int(high) in _YEARS)
    return not by_header and not is_time and count_off(numbers, total)


def kind_of_words(texts: Collection[str], total: int) -> str:
    """Whether these distinct texts, from `total` cells, are a "category", an "id" or free "text"."""
    words = sum(text.count(" ") + 1 for text in texts) / len(texts)
    if are_unique(len(texts), total):
        return "text" if words >= 2 else "id"
    is_varied = 2 * len(texts) > total > 1 or len(texts) >= FEWEST_IDENTIFIERS
    return "text" if is_varied and words >= 4 else "category"
