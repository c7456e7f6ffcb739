"""Where reader 1 read a value otherwise. None of this is to be improved."""

from typing import Any

from scrapline.extract.earlier_reader.stock import in_stock
from scrapline.page.values import convert as today
from scrapline.page.values.dates import read_plain_date
from scrapline.page.values.numbers import UnreadableError, read_prices


def convert(value: Any, kind: str, locale: str | None, *, machine: bool = False) -> Any:
    if not isinstance(value, str) or kind not in ("money", "bool", "date"):
        return today.convert(value, kind, locale, machine=machine)
    if kind == "date":
        return read_plain_date(value, locale)
    if kind == "money" and (price := next(read_prices(value, locale, machine=machine), None)):
        return price.to_json()
    answer = today.YES_OR_NO.get(value.lower().strip(" .!"), in_stock(value))
    if kind == "money" or answer is None:
        raise UnreadableError("could not be read")
    return answer
