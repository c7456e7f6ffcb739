"""The headings of a table's columns."""

from functools import lru_cache

from scrapline.page.outline import Element, Outline

_ROWS_LOOKED_AT = 4


def headings_of(outline: Outline, row: Element) -> list[str]:
    """One for each column, or none."""
    table = next((outer for outer in row.ancestors() if outer.tag == "table"), None)
    heading = _heading_row(table) if table else None
    if heading is None or heading is row:
        return []
    cells = map(outline.element_of, outline.page.grids.cells_of(heading.node))
    return [cell.text if cell else "" for cell in cells]


def is_heading_row(row: Element) -> bool:
    """By its tags, or, where it has plain cells, by all of them being bold."""
    cells = [cell for cell in row.children if cell.size]
    if row.tag != "tr" or not cells:
        return False
    if (row.parent and row.parent.tag == "thead") or all(cell.tag == "th" for cell in cells):
        return True
    return len(cells) > 1 and all(map(_is_bold, cells)) and not any(map(str.isdigit, row.text))


@lru_cache(maxsize=1)
def _heading_row(table: Element) -> Element | None:
    rows = [row for part in table.children[:4] for row in part.children[:_ROWS_LOOKED_AT]]
    headings = [row for row in rows if is_heading_row(row)]
    return max(headings, key=lambda row: len(row.children), default=None)


def _is_bold(cell: Element) -> bool:
    while cell.tag not in ("b", "strong", "th") and not cell.own_size:
        cell = max(cell.children, key=lambda child: child.size * (not child.hides))
    return cell.tag in ("b", "strong", "th")
