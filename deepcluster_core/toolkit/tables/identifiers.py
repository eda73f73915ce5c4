"""Whole numbers that name things, and measure nothing."""

import re

import numpy as np

CODE_WORDS = {"id", "code", "zip", "zipcode", "postcode", "sku", "uid"}
SERIAL_WORDS = {"no", "nr", "num", "number", "#", "key", "ref", "index", "phone", "tel", "mobile", "account"}
RUN_TOGETHER = re.compile(r".{4,}(id|no|nr|num|number|code|key)")
WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|#")
FEWEST_ROWS = 20
UNEVEN = 0.1  # how far from a uniform distribution ids may be, unless they are so few that chance goes further


def counts_rows(values: np.ndarray) -> bool:
    """Tell whether nearly every value is one more than the last."""
    return len(values) > FEWEST_ROWS and bool(np.mean(np.diff(values) == 1) >= 0.9)


def are_codes(name: str, values: np.ndarray) -> bool:
    """Tell codes from quantities. Only a name such as "id" or "zip" is enough; any other needs the values to agree."""
    if not len(values) or values.min() < 0 or (values % 1).any():
        return False
    words = [word.lower() for word in WORD.findall(name)] or [""]
    if words[-1] in CODE_WORDS or words[0] == "id":
        return True
    shortest, longest = (len(str(int(value))) for value in (values.min(), values.max()))
    may_be_serial = words[-1] in SERIAL_WORDS or words[0] == "unnamed" or RUN_TOGETHER.fullmatch(words[-1])
    if not (may_be_serial or shortest == longest >= 8):
        return False
    distinct = np.unique(values)
    all_differ = len(distinct) == len(values) > FEWEST_ROWS / 2
    if not may_be_serial:
        return all_differ and _are_even(distinct)
    if shortest >= 6 and longest - shortest <= 1:
        return True
    return (all_differ or shortest == longest >= 4) and _are_even(distinct)


def _are_even(distinct: np.ndarray) -> bool:
    """Ids fill their range evenly. A quantity that says something has clumps or a tail."""
    places = (distinct - distinct[0]) / (np.ptp(distinct) or 1)
    return bool(np.abs(places - np.linspace(0, 1, len(distinct))).max() < max(UNEVEN, 1.5 / len(distinct) ** 0.5))
