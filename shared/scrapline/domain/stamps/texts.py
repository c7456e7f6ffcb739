"""Whether two texts differ in nothing but their stamps, and in how their lines are wrapped."""

import re
from collections import Counter
from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import groupby, takewhile

from scrapline.domain.diff.words import have_the_same_words
from scrapline.domain.stamps import words
from scrapline.domain.stamps.dates import is_ahead
from scrapline.domain.stamps.marks import PLACE, Mark, marks_in
from scrapline.domain.stamps.names import is_a_place, is_social, names_a_stamp

_LINES_AROUND = 2  # a stamp's label may stand on a line of its own
_WORDS_IN_A_STAMP = 5
_LONGEST_ROW, _LONGEST_STRETCH = 2000, 200_000  # characters in which stamps are looked for
_LONGEST_MEMBER = 200
_LITTLE = 8  # words beside the stamps
_LONGEST_FETCH = 3  # minutes
_LONGEST_PAUSE = 8 * 86_400  # seconds by which a countdown may fall between two runs
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800, "mo": 2_592_000, "y": 31_536_000}
_MEMBER = re.compile(r'(?:"(.*?)": |(\S+) = )"?(.*?)"?,?')


def are_alike(old: str, new: str, now: datetime | None) -> bool:
    """`now` is when `new` was fetched. Without it, only a clock with a label is known."""
    if have_the_same_words(old, new):
        return True
    stretches = _differing(old.splitlines(), new.splitlines())
    return all(_are_stamps(was, has, new, now) for was, has in stretches)


def template_of(text: str) -> str:
    """The same for short texts that are alike, and for few others."""
    return marks_in(text)[0] if len(text) <= _LONGEST_ROW else " ".join(text.split())


def holds_little_else(text: str) -> bool:
    """Whether it is one phrase around what would be a stamp, as "Last updated: 2 May" is."""
    if len(text) > 300:
        return False
    lines = [line for line in text.splitlines() if not words.UPDATED.search(line)]
    templates = list(map(template_of, lines))
    whole = " ".join(templates)
    is_a_phrase = len(re.findall(r"\w+", whole)) <= _LITTLE and not re.search(r"\w[.!?] \w", whole)
    return is_a_phrase and all(PLACE in template for template in templates)


def _are_stamps(old: str, new: str, whole: str, now: datetime | None) -> bool:
    if len(new) > _LONGEST_STRETCH or _differ_in_many_words(old, new):
        return False
    (one, old_marks), (two, new_marks) = marks_in(old), marks_in(new)
    pairs = zip(old_marks, new_marks, strict=False)
    return one == two and all(a.text == b.text or _is_a_stamp(a, b, whole, now) for a, b in pairs)


def _differing(old: list[str], new: list[str]) -> Iterator[tuple[str, str]]:
    """Each stretch of lines that differs, with a few around it, so that a long text is quick."""
    if len(old) == len(new):
        moved = (n for n, (one, two) in enumerate(zip(old, new, strict=True)) if one != two)
        near = sorted(
            {n + step for n in moved for step in range(-_LINES_AROUND, _LINES_AROUND + 1)}
        )
        for _, run in groupby(enumerate(near), lambda pair: pair[1] - pair[0]):
            numbers = [number for _, number in run]
            lines = slice(max(0, numbers[0]), numbers[-1] + 1)
            yield "\n".join(old[lines]), "\n".join(new[lines])
        return
    start = max(0, _shared(old, new) - _LINES_AROUND)
    end = max(0, _shared(old[start:][::-1], new[start:][::-1]) - 2 * _LINES_AROUND)
    yield "\n".join(old[start : len(old) - end]), "\n".join(new[start : len(new) - end])


def _shared(old: list[str], new: list[str]) -> int:
    return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], zip(old, new, strict=False)))


def _differ_in_many_words(old: str, new: str) -> bool:
    """A quick test, which spares most real changes the search for marks."""
    one, two = Counter(old.split()), Counter(new.split())
    differing = (one - two) + (two - one)
    figures = sum(times for word, times in differing.items() if re.search(r"\d", word))
    return differing.total() > _WORDS_IN_A_STAMP * (figures + 2)


def _is_a_stamp(old: Mark, new: Mark, whole: str, now: datetime | None) -> bool:
    kinds, label = {old.kind, new.kind}, _label_of(new)
    if kinds == {"member"}:
        return _is_a_stamp_in_data(old.text, new.text, whole, now)
    if kinds <= {"relative", "today", "moment"}:
        return _is_a_time_stamp(old, new, label, now)
    if kinds <= {"span", "duration"}:
        is_counting = words.COUNTDOWN_BEFORE.search(label) or words.COUNTDOWN_AFTER.match(new.after)
        fall = _seconds(old.text) - _seconds(new.text)
        runs_down = is_counting and 0 < fall <= _LONGEST_PAUSE
        runs_up = fall < 0 and re.search(r"(?i)\buptime\W*$", label)
        is_a_render_time = kinds == {"duration"} and words.RENDERING.search(label)
        return bool(runs_down or runs_up or is_a_render_time)
    if kinds == {"days"}:
        return _have_days_passed(old.text, new.text)
    return kinds == {"serial"} or (kinds == {"counter"} and _is_a_counter(old, new, whole))


def _have_days_passed(old: str, new: str) -> bool:
    """More days left is a new deadline, and fewer days on the market a new listing."""
    (label, was), (new_label, has) = (text.split(": ") for text in (old, new))
    counts_up = re.search("(?i)(market|listed)$", label)
    passed = int(has) - int(was) if counts_up else int(was) - int(has)
    return label == new_label and 0 < passed * _SECONDS["d"] <= _LONGEST_PAUSE


def _is_a_time_stamp(old: Mark, new: Mark, label: str, now: datetime | None) -> bool:
    if words.BACKLOG.search(label):
        return False
    if words.UPDATED.search(label):
        return not (now and is_ahead(new.text, now)) or bool(words.REVIEW_DUE.search(label))
    if old.kind == new.kind == "relative":
        is_a_term = all(re.match(r"(?i)(more|less) than \d", m.text) for m in (old, new))
        is_a_term |= bool(re.search(r"(?i)\b(up to|at least|within)\W*$", label))
        is_again = words.LAST_EVENT.search(label) and 0 < _seconds(new.text) < _seconds(old.text)
        return not (is_a_term or is_again)
    if words.COUNTDOWN_BEFORE.search(label) and re.fullmatch(r"\d\d?:\d\d:\d\d", new.text):
        return True
    # In time "today" becomes "yesterday", and "6 days ago" becomes a date.
    has_aged = old.kind == "relative" or (old.kind, new.kind) == ("today", "relative")
    return not (now and is_ahead(new.text, now)) and (has_aged or _is_a_clock(new, now))


def _label_of(mark: Mark) -> str:
    """What stands before it on its line; or the line above, if it starts its own."""
    return mark.before.rstrip("\n").rpartition("\n")[2]


def _is_a_counter(old: Mark, new: Mark, whole: str) -> bool:
    is_a_tally = re.search(r"\w: $", new.before) or words.ELECTION.search(whole, 0, _LONGEST_ROW)
    if is_a_tally and "vote" in new.text.lower():
        return False
    if words.ONLY_GROWS.search(new.text) and _has_fallen_far(old.text, new.text):
        return False  # so it is an allowance
    before = new.before.rpartition("\n")[2]
    if new.text.endswith("times") and not re.search(
        r"(?i)(viewed|read|visited|accessed) $", before
    ):
        return False
    is_a_limit = words.LIMIT_BEFORE.search(before) or words.LIMIT_AFTER.match(
        new.after.split("\n")[0]
    )
    are_round = all(re.search(r"\d[,. ]?00\b", mark.text) for mark in (old, new))
    labels = {
        re.sub(r"(?i)^no\b|\d[km]\b|[\W\d]|\b[km]\b", "", mark.text)[:3].lower()
        for mark in (old, new)
    }
    return not (is_a_limit or are_round) and len(labels - {"dis"}) == 1


def _has_fallen_far(old: str, new: str) -> bool:
    """Two servers' counts may differ by a little."""
    if re.search(r"(?i)\d ?(k|m|mio|tsd|mil)\b", f"{old} {new}"):
        return False
    was, has = (int(re.sub(r"\D", "", text)[:18] or 0) for text in (old, new))
    return has < was * 0.8


def _is_a_clock(mark: Mark, now: datetime | None) -> bool:
    """Whether it shows the time of the fetch, in any zone."""
    if now is None or mark.kind != "moment" or words.APPOINTED.search(_label_of(mark)[-30:]):
        return False
    time = re.search(r"(\d\d?)[:h](\d\d)(:\d\d)?", mark.text)
    date = (
        mark.text[: time.start()] + mark.text[time.end() :].partition(" ")[2] if time else mark.text
    )
    figures = set(map(int, re.findall(r"\d+", date)))
    is_today = any((now + timedelta(hours=hours)).day in figures for hours in (-12, 0, 14))
    is_alone = mark.before[-1:] in ("", "\n") and mark.after[:1] in ("", "\n")
    if time is None:
        # A newspaper's masthead. A day that is offered or due has more beside it, or no year.
        has_a_weekday = re.match(rf"(?i){words.names_of('days')}\b", mark.text)
        return bool(is_alone and has_a_weekday and now.year in figures and _is_today(figures, now))
    if figures and not is_today:
        return False
    has_seconds = time[3] not in (None, ":00")
    # Without seconds or a date, a time on the quarter hour is more likely an appointment.
    if not (has_seconds or int(time[2]) % 5 or (figures and is_alone)):
        return False
    behind = (now.minute + 1 - int(time[2])) % (30 if has_seconds or figures else 60)
    return behind <= _LONGEST_FETCH + 1


def _is_today(figures: set[int], now: datetime) -> bool:
    return any((now + timedelta(hours=hours)).day in figures for hours in (-8, 0, 10))


def _is_a_stamp_in_data(old: str, new: str, whole: str, now: datetime | None) -> bool:
    one, two = _MEMBER.fullmatch(old), _MEMBER.fullmatch(new)
    if not (one and two) or (name := one[1] or one[2] or "") != (two[1] or two[2]):
        return False
    values = one[3], two[3]
    if one[1] and is_a_place(name) and whole.count(f'"{name}":') == 1:
        return False  # the place of no record among others, as one's own in a queue
    is_named = names_a_stamp(name, values, beside=whole, among_posts=is_social(whole))
    return is_named or are_alike_members(name, *values, now)


def are_alike_members(name: str, old: str, new: str, now: datetime | None) -> bool:
    """For two texts of data. A time there is an event's, unless its name says otherwise."""
    is_about_now = re.fullmatch(r"(?i)(.*\.)?(date_?|utc_?|local_?)?(time|date)", name)
    if len(new) > _LONGEST_MEMBER:
        return have_the_same_words(old, new)
    return are_alike(old, new, now if is_about_now else None)


def _seconds(span: str) -> int:
    parts = re.findall(r"(?:(\d+) ?|\w+ )(mo|[smhdwy])", span.lower())
    return sum(int(number[:9] or 1) * _SECONDS[unit] for number, unit in parts)
