"""One cell as a number, with its marks, its currency and its unit."""

import math
import re
from typing import NamedTuple

SPACES = " \u00a0\u202f\u2009'\u2019"
SYMBOLS = {"$": "USD", "US$": "USD", "€": "EUR", "£": "GBP", "¥": "JPY", "₹": "INR", "R$": "BRL", "₩": "KRW"}
CODES = (
    "AED|ARS|AUD|BRL|CAD|CHF|CLP|CNY|COP|CZK|DKK|EGP|EUR|GBP|HKD|HUF|IDR|ILS|INR|JPY|KES|KRW|MXN|MYR|NGN|NOK|NZD|PHP|"
    "PKR|PLN|RMB|RON|RUB|SAR|SEK|SGD|THB|TRY|TWD|UAH|USD|VND|ZAR"
)
MONEY = "|".join([*map(re.escape, SYMBOLS), CODES, r"[AC]\$|[₽₺₪₫₱฿]|Rs\.?|kr\.?|zł"])
AMOUNT = re.compile(
    rf"(?P<sign>[-+\u2212(]?)\s?(?P<before>{MONEY})?\s?(?P<second_sign>[-\u2212(]?)"
    rf"(?P<digits>[.,]?\d(?:[\d.,{SPACES}]*\d)?[.,]?(?:[eE][-+]?\d+)?)\s?"
    rf"(?:(?P<after>{MONEY})|(?P<unit>%|°|°?[^\W\d_]{{1,10}}[23²³]?(?:[/ ][^\W\d_]{{1,5}}[23²³]?)?\.?))?\)?"
)
MULTIPLES = {"k": 1e3, "m": 1e6, "b": 1e9, "bn": 1e9}
CONVERTIBLE = (
    {"mg": 1e-3, "g": 1, "kg": 1e3, "kgs": 1e3, "t": 1e6, "oz": 28.349523, "lb": 453.59237, "lbs": 453.59237},
    {"mm": 1e-3, "cm": 0.01, "m": 1, "km": 1e3, "in": 0.0254, "ft": 0.3048, "mi": 1609.344, "miles": 1609.344},
    {"ml": 1e-3, "cl": 0.01, "dl": 0.1, "l": 1},
    {"b": 1, "kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12},
    {"wh": 1, "kwh": 1e3, "mwh": 1e6},
)


def _digits(mark: str, other: str) -> re.Pattern[str]:
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:[{other}{SPACES}]\d{{2,3}})*[{other}{SPACES}]\d{{3}})"
    return re.compile(rf"(?:{whole}(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?")


DIGITS = {"point": _digits(".", ","), "comma": _digits(",", ".")}
PLAIN_DIGITS = {"point": str.maketrans("", "", SPACES + ","), "comma": str.maketrans(",", ".", SPACES + ".")}
PLAIN = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?")
VALUE = re.compile(r"[-+\u2212(]?[$€£¥]?\s?[-+]?[.,]?\d[\d\s.,'\u2019:/eET+Z-]*[%$€£¥)]?")


class Amount(NamedTuple):
    """The parts of a cell such as -$1,200.5k."""

    sign: int
    digits: str
    currency: str
    unit: str

    def marks(self) -> list[str]:
        """Return the decimal marks with which the digits can be read."""
        return [mark for mark, pattern in DIGITS.items() if pattern.fullmatch(self.digits)]

    def value(self, decimal: str, currency: str, unit: str) -> float:
        """Return the number in a column's currency and unit. Digits that allow only the other mark are read by it."""
        if currency and self.currency not in {"", currency}:
            return math.nan
        if not DIGITS[decimal].fullmatch(self.digits):
            decimal = next(iter(self.marks()), "")
        if not decimal:
            return math.nan
        return self.sign * float(self.digits.translate(PLAIN_DIGITS[decimal])) * _factor(self.unit, unit)


def amount_of(cell: str) -> Amount | None:
    """Take a cell apart, if it is an amount."""
    found = AMOUNT.fullmatch(cell)
    if found is None:
        return None
    sign, before, second_sign, digits, after, unit = found.groups("")
    is_negative = bool(second_sign) or sign not in {"", "+"}
    currency = before or after
    return Amount(-1 if is_negative else 1, digits, SYMBOLS.get(currency, currency), unit.lower().rstrip("."))


def is_number(cell: str) -> bool:
    """Tell whether a cell is a number as a program writes it, such as -1.5 or 2e3."""
    return PLAIN.fullmatch(cell) is not None


def is_value(cell: str) -> bool:
    """Tell whether a cell looks like a number, a date or a time in anybody's spelling, such as $1,200 or 3.5.2024."""
    return VALUE.fullmatch(cell) is not None


def _factor(own: str, wanted: str) -> float:
    """The unit "k" stands for all the multiples, as in 950, 1.2k and 3M."""
    if own == "%":
        return 0.01
    if wanted == "k" and own in MULTIPLES:
        return MULTIPLES[own]
    if not own or own.removesuffix("s") == wanted.removesuffix("s") != "":
        return 1
    sizes = next((sizes for sizes in CONVERTIBLE if own in sizes and wanted in sizes), None)
    return sizes[own] / sizes[wanted] if sizes else math.nan
