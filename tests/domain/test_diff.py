import json
import random
import textwrap
from collections import Counter

import pytest

from scrapline.domain.diff.excerpts import as_lines, excerpts, gist
from scrapline.domain.diff.passages import Setting, passages


def shown(old, new, **setting):
    return list(as_lines(excerpts(passages(old, new, Setting(**setting)))))


def prose(rng, words, vocabulary):
    lines, number = [], 0
    while words > 0:
        size = rng.choice([1, 2, 5, 20, 60])
        label = [f"{(number := number + 1)}."] * (rng.random() < 0.3)
        lines.append([*label, *(f"w{rng.randrange(vocabulary)}" for _ in range(size))])
        words -= size
    return lines


def edited(rng, lines, times):
    lines = [list(line) for line in lines]
    for n in range(times):
        place = rng.randrange(len(lines))
        line, how = lines[place], rng.randrange(7)
        if how == 0:
            line[rng.randrange(len(line))] = f"new{n}"
        elif how == 1:
            line.insert(rng.randrange(len(line) + 1), f"new{n}")
        elif how == 2 and len(line) > 1:
            del line[rng.randrange(len(line))]
        elif how == 3:
            lines[place:place] = prose(rng, rng.choice([1, 40]), 50)
        elif how == 4 and len(lines) > 1:
            del lines[place]
        elif how == 5:
            lines.insert(rng.randrange(len(lines)), lines.pop(place))
        elif place + 1 < len(lines):
            line += lines.pop(place + 1)
    return lines


SIZES = [3, 30, 300] * 100 + [3000] * 10 + [30_000, 30_000, 200_000, 200_000]


def test_passages_give_the_new_text_and_mark_every_changed_word():
    for seed, size in enumerate(SIZES):
        rng = random.Random(seed)
        before = prose(rng, size, rng.choice([2, 30, 5000]))
        after = edited(rng, before, rng.choice([1, 3, 40]))
        old, new = ("\n".join(map(" ".join, lines)) for lines in (before, after))
        if seed % 4 == 1:
            new = " ".join(new.split()) if size > 3000 else textwrap.fill(new, 50)
        rebuilt, position, gone, come = [], 0, Counter(), Counter()
        found = passages(old, new)
        for one in found:
            assert position <= one.start and old.startswith(one.old, one.start), seed
            assert one.new in new, seed
            rebuilt += [old[position : one.start], one.new]
            position = one.start + len(one.old)
            for a, b, c, d in one.edits:
                gone.update(one.old[a:b].split())
                come.update(one.new[c:d].split())
        assert " ".join([*rebuilt, old[position:]]).split() == new.split(), seed
        was, has = Counter(old.split()), Counter(new.split())
        assert was - gone == has - come, seed
        lines = " ".join(as_lines(excerpts(found))).split()
        assert {word for word in has - was if word.startswith("new")} <= set(lines), seed
        assert gist(found)


def test_texts_with_nothing_in_common_are_one_passage():
    old, new = (" ".join(f"{letter}{n}" for n in range(50_000)) for letter in "ab")
    assert [(one.old, one.new) for one in passages(old, new)] == [(old, new)]


def test_one_word_in_a_long_line_gives_a_short_passage():
    old = " ".join(f"w{n}" for n in range(100_000))
    (one,) = passages(old, old.replace(" w5000 ", " other "))
    assert "w4999 other w5001" in one.new
    assert len(one.new) < 6000


def test_removed_words_are_never_left_out():
    old = "We ship in two days, and we are not liable for loss of profit or of data, ever."
    removed = "and we are not liable for loss of profit "
    assert shown(old, old.replace(removed, "")) == [f"− {old}", f"+ {old.replace(removed, '')}"]


def clauses(texts):
    return "\n".join(f"{n}. {text}" for n, text in enumerate(texts, 1))


TERMS = [
    f"The supplier of part {n} does not grant any right to the design, " * 3 + "in any land."
    for n in range(40)
]


def test_an_inserted_clause_is_told_and_the_renumbering_is_brief():
    new = [*TERMS[:5], "The buyer pays all duties.", *TERMS[5:]]
    new[21] = new[21].replace("does not grant", "does grant", 1)
    lines = shown(clauses(TERMS), clauses(new))
    assert lines[0] == "+ 6. The buyer pays all duties."
    assert lines.pop(1) == "“21.” → “22.”; removed “not”:"
    assert lines[1].startswith("− 21. The supplier of part 20 does not grant")
    assert lines[2].startswith("+ 22. The supplier of part 20 does grant")
    assert lines[3:] == [
        "Renumbered: 6. to 20. are now 7. to 21.",
        "Renumbered: 22. to 40. are now 23. to 41.",
    ]


def test_a_moved_clause_is_said_briefly():
    new = [*TERMS[:3], *TERMS[4:30], TERMS[3], *TERMS[30:]]
    assert shown("\n".join(TERMS), "\n".join(new)) == [
        "Moved here: “The supplier of part 3 does not grant any right…”"
    ]


def test_a_price_at_the_start_of_a_line_is_no_number_of_a_clause():
    old, new = "4.99 a month\nOld plan is here", "5.99 a month\nA whole new plan"
    assert shown(old, new)[:2] == ["− 4.99 a month", "+ 5.99 a month"]


def test_reflowed_sections_show_only_what_changed():
    def document(days, width):
        section = "Section {}: a notice must be given in writing within {} days of the event, " * 2
        return "\n".join(
            textwrap.fill(section.format(n, d, n, d), width) for n, d in enumerate(days)
        )

    days = [10, 30] * 6
    old = document(days, 40)
    new = document(days, 55).replace("Section 4: a notice must", "Section 4: a notice may", 1)
    (one,) = passages(old, new)
    assert [(one.old[a:b], one.new[c:d]) for a, b, c, d in one.edits] == [("must", "may")]


def test_added_lines_stay_lines():
    jobs = ["Project Manager", "Senior Engineer", "Maintenance Lead"]
    assert shown("Cook\nDriver", "\n".join(["Cook", *jobs, "Driver"])) == [f"+ {j}" for j in jobs]


def test_a_bare_value_comes_with_its_label_and_heading():
    old = "Basic\nRefunds\nYes\nPro\n€20\nRefunds\nYes\nThanks for reading."
    new = old.replace("Yes\nThanks", "No\nThanks")
    (one,) = passages(old, new, Setting(headings={"Basic": 2, "Pro": 2}))
    assert one.to_json() == {"heading": "Pro", "old": "Refunds\nYes", "new": "Refunds\nNo"}


def test_a_heading_that_repeats_comes_with_its_parent_and_one_is_guessed_in_plain_text():
    old = "Basic\nSupport\nBy mail.\nPro\nSupport\nBy phone."
    known = Setting(headings={"Basic": 2, "Pro": 2, "Support": 3})
    assert passages(old, old.replace("phone", "chat"), known)[0].heading == "Pro › Support"
    old = "Returns\nYou may return any item within 30 days of its arrival."
    assert passages(old, old.replace("30", "14"))[0].heading == "Returns"


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        (
            "Returns are free for 30 days",
            "Returns are free for 14 days",
            "Returns are free for “30” → “14”",
        ),
        (
            "It does not grant a right",
            "It does grant a right",
            "removed “not” from “It does not grant a right”",
        ),
        ("One\nTwo", "One\nTwo\nThree", "added “Three”"),
        ("送料は無料です。", "送料は有料です。", "送料は “無” → “有”"),
        ("a b", "a\nb", "only its spacing changed"),
    ],
)
def test_the_gist(old, new, said):
    assert gist(passages(old, new)) == said


def test_a_stamp_comes_last():
    old, new = "Updated 1 May.\nIt costs 5 a month.", "Updated 2 May.\nIt costs 6 a month."
    assert shown(old, new, stamps=["Updated 2 May."])[0] == "− It costs 5 a month."


def as_json(value):
    return json.dumps(value, indent=0, sort_keys=True)


def test_a_member_of_json_comes_with_its_path():
    old, new = (as_json({"basic": {"seats": 5}, "pro": {"max": {"seats": n}}}) for n in (5, 3))
    assert gist(passages(old, new)) == "pro › max › seats “5” → “3”"


def test_a_record_of_json_is_named_though_its_name_comes_later():
    def parts(health):
        return as_json(
            {"parts": [{"health": "up", "name": "API"}, {"health": health, "name": "Mail"}]}
        )

    assert shown(parts("up"), parts("down"))[0] == "Under “parts › Mail”:"
    assert gist(passages(parts("up"), parts("down"))) == "parts › Mail › health “up” → “down”"


def test_a_record_among_named_values_is_named():
    text = "v.price = 10\nv.size = S\nv.price = {}\nv.size = M\nv.price = 10\nv.size = L"
    assert gist(passages(text.format(10), text.format(8))) == "M › v.price “10” → “8”"


def test_a_row_of_values_comes_with_the_names_of_its_columns():
    text = "Feature Basic Pro\nSupport Yes Yes\nRefunds Yes {}"
    old, new = text.format("Yes"), text.format("No")
    assert shown(old, new)[0] == "  Feature Basic Pro"
    assert gist(passages(old, new)) == "Refunds Yes “Yes” → “No”"


def test_a_row_far_down_a_table_comes_with_its_header_and_no_other_rows():
    rows = [f"Feature{name} Yes Yes" for name in "ABCDEFGHIJKL"]
    text = "\n".join(["Feature Basic Pro", *rows, "Single sign on Yes {}"])
    assert shown(text.format("Yes"), text.format("No")) == [
        "  Feature Basic Pro",
        "  …",
        "− Single sign on Yes Yes",
        "+ Single sign on Yes No",
    ]
