"""Which stored scrap a sheet's row is, after the sheet has been sorted, widened or corrected."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping
from dataclasses import dataclass
from itertools import count

from scrapline.domain.spec.spec import Spec


@dataclass(frozen=True, slots=True)
class SheetRow:
    """One scrap that a sheet makes."""

    family: str  # the name before the slash
    spec: Spec
    words: frozenset[str]  # every part that its name could have had, in any order of columns
    figures: frozenset[str]  # its other cells, such as prices, which may be a name by chance
    is_numbered: bool = False  # its name is its row's number, which says little


def kept_names(
    rows: Mapping[str, SheetRow],  # of one family, by the name that each would get if new
    stored: Mapping[str, Spec],
    taken: Collection[str] = (),  # by scraps from elsewhere
) -> dict[str, str]:
    """By each row's new name: that of the stored scrap that it is, or else a free one."""
    pairs = _Pairs(rows, stored)
    pairs.by(lambda name, spec: (name, spec.url))
    pairs.by_words(at_its_address=True)
    if not any(row.is_numbered for row in rows.values()):
        pairs.by(lambda name, _: name)  # its address was corrected
    pairs.by(lambda _, spec: spec.json)
    # Rows that all post to one address are not told apart by it.
    shared = Counter(row.spec.url for row in rows.values())
    pairs.by(lambda _, spec: spec.url if shared[spec.url] == 1 else None)
    pairs.by_words(at_its_address=False)
    pairs.by(lambda name, _: name)
    names, kept = pairs.found, set(pairs.found.values())
    used = {*rows, *stored, *taken}
    for name in pairs.rows:
        free = (f"{name} {n}" for n in count(2) if f"{name} {n}" not in used)
        names[name] = next(free) if name in kept else name
        used.add(names[name])
    return names


class _Pairs:
    """Each step pairs the rows and the scraps that are left, where only one pairing is possible."""

    def __init__(self, rows: Mapping[str, SheetRow], stored: Mapping[str, Spec]) -> None:
        self.rows, self._stored = dict(rows), dict(stored)
        self.found: dict[str, str] = {}

    def by(self, key: Callable[[str, Spec], Hashable]) -> None:
        index = defaultdict(list)
        for name, spec in self._stored.items():
            index[key(name, spec)].append(name)
        index.pop(None, None)
        self._take({name: index.get(key(name, row.spec), []) for name, row in self.rows.items()})

    def by_words(self, *, at_its_address: bool) -> None:
        """A scrap is the row that has every part of its name."""
        family = next((row.family for row in self.rows.values()), "")
        index = defaultdict(list)
        for name, spec in self._stored.items():
            parts = name.removeprefix(f"{family}/").split("/")
            index[at_its_address and spec.url, parts[0]].append((name, parts))

        def named_by(row: SheetRow) -> Iterable[str]:
            words = row.words | row.figures if at_its_address else row.words
            keys = ((at_its_address and row.spec.url, word) for word in words)
            near = (one for key in keys for one in index.get(key, ()))
            return (name for name, parts in near if words.issuperset(parts))

        self._take({name: list(named_by(row)) for name, row in self.rows.items()})

    def _take(self, candidates: Mapping[str, list[str]]) -> None:
        single = {row: names[0] for row, names in candidates.items() if len(names) == 1}
        wanted = Counter(single.values())
        for row, name in single.items():
            if wanted[name] == 1:
                self.found[row] = name
                del self.rows[row], self._stored[name]
