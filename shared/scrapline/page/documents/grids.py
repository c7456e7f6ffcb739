"""The columns of HTML tables, for `:nth-col()`, with cells that span rows or columns."""

from selectolax.lexbor import LexborNode

_MOST_COLUMNS = 200

Row = list[LexborNode | None]


class Grids:
    """Of one document. Each table is laid out once."""

    def __init__(self) -> None:
        self._rows: dict[int, Row] = {}

    def cells_of(self, row: LexborNode) -> Row:
        """For each column, the cell that covers it in this row."""
        if row.tag == "tr" and row.parent and row.mem_id not in self._rows:
            self._lay_out(row.parent)
        return self._rows.get(row.mem_id, [])

    def _lay_out(self, section: LexborNode) -> None:
        from_above: dict[int, tuple[LexborNode, int]] = {}  # by column, with the rows it has left
        for row in (child for child in section.iter() if child.tag == "tr"):
            taken, column = dict(from_above), 0
            for cell in (child for child in row.iter() if child.tag in ("td", "th")):
                while column in taken:
                    column += 1
                height = _span(cell, "rowspan")
                for _ in range(min(_span(cell, "colspan"), _MOST_COLUMNS - column)):
                    taken[column] = cell, height
                    column += 1
            width = max(taken, default=-1) + 1
            self._rows[row.mem_id] = [taken[n][0] if n in taken else None for n in range(width)]
            from_above = {n: (cell, left - 1) for n, (cell, left) in taken.items() if left > 1}


def _span(cell: LexborNode, name: str) -> int:
    written = cell.attrs.sget(name).strip()[:5]
    if not (written.isascii() and written.isdigit()):
        return 1
    return int(written) or (1 if name == "colspan" else 100_000)  # 0 rows means all that are left
