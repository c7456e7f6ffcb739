"""Repairing a listing: which rows are the old list's, and which column is each field."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace

from scrapline.domain.changes.moved_links import moved_links, with_links_moved
from scrapline.domain.items import Item, show
from scrapline.domain.spec.recipe import Field
from scrapline.domain.spec.repairs import Repair
from scrapline.learn.discover.columns import Column, Keys, covering
from scrapline.learn.discover.evidence import share
from scrapline.learn.discover.groups import Group, groups_of
from scrapline.learn.discover.listings import trimmed
from scrapline.learn.discover.records import lists_in_data
from scrapline.learn.discover.row_prices import price_columns
from scrapline.learn.discover.rows import Rows, rows_of
from scrapline.learn.repair.case import Case, matches
from scrapline.learn.repair.next_link import repaired_pages
from scrapline.learn.repair.profiles import (
    Fit,
    Profile,
    essential,
    telling_words,
    words_around,
)
from scrapline.learn.repair.shapes import Shape
from scrapline.learn.repair.verdicts import judge_listing, objection_to, returned
from scrapline.learn.repair.walls import is_merely_empty
from scrapline.learn.repair.witnesses import gist
from scrapline.page.outline import Element
from scrapline.page.words import words_of

_GROUPS_READ, _VERIFIED, _ROWS_COMPARED = 8, 4, 12
_LEAST_ROLE = 0.3  # of a field, where none of its old values is left
_AS_A_PART = 0.15  # what a whole list may score less than one of its sections
_STAYS = 0.12  # in favour of a selector that the user chose and that still fits


@dataclass(frozen=True, slots=True, kw_only=True)
class _Rows:
    rows: Rows
    fits: dict[str, list[Fit]]  # for each field, its selectors in order; none to leave it alone
    score: float


def repair_listing(case: Case) -> Repair:
    if is_merely_empty(case):
        return Repair(verdict="none", reason="Its list is still there, and is empty.")
    search = _Search(case)
    candidates = sorted(filter(None, map(search.candidate, search.lists())), key=lambda c: -c.score)
    # Other rows around the same text would only be a way round the user's own selectors.
    candidates = [c for c in candidates if not search.repeats_unchanged(c, candidates)]
    verified: list[tuple[_Rows, Keys, list[Item]]] = []
    for candidate in candidates:
        keys = search.keys_of(candidate)
        if keys and (items := case.items_by(keys)):
            verified.append((candidate, keys, items))
        if len(verified) == _VERIFIED:
            break
    if not verified:
        return Repair(verdict="none", reason="No list on the page has all of its fields.")
    # A list that has some of its items is the one to judge, however small it is.
    verified.sort(key=lambda one: not returned(case.past.items, one[2]))
    if not returned(case.past.items, verified[0][2]):
        part = verified[0][0]
        verified.sort(key=lambda one: not search.is_the_whole_of(one[0], part))
    best, keys, items = verified[0]
    rivals = [(best.score - other.score, its) for other, _, its in verified[1:] if its != items]
    old, moved = case.past.items, moved_links(case.recipe, case.past.items, items)
    if has_moved := moved and all(search.is_plainly(name, best) for name in moved):
        old = with_links_moved(case.recipe, old, items)
    verdict, reason = judge_listing(case, old, keys, items, best.score, rivals, best.rows.group)
    if verdict == "proposed" and not returned(old, items) and not search.is_unchanged(best):
        fits = [its[0] for its in best.fits.values() if its]
        if objection := objection_to(case, items, fits, best.rows.group):
            verdict, reason = "none", objection
    if verdict == "none":
        return Repair(verdict="none", reason=reason)
    if has_moved and verdict == "sure":
        reason += " Their addresses have moved, which is not reported as a change."
    pages, doubt = repaired_pages(case, len(items))
    if doubt:
        verdict, reason = "proposed", f"{reason} {doubt}"
    return case.repair(verdict, reason, keys | pages, items)


class _Search:
    def __init__(self, case: Case) -> None:
        self._case, recipe = case, case.recipe
        # Without `fields`, an item is its text.
        fields = recipe.selected or (
            {"text": Field(sources=(":scope",))} if recipe.field_types else {}
        )
        self._profiles = [Profile(case, name, field) for name, field in fields.items()]
        self._count = case.old_count
        old = case.old_outline
        rows = [
            row for scope in case.old_scopes[:1] if old and (row := old.element_at(scope.identity))
        ]
        self._words = telling_words(words_of(recipe.items or "")).union(*map(words_around, rows))
        texts = [
            " ".join(v for v in map(show, item.values()) if "://" not in v)
            for item in case.past.items
        ]
        self._shape = Shape([scope.text() for scope in case.old_scopes[:40] if rows] or texts)
        own = (value for profile in self._profiles for value in profile.values)
        self._texts = {str(essential(value))[:40] for value in own if isinstance(value, str)}
        accounts = (one for profile in self._profiles for one in profile.foretold.accounts)
        self._foretold = frozenset[Hashable]().union(*accounts)
        self._unchanged: Rows | None = None

    def lists(self) -> Iterator[Rows]:
        case, outline = self._case, self._case.outline
        if outline is None or not self._profiles:
            yield from lists_in_data(case.document)
            return
        selector = case.recipe.items or ""
        still = (
            outline.element_at(node.identity) for node in matches(case.document.root, selector)
        )
        if rows := tuple(filter(None, still)):
            self._unchanged = replace(rows_of(Group(outline, rows)), find_selector=lambda: selector)
            yield self._unchanged
        holders = self._holders()
        case.deadline.remaining()
        promise = {group: self._promise(group, holders) for group in groups_of(outline)}
        likely = sorted(promise, key=lambda group: -promise[group])[:_GROUPS_READ]
        # Of wrappers around the same text, one is enough.
        distinct = {
            tuple((row.size, row.links) for row in group.rows): group
            for one in reversed(likely)
            for group in (one, trimmed(one))
        }
        yield from map(rows_of, distinct.values())
        if ">>" in selector or selector.startswith("ld:") or not holders:
            yield from lists_in_data(case.document)[:3]

    def candidate(self, rows: Rows) -> _Rows | None:
        self._case.deadline.remaining()
        if not self._profiles:  # whole records, which have to keep their members
            return _Rows(rows=rows, fits={}, score=rows.share)
        fits = self._assigned(rows)
        known = [profile for profile in self._profiles if profile.values]
        if any(not fits[profile.name] and not profile.field.optional for profile in known):
            return None
        if narrower := self._without_odd_rows(rows, fits):
            return self.candidate(narrower)
        scores = [fits[profile.name][0].score if fits[profile.name] else 0 for profile in known]
        group = rows.group
        score = sum(scores) / max(1, len(scores)) + 0.15 * self._in_number(rows.count)
        if group:
            score += 0.3 * self._in_place(group) + 0.1 * group.regularity - 0.3 * _is_aside(group)
        return _Rows(rows=rows, fits=fits, score=score + _STAYS * (rows is self._unchanged))

    def keys_of(self, candidate: _Rows) -> Keys | None:
        if (selector := candidate.rows.selector) is None:
            return None
        fields = dict(self._case.keys.get("fields", {}))
        for profile in self._profiles if fields else ():
            sources = [fit.column.source or "" for fit in candidate.fits[profile.name]]
            if sources and not set(sources) <= set(profile.field.sources):
                fields[profile.name] = profile.respelled(fields[profile.name], sources)
        return {"items": selector, "fields": fields} if fields else {"items": selector}

    def repeats_unchanged(self, candidate: _Rows, among: list[_Rows]) -> bool:
        own = next((other.rows for other in among if other.rows is self._unchanged), None)
        if not (own and own.group and candidate.rows.group) or candidate.rows is own:
            return False
        return candidate.rows.count == own.count and candidate.rows.group.overlaps(own.group)

    def is_the_whole_of(self, whole: _Rows, part: _Rows) -> bool:
        """A list that is cut into sections, where the old one left no such section out."""
        one, two, old = whole.rows.group, part.rows.group, self._case.old_outline
        if not (one and two and old and set(two.rows) < set(one.rows)) or self.is_unchanged(part):
            return False
        if whole.score < part.score - _AS_A_PART or len({_setting(row) for row in one.rows}) > 1:
            return False
        rows = {old.element_at(scope.identity) for scope in self._case.old_scopes}
        return not any(
            rows < set(group.rows) and len({_setting(row) for row in group.rows}) == 1
            for group in groups_of(old)
        )

    def is_unchanged(self, candidate: _Rows) -> bool:
        return candidate.rows is self._unchanged

    def is_plainly(self, name: str, candidate: _Rows) -> bool:
        """Whether a link is the only one of its rows, or has the same words as it had."""
        profile = next(profile for profile in self._profiles if profile.name == name)
        own = [fit.column for fit in candidate.fits[name][:1]]
        links = [
            c
            for c in candidate.rows.columns
            if own and c.attribute == own[0].attribute and c.is_link
        ]
        words = {element.text for column in own for element in column.elements}
        has_its_words = share(profile.old_cells, lambda old: old[0].text in words) > 0.3
        return has_its_words or all(set(link.texts) <= set(own[0].texts) for link in links)

    def _assigned(self, rows: Rows) -> dict[str, list[Fit]]:
        """The best pairs first, so that two fields do not take one column."""
        columns = rows.columns
        if not self._case.recipe.fields:
            columns = [
                column
                for column in columns
                if ":scope" in column.spellings and not column.attribute
            ]
        pairs = [
            (fit.score + _STAYS * _is_its_own(profile, fit.column), profile, fit)
            for profile in self._profiles
            for fit in filter(None, map(profile.fit, columns if profile.values else ()))
            if fit.kept or fit.role >= _LEAST_ROLE
        ]
        own = {profile: fit for _, profile, fit in pairs if _is_its_own(profile, fit.column)}
        if rows is self._unchanged:
            pairs = [
                one
                for one in pairs
                if one[1] not in own or one[2] is own[one[1]] or not one[2].yields_to(own[one[1]])
            ]
        fits: dict[str, list[Fit]] = {profile.name: [] for profile in self._profiles}
        taken: list[tuple[Profile, Column]] = []
        for _, profile, fit in sorted(pairs, key=lambda pair: -pair[0]):
            is_taken = any(
                c.texts == fit.column.texts
                and p.kind == profile.kind
                and p.values != profile.values
                for p, c in taken
            )
            if not (fits[profile.name] or is_taken) and fit.column.source:
                _keep_its_spelling(profile, fit.column)
                fits[profile.name] = self._with_fallbacks(profile, fit, columns)
                taken.append((profile, fit.column))
        return fits

    def _with_fallbacks(self, profile: Profile, fit: Fit, columns: list[Column]) -> list[Fit]:
        """A sale may have moved the old price to where former prices stand."""
        if profile.is_the_price and not profile.field.regex and (prices := price_columns(columns)):
            if prices[0].values("money") == fit.column.values("money") and not prices[1:]:
                return [fit]
            return [replace(fit, column=column) for column in prices]
        known = set(map(essential, profile.values))

        def is_old(column: Column, row: int) -> bool:
            return profile.can_read(column) and essential(profile.read(column, row)) in known

        empty = {row for row, cell in enumerate(fit.column.cells) if not cell}
        others = [
            c
            for c in columns
            if empty and fit.kept and not any(c.cells[r] for r in set(range(len(c.cells))) - empty)
        ]
        wanted = {row for row in empty if any(c.cells[row] and is_old(c, row) for c in others)}
        return [fit, *(replace(fit, column=column) for column in covering(others, is_old, wanted))]

    def _without_odd_rows(self, rows: Rows, fits: dict[str, list[Fit]]) -> Rows | None:
        """Those that lack a required field: headings, advertisements and pagers."""
        required = [fits[p.name] for p in self._profiles if fits[p.name] and not p.field.optional]
        if rows.group is None or not required or len(required[0][0].column.cells) != rows.count:
            return None
        whole = tuple(
            row
            for number, row in enumerate(rows.group.rows)
            if all(any(fit.column.cells[number] for fit in its) for its in required)
        )
        return (
            rows_of(replace(rows.group, rows=whole))
            if rows.count / 2 < len(whole) < rows.count
            else None
        )

    def _holders(self) -> set[object]:
        """The elements that hold an old value."""
        assert self._case.outline
        holders: set[object] = set()
        for element in self._case.outline.elements:
            is_whole = element.own_size or len(element.children) > 1
            is_small = 0 < element.size < 2000 and element.end - element.index < 30
            if is_whole and is_small and self._is_known(element.text):
                holders.update([element, *element.ancestors()])
        return holders

    def _is_known(self, text: str) -> bool:
        is_foretold = bool(self._foretold) and gist(text) in self._foretold
        return is_foretold or str(essential(text))[:40] in self._texts

    def _promise(self, group: Group, holders: set[object]) -> float:
        """Cheaply, since a page has thousands of groups."""
        self._case.deadline.remaining()
        rows = group.rows
        holding = sum(row in holders for row in rows)
        sample = rows[:: max(1, len(rows) // _ROWS_COMPARED)]
        if not holding and (
            len(rows) * 12 < self._count or share(sample, lambda row: row.size > 3000)
        ):
            return -1
        alike = self._shape.likeness(Shape([row.text for row in sample]))
        found = holding / max(len(rows), min(self._count, len(self._case.past.items)))
        return (
            found
            + alike
            + 0.3 * self._in_place(group)
            + 0.2 * self._in_number(len(rows))
            - 0.3 * _is_aside(group)
        )

    def _in_number(self, count: int) -> float:
        return min(count, self._count) / max(count, self._count)

    def _in_place(self, group: Group) -> float:
        words = words_around(group.rows[0])
        return min(1, len(words & self._words) / max(1, len(words | self._words)) ** 0.5)


def _setting(row: Element) -> tuple[str, ...]:
    """The tags and classes of what it stands in."""
    return tuple(f"{outer.tag}{outer.classes[:1]}" for outer in row.ancestors())


def _is_aside(group: Group) -> bool:
    row = group.rows[len(group.rows) // 2]
    return row.is_furniture or row.is_beside or row.is_hidden


def _is_its_own(profile: Profile, column: Column) -> bool:
    return _own_spelling(profile, column) is not None


def _keep_its_spelling(profile: Profile, column: Column) -> None:
    column.source = _own_spelling(profile, column) or column.source


def _own_spelling(profile: Profile, column: Column) -> str | None:
    """The user's selector, if it gives just this column."""
    return next((source for source in profile.field.sources if column.is_given_by(source)), None)
