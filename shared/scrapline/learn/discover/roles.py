"""Which columns are a row's title, link, price and date, by what their values are."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from urllib.parse import urlsplit

from scrapline.domain.sameness import essence
from scrapline.domain.stamps.words import names_of
from scrapline.learn.discover.columns import Column, Keys, covering, field_of
from scrapline.learn.discover.evidence import share, weighed
from scrapline.learn.discover.row_prices import price_columns
from scrapline.page.outline import HEADINGS, Element
from scrapline.page.values.prices import is_amount
from scrapline.page.words import words

_TITLE = words("title|name|heading|headline|subject|label|summary")
_NOT_TITLE = words(
    "author|byline|user|brand|vendor|category|tags?|date|time|rating|stars?|reviews?|badge|sku"
    "|price|compare|wishlist|button|btn|swatch|colou?r|excerpt|desc(ription)?|snippet|url|id"
    "|sr only"
)
_NOT_LINK = re.compile(
    r"(?<![a-z])(vote|upvote|log-?in|sign-?in|cart|wish-?list|compare|share|sharer|quick-?view"
    r"|reply|hide|flag)(?![a-z-])|\.(jpe?g|png|webp|gif)($|\?)",
    re.I,
)
_LINK, _PICTURE = words("link|url|href"), words("images?|img|thumb[a-z]*|photos?|media|enclosure")
_IDENTIFIER = re.compile(r"(^|_)(id|no|nr|number|ref|reference|sku|code|docket|isbn|guid)$")
_OF_A_TAG = words("tags?|category|brand|swatch|rating|reviews?")
_CUT_SHORT = re.compile(r"\s*(\.\.\.|…)$")
_MOVES_BY_ITSELF = re.compile(
    r"\b(ago|today|yesterday|vor \d|il y a|hace \d|left|remaining)\b", re.I
)
_MAY_BE_A_DATE = re.compile(r"(?<!\d)(19|20)\d\d(?!\d)|\d[./-]\d\d?[./-]\d")
_AROUND_A_DATE = re.compile(
    r"\b(posted|published|updated|added|date|due|until|deadline|closes|closing|from|uhr|vom|del"
    r"|publiée?|veröffentlicht|(?-i:[A-Z]{3,4}))\b",
    re.I,
)
_LONGEST_DATE = 60


def card_fields(columns: Sequence[Column]) -> Keys:
    """Only the title is required, so that one odd item does not fail the scrap."""
    if (title := title_column(columns)) is None:
        return {}
    fields: Keys = {"title": field_of([title], "text", optional=title.coverage < 1)}
    if links := link_columns(columns, title):
        is_always = all(any(c.cells[row] for c in links) for row in range(len(title.cells)))
        fields["link"] = field_of(links, "url", optional=not is_always)
    if prices := price_columns(columns):
        fields["price"] = field_of(prices, "money", optional=True)
    if date := _best(columns, lambda c: _date_score(c) if c is not title else 0):
        fields["date"] = date_field(date)
    if not prices and (text := _best(columns, lambda column: _prose_score(column, title))):
        fields["text"] = field_of([text], "text", optional=True)
    if not (links or prices) and (whole := _whole_row(columns, title)):
        fields["text"] = field_of([whole], "text", optional=True)
    return fields


def _whole_row(columns: Sequence[Column], title: Column) -> Column | None:
    """A row that leads nowhere is all that there is of its item, so none of it is left unread."""
    rows = (c for c in columns if ":scope" in c.spellings and not c.attribute)
    return next((row for row in rows if row.length > 1.3 * title.length and row.source), None)


def title_column(columns: Sequence[Column]) -> Column | None:
    title = _best(columns, title_score)
    if title is None or not any(map(_CUT_SHORT.search, title.texts)):
        return title
    return _best(columns, lambda column: _completes(column, title)) or title


def link_columns(columns: Sequence[Column], title: Column) -> list[Column]:
    """In each row, the link that its title is, or else the one that it repeats most."""
    links = [column for column in columns if column.is_link]
    best = _best(links, lambda column: _link_score(column, title, links))
    if best is None or best.coverage == 1:
        return [best] if best else []
    unlinked = {row for row, cell in enumerate(best.cells) if not cell}
    others = [link for link in links if link is not best]
    titled = covering(others, lambda column, row: _is_around(column, title, row), unlinked)
    return [best, *titled[:1]]


def date_field(column: Column) -> str | Keys:
    """A date that could be read two ways fails a run, so the order of its parts is settled now."""
    locale = None if _reads_as_dates(column, None) and not _is_numeric(column) else _order(column)
    if locale is None and not _reads_as_dates(column, None):
        return field_of([column], "text", optional=True)
    return field_of([column], "date", optional=True, locale=locale)


def is_date(column: Column) -> bool:
    if column.length > _LONGEST_DATE or column.is_link:
        return False
    if not all(_MAY_BE_A_DATE.search(text) for text in column.texts[:3]):
        return False
    is_whole = share(column.texts, _is_only_a_date) > 0.7
    return is_whole and any(_reads_as_dates(column, locale) for locale in (None, "en-US", "en-GB"))


def names_an_id(name: str) -> bool:
    return _IDENTIFIER.search(name) is not None


def _is_only_a_date(text: str) -> bool:
    """ "Pending Review (7/11/2026)" is a status, which a date would lose."""
    others = re.findall(r"[^\W\d]{3,}", _AROUND_A_DATE.sub("", text))
    if not others:
        return True
    names = re.compile(f"{names_of('months')}|{names_of('days')}", re.I)
    return all(map(names.fullmatch, others))


def moves_by_itself(column: Column) -> bool:
    return share(column.texts, _MOVES_BY_ITSELF.search) > 0.3 and column.length < _LONGEST_DATE


def key_of(items: Sequence[Keys]) -> list[str]:
    """The fields that tell the items apart, and will be the same tomorrow."""
    names = [n for n in (items[0] if items else ()) if all(isinstance(i[n], str) for i in items)]
    # A later column may happen to be unique today, and be the very thing that changes.
    leading = [
        *(n for n in names if _holds_ids(n, items)),
        *(n for n in ("link", "title") if n in names),
        *(n for n in names if names_an_id(n) or n.endswith("name")),
        *names[:1],
    ]
    # A query that is not needed to tell links apart is likely to hold a position or a visit's id.
    if "link" in names and _has_needless_queries([item["link"] for item in items]):
        leading.sort(key=lambda name: name != "title")
    choices = [[name] for name in leading]
    choices += [[one, two] for one in leading[:2] for two in names[:4] if one != two]

    def variety(key: list[str]) -> float:
        return len({tuple(essence(item[name]) for name in key) for item in items}) / len(items)

    unique = next((key for key in choices if variety(key) == 1), None)
    # A shop may show one product twice.
    return unique or next((key for key in choices if variety(key) > 0.8), [])


def _holds_ids(name: str, items: Sequence[Keys]) -> bool:
    """An id outlasts a link. A feed's guid does not always."""
    is_first = name == next(iter(items[0])) and name != "link"
    codes = (
        re.fullmatch(r"[A-Z#]{1,6}[-/ ]?\d[\w/.-]*|\d{4,}([-/][\w/-]+)?", i[name]) for i in items
    )
    return (names_an_id(name) and name != "guid") or (is_first and all(codes))


def _best(columns: Iterable[Column], score: Callable[[Column], float]) -> Column | None:
    scored = sorted(((score(column), column) for column in columns), key=lambda pair: -pair[0])
    return next((column for points, column in scored[:8] if points > 0 and column.source), None)


def title_score(column: Column) -> float:
    texts, elements = column.texts, column.elements
    if column.coverage < 0.6 or column.is_link or column.attribute in ("src", "datetime"):
        return 0
    if column.variety < 0.3 or column.length > 1000:
        return 0
    if not all(isinstance(value, str) for value in column.values(None) if value):
        return 0
    is_text = column.attribute is None
    signals = (
        (4.0, column.coverage**3),
        (3.0, column.variety),
        (2.0, is_text and share(elements, _is_heading)),
        (1.5, _TITLE.search(column.hint) is not None and is_text),
        (1.0, share(elements, _is_linked)),
        (1.5, min(column.length, 40) / 40),
        (-2.0, min(max(column.length - 120, 0), 200) / 200),
        (-2.0, _NOT_TITLE.search(column.hint) is not None and not _TITLE.search(column.hint)),
        (-1.0, _NOT_TITLE.search(column.hint) is not None),
        (-2.5, is_text and share(elements, _has_several_parts)),
        (-5.0, share(texts, lambda text: is_amount(text) or not re.search(r"[^\W\d]", text))),
        (-3.0, moves_by_itself(column)),
        (-2.0, share(elements, lambda element: element.is_hidden)),
        (-0.8, not is_text),
        (-0.3, column.cost),
    )
    return weighed(signals) - 3


def _completes(column: Column, short: Column) -> float:
    """Whether it has whole the titles that are cut short. An image's `alt` is the last choice."""
    pairs = [
        (one.text, two and two.text)
        for one, two in zip(short.cells, column.cells, strict=True)
        if one
    ]
    is_whole = all(whole and whole.startswith(_CUT_SHORT.sub("", cut)) for cut, whole in pairs)
    if not is_whole or column.length <= short.length - 3 or column.texts == short.texts:
        return 0
    return 10 - column.cost - (column.attribute == "alt") if column.attribute else 0


def _link_score(column: Column, title: Column, links: list[Column]) -> float:
    rows = [row for row, cell in enumerate(column.cells) if cell][:20]
    if column.coverage < 0.5 or len(set(column.texts)) < min(2, len(column.texts)):
        return 0

    def is_repeated(row: int) -> bool:
        own = column.cells[row]
        others = (cell for link in links if (cell := link.cells[row]) and own)
        return any(own and c.text == own.text and c.element is not own.element for c in others)

    signals = (
        (3.0, column.coverage),
        (3.0, column.variety),
        (3.0, share(rows, lambda row: _is_around(column, title, row))),
        (1.0, share(rows, is_repeated)),
        (1.0, not column.elements and _LINK.search(column.hint)),
        (-4.0, not column.elements and _PICTURE.search(column.hint)),
        (0.5, share(column.elements, lambda element: element.size > 3)),
        (-4.0, share(column.texts, _NOT_LINK.search)),
        (-2.5, share(column.elements, lambda element: _OF_A_TAG.search(element.hint))),
        (-0.3, column.cost),
    )
    return weighed(signals) - 2.5


def _date_score(column: Column) -> float:
    if column.coverage < 0.5 or column.attribute not in (None, "datetime", "content", "title"):
        return 0
    is_stated = column.attribute == "datetime"
    points = 5 + 3 * column.coverage + is_stated - column.cost / 3 - column.length / 30
    return points if is_date(column) and not moves_by_itself(column) else 0


def _prose_score(column: Column, title: Column) -> float:
    if column.attribute or column.is_link or column.coverage < 0.7 or column.variety < 0.8:
        return 0
    pairs = zip(column.cells, title.cells, strict=True)
    if column.length < 60 or any(one and two and two.text in one.text for one, two in pairs):
        return 0
    return (
        min(column.length, 400) / 100
        + 2 * column.coverage
        - column.cost / 3
        - 3 * share(column.elements, _has_several_parts)
    )


def _reads_as_dates(column: Column, locale: str | None) -> bool:
    sample = column.sample(12)
    return sum(map(bool, sample.values("date", locale))) >= 0.8 * len(sample.texts)


def _is_numeric(column: Column) -> bool:
    return any(re.search(r"(?<!\d)\d\d?[./-]\d\d?[./-]\d", text) for text in column.texts)


def _order(column: Column) -> str | None:
    """A locale with the order of day and month that the column's own dates show."""
    found = (re.search(r"(?<![\d./-])(\d\d?)[./-](\d\d?)[./-]\d", text) for text in column.texts)
    orders = Counter(
        "en-GB" if int(m[1]) > 12 else "en-US"
        for m in found
        if m and max(map(int, m.groups())) > 12
    )
    return next(iter(orders)) if len(orders) == 1 else None


def _has_needless_queries(links: list[str]) -> bool:
    parts = [urlsplit(essence(link)) for link in links]
    paths, queries = {part[:3] for part in parts}, {part.query for part in parts}
    return len(paths) == len(parts) and any(len(query) > 20 or "&" in query for query in queries)


def _is_around(link: Column, title: Column, row: int) -> bool:
    one, two = (cell and cell.element for cell in (link.cells[row], title.cells[row]))
    return bool(one and two and (one.holds(two) or two.holds(one)))


def _close_to(element: Element) -> list[Element]:
    """Itself, and what wraps it or is wrapped by it with little else."""
    close = [element]
    for outer in element.ancestors():
        if outer.size > 1.3 * element.size + 3 or len(close) > 3:
            break
        close.append(outer)
    inner = element
    while inner.children and not inner.own_size:
        inner = max(inner.children, key=lambda child: child.size)
        if inner.size < 0.8 * element.size:
            break
        close.append(inner)
    return close


def _is_heading(element: Element) -> bool:
    return any(
        e.tag in (*HEADINGS, "summary", "dt") or e.attributes.get("role") == "heading"
        for e in _close_to(element)
    )


def _is_linked(element: Element) -> bool:
    return any(e.tag == "a" for e in _close_to(element))


def _has_several_parts(element: Element) -> bool:
    """As a box does that holds a title and more."""
    while len(parts := [child for child in element.children if child.size]) == 1:
        if element.own_size:
            return False
        element = parts[0]
    return len(parts) > 1 and element.own_size < element.size / 2 and element.tag not in HEADINGS
