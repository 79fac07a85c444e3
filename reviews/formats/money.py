"""Recognising and writing amounts of money."""

import re
from decimal import Decimal
from typing import Any

from babel.numbers import format_currency, is_currency

MONEY_KEY = re.compile(r"(\w+_)?(amount|total|subtotal|price|cost|balance|fee)")


def currency_of(key: str, record: dict[str, Any]) -> str | None:
    """If this key of the record names an amount of money."""
    currency = record.get("currency")
    return currency if MONEY_KEY.fullmatch(key) and isinstance(currency, str) and is_currency(currency) else None


def money(value: Any, currency: str) -> str | None:
    """The amount with its currency's decimals, and more if it has more. None if it is no plain number."""
    # Text is shown as money only if that leaves its digits as they are: "1.250" may mean a thousand and more.
    if isinstance(value, str) and not re.fullmatch(r"-?[0-9]+\.[0-9]{2}", value):
        return None
    if not re.fullmatch(r"-?(0|[1-9][0-9]{0,17})(\.[0-9]{1,8})?", str(value)):
        return None
    return format_currency(Decimal(str(value)), currency, "#,##0.00", locale="en", decimal_quantization=False)
