"""Numbers as people in different countries type them."""

import re
from decimal import Decimal

from reviews.errors import Invalid
from reviews.jsondata import INT64

PLAIN = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d{1,3})?", re.ASCII)
GROUPED = re.compile(r"([+-]?[1-9]\d{0,2}([,. '])\d{3}(?:\2\d{3})*)(?:(?!\2)[.,](\d+))?", re.ASCII)
# The pages write decimals with a point, so 3.141 is one. Nobody needs the last zero of 1.250 unless it means 1250.
AMBIGUOUS = re.compile(r"[+-]?[1-9]\d{0,2}(,\d{3}|\.\d\d0)", re.ASCII)


def read_number(typed: str) -> int | float:
    text = " ".join(typed.replace("\N{MINUS SIGN}", "-").split())
    if AMBIGUOUS.fullmatch(text):
        whole, decimal = re.sub("[.,]", "", text), Decimal(text.replace(",", ".")).normalize()
        raise Invalid(f"{text} is ambiguous. Write {whole} or {decimal:f}.")
    if PLAIN.fullmatch(text):
        text = text.replace(",", ".")
    elif grouped := GROUPED.fullmatch(text):
        text = grouped[1].replace(grouped[2], "") + (f".{grouped[3]}" if grouped[3] else "")
    else:
        raise Invalid("Write a number, such as 1250 or 12.50.")
    exact = Decimal(text)
    if text.lstrip("+-").isdigit():
        if int(exact) in INT64:
            return int(exact)
    elif Decimal(repr(float(exact))) == exact:
        return float(exact)
    raise Invalid("This number has more digits than can be kept exactly.")
