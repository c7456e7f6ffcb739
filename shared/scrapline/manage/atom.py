"""Changes as an Atom feed, in the words of an alert."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import islice
from xml.etree.ElementTree import Element, SubElement, tostring

from scrapline.domain.alerts.inert import one_line, safe_link
from scrapline.domain.alerts.mail import as_html
from scrapline.domain.alerts.notes import Note
from scrapline.domain.alerts.rows import Row, within_limits
from scrapline.domain.limits import MB
from scrapline.domain.plurals import count
from scrapline.domain.scheduling.run import Run

_MOST_ENTRIES, _MOST_OF_A_RUN = 1000, 200
_LARGEST = 2 * MB  # with one more entry, still within a function's reply
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def feed(feed_id: str, title: str, runs: Iterable[Run], began_at: datetime) -> bytes:
    """`runs` come newest first."""
    root = Element("feed", xmlns="http://www.w3.org/2005/Atom")
    _add(root, id=f"urn:scrapline:share:{feed_id}", title=f"Scrapline: {title}")
    _add(SubElement(root, "author"), name="Scrapline")
    updated, size = SubElement(root, "updated"), 0
    for entry in islice((one for run in runs for one in _entries(run)), _MOST_ENTRIES):
        root.append(entry)
        if (size := size + len(tostring(entry, "utf-8"))) > _LARGEST:
            break
    updated.text = root.findtext("entry/updated") or began_at.isoformat(timespec="seconds")
    written: bytes = tostring(root, "utf-8", xml_declaration=True)
    return written


def _entries(run: Run) -> Iterator[Element]:
    if (more := len(run.changes) - _MOST_OF_A_RUN) > 0:
        said = f"{count(len(run.changes), 'change')}, of which {more:,} are not in this feed"
        row = Row(scrap=run.scrap, subject=run.scrap, lines=[said], page=safe_link(run.link))
        yield _entry(run, "more", row)
    for position, change in enumerate(run.changes[:_MOST_OF_A_RUN]):
        yield _entry(run, str(position), Row.of(change, run.scrap, run.link))


def _entry(run: Run, place: str, row: Row) -> Element:
    """A run's changes are never rewritten, so a place among them is a lasting id."""
    entry, title = Element("entry"), one_line(f"{row.subject}: {row.headline}")
    _add(entry, id=f"urn:scrapline:change:{run.id}:{place}", title=title)
    _add(entry, updated=run.started_at.isoformat(timespec="seconds"))
    _add(SubElement(entry, "author"), name=run.scrap)
    if link := row.link or row.page:
        SubElement(entry, "link", href=link)
    html = as_html(Note(title=title, rows=within_limits([row]), changes=1))
    SubElement(entry, "content", type="html").text = _NOT_XML.sub("\ufffd", html)
    return entry


def _add(parent: Element, **texts: str) -> None:
    for tag, text in texts.items():
        SubElement(parent, tag).text = _NOT_XML.sub("\ufffd", text)
