"""What a listing's first page says of the others: which links may lead on, and how far."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import parse_qsl, urlsplit

from scrapline.domain.errors import ScrapeError
from scrapline.extract.onward import number_of
from scrapline.learn.discover.columns import Keys
from scrapline.learn.discover.groups import Group
from scrapline.learn.inducer import selector_for_one
from scrapline.learn.names import quoted_css, steps_of
from scrapline.page.documents.nearest import PLAIN_NAME
from scrapline.page.documents.selectors import parse_selector
from scrapline.page.outline import Element, Outline
from scrapline.page.words import words, words_of

_ONWARD = (
    r"next|older|ältere|plus anciens|anteriores|oudere|suivante?|weiter|nächste|siguiente"
    r"|próxim[ao]|seguinte|successiv[ao]|avanti"
    r"|volgende|nästa|næste|neste|seuraava|następna|další|далее|следующая|вперед|sonraki|次へ?"
    r"|次のページ|下一[页頁]|다음"
)
_OF_PAGES = r"go to|the|page|seite|página|pagina|sida|side|strona|страница"
_OF_PAGES += "|posts|entries|results|beiträge|articles|entradas|berichten"
_MORE = r"(load|show|view|see) more( \w+)?|more|mehr (laden|anzeigen)|ver más"
_MORE += r"|(voir|afficher) plus( de \w+)?"
# "Next 20" leads to a next page, and "Next 7 days" to something else.
_NEXT = re.compile(rf"(({_OF_PAGES}) )*({_ONWARD})( (\d+|{_OF_PAGES}|items))*|{_MORE}", re.I)
_ARROWS = "›>→❯▶▸⟩»≫"
# "« Older entries" leads on, though it points back.
_AROUND_A_LABEL = f" {_ARROWS}‹<←«.…"
_TO_THE_LAST = ("»", "≫", ">>")
_NAMED_NEXT = words("next")
_POINTS_ON = words("(chevron|angle|arrow|caret) right")
_PAGER = words("pagination|pager|paging|pages|pagenavi|page numbers?")
_CURRENT = (
    "[aria-current]",
    ".current",
    ".active",
    ".selected",
    ".is-active",
    "strong",
    "b",
    "span",
)
_PAGE_OF = re.compile(
    r"\b(?:page|seite|página|pagina) \d+ ?(?:of|von|de|di|sur|van|/) ?(\d+)", re.I
)
_TOTAL = re.compile(
    r"(?:\b(?:of|von|sur|de) )?(\d[\d,.]{0,8}) (?:results|products|items|jobs|entries|ergebnisse"
    r"|produkte|artikel|produits|résultats|resultados|productos)\b|\d ?[-–] ?\d+ of (\d[\d,]{0,8})",
    re.I,
)


@dataclass(frozen=True, slots=True)
class Lead:
    """A link that may be the next page's, with the ways in which `pages` could follow it."""

    url: str
    ways: tuple[Keys, ...]


def leads(outline: Outline, number: int) -> list[Lead]:
    """The likeliest first, and only on the page's own origin. `number` is the page's."""
    found: dict[str, list[Keys]] = {}
    for css in ("a[rel~=next]", "link[rel~=next]"):
        if url := target_of(outline, css):
            found.setdefault(url, []).append({"next": css})
    numbered = _numbered(outline, number + 1)
    onward = filter(_says_next, _links(outline))
    # Where pages have numbers, » may well lead to the last.
    for link in sorted(onward, key=_doubtfulness):
        url = _address(outline, link)
        if url and (not numbered or url in (_address(outline, one) for one in numbered)):
            found.setdefault(url, []).extend({"next": css} for css in _ways_to(link))
    for link in numbered[:1]:
        if url := _address(outline, link):
            found.setdefault(url, []).extend(_by_number(outline, link, url, number + 1))
    origin = urlsplit(outline.page.url)[:2]
    return [
        Lead(url, tuple(w for w in ways if "param" in w or target_of(outline, w["next"]) == url))
        for url, ways in found.items()
        if urlsplit(url)[:2] == origin and url != outline.page.url
    ]


def target_of(outline: Outline, css: str) -> str | None:
    """Where `pages: {next: CSS}` would go from this page."""
    try:
        nodes = outline.page.root.select(parse_selector(css))
        link = nodes[0].pointer() if nodes else None
        is_link = link and not link.startswith(("#", "javascript:"))
        return outline.page.absolute(link) if link and is_link else None
    except (ScrapeError, ValueError):
        return None


def page_count(group: Group) -> int | None:
    """By the highest number among its pager's links, or by a total that the page states."""
    outline, counts = group.outline, []
    for link in _links(outline):
        if _is_in_a_pager(link) or _is_a_page_number(link):
            counts.append(number_of(link.attributes["href"]))
            counts += [int(link.text)] if re.fullmatch(r"[0-9]{1,4}", link.text) else []
    for element in outline.elements:
        if 0 < element.size < 80 and element.own_size and not element.is_hidden:
            counts += map(int, _PAGE_OF.findall(element.text))
            if not element.links and (total := _TOTAL.search(element.text)):
                items = int(re.sub(r"\D", "", total[1] or total[2]))
                counts.append(math.ceil(items / len(group.rows)))
    return max(counts, default=None)


def button_for_more(outline: Outline) -> str | None:
    """Its selector, if the page has one that loads more rows by a script."""
    for element in outline.elements:
        is_control = element.tag == "button" or (element.tag == "a" and not element.links)
        is_in_view = not (element.is_hidden or element.is_furniture)
        if (
            is_control
            and is_in_view
            and 8 < element.size < 30
            and re.fullmatch(_MORE, element.text, re.I)
        ):
            return selector_for_one(outline, element)
    return None


def _links(outline: Outline) -> list[Element]:
    return [e for e in outline.elements if e.tag == "a" and e.links and e.size < 40]


def _address(outline: Outline, link: Element) -> str | None:
    try:
        return outline.page.absolute(link.attributes["href"])
    except ValueError:
        return None


def _says_next(link: Element) -> bool:
    labels = [link.text, *(link.attributes.get(name, "") for name in ("aria-label", "title"))]
    if label := next(filter(None, (text.strip(_AROUND_A_LABEL) for text in labels)), None):
        return _NEXT.fullmatch(label) is not None
    is_an_arrow = (link.text != "" and link.text in _ARROWS) or bool(_icons_of(link))
    return is_an_arrow or any(_NAMED_NEXT.search(e.hint) for e in (link, link.parent) if e)


def _doubtfulness(link: Element) -> tuple[bool, bool, int]:
    """An icon may lead to an item, and » to the last page. Pagers stand late in the page."""
    return not link.text and bool(_icons_of(link)), link.text in _TO_THE_LAST, -link.index


def _icons_of(link: Element) -> list[str]:
    """The classes by which it shows an arrow to the right."""
    names = link.children[0].classes if len(link.children) == 1 else ()
    return [n for n in names if PLAIN_NAME.fullmatch(n) and _POINTS_ON.search(words_of(n))]


def _ways_to(link: Element) -> Iterator[str]:
    """None of them by its position, which is another on the next page."""
    for element, suffix in ((link, ""), (link.parent, " a")):
        steps = steps_of(element) if element else ()
        yield from (step.css + suffix for step in steps if "next" in step.css.lower())
    for name in ("aria-label", "title"):
        if (label := link.attributes.get(name)) and not re.search(r"\d", label):
            yield f"a[{name}={quoted_css(label)}]"
    yield from (f"{box}a:has(> .{name})" for name in _icons_of(link) for box in (*_boxes(link), ""))
    if '"' not in link.text and (counted := re.match(r"\D+ (?=\d)", link.text)):
        # "Next 20" is "Next 4" before the last page.
        alike = 'translate(normalize-space(), "123456789", "000000000")'
        yield f'xpath://a[starts-with({alike}, "{counted[0]}0")]'
    if link.text:
        yield from (f"{box}a:contains({quoted_css(link.text)})" for box in (*_boxes(link), ""))
        if '"' not in link.text:
            yield f'xpath://a[normalize-space()="{link.text}"]'


def _boxes(link: Element) -> list[str]:
    named = (steps_of(outer)[0] for outer in list(link.ancestors())[:4])
    return [f"{step.css} " for step in named if step.cost < 1.7 or step.css == "nav"][:2]


def _numbered(outline: Outline, number: int) -> list[Element]:
    """The links to that page: by their text, or else by their address and place in a pager."""
    links = _links(outline)
    by_text = [link for link in links if link.text == str(number) and _is_a_page_number(link)]
    addressed = (link for link in links if number_of(link.attributes["href"]) == number)
    return by_text or [link for link in addressed if _is_in_a_pager(link)]


def _is_in_a_pager(link: Element) -> bool:
    return any(_PAGER.search(outer.hint) for outer in list(link.ancestors())[:4])


def _is_a_page_number(link: Element) -> bool:
    """It stands among the numbers before and after it."""
    if not re.fullmatch("[0-9]{1,4}", link.text):
        return False
    box = next((outer for outer in link.ancestors() if outer.size > link.size), None)
    others = (child.text for child in box.children[:30] if child.size < 30) if box else ()
    figures = set(
        re.findall(r"\d+", " ".join([*others, box.text if box and box.size < 99 else ""]))
    )
    return not figures.isdisjoint(str(int(link.text) + step) for step in (-1, 1))


def _by_number(outline: Outline, link: Element, url: str, number: int) -> Iterator[Keys]:
    here, there = urlsplit(outline.page.url), urlsplit(url)
    for box in (*_boxes(link), ""):
        for current in _CURRENT if box else _CURRENT[:1]:
            yield {"next": f"{box}{current} + a"}
            yield {
                "next": f"{box}li{current} + li a"
                if current[0] in ".["
                else f"{box}li:has({current}) + li a"
            }
    changed = [pair for pair in parse_qsl(there.query) if pair not in parse_qsl(here.query)]
    if here.path == there.path and len(changed) == 1 and changed[0][1] == str(number):
        yield {"param": changed[0][0]}
