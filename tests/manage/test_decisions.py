"""A question stands until it is answered, and an answer is for what was seen."""

import pytest

from scrapline.domain.changes.held_back import HeldBack
from scrapline.domain.errors import ConflictError
from scrapline.manage import control, editor, repairs
from scrapline.manage.decisions import accept_reviewed, open_question
from tests.support.site import Reply
from tests.support.watching import HOOK, change

ONCE = "retry: {attempts: 1}\n"
LISTING = f"{ONCE}items: li\nkey: name\nfields: {{name: i, price: {{from: b, type: money}}}}\n"


def shelf(numbers, price=5, tag="b"):
    rows = (
        f"<li><i>Mug {n}</i><{tag}>€{price if n == 0 else 10 + n}</{tag}></li>" for n in numbers
    )
    return f"<ul>{''.join(rows)}</ul>"


def test_other_removals_than_those_reviewed_are_held_back_again(world):
    world.apply(LISTING)
    change(world, shelf(range(40)))
    seen = change(world, shelf(range(15)))
    for _ in ("a click", "and its double"):
        accept_reviewed(world.db, world.scrap(), seen)
    other = change(world, shelf(range(20, 36)))
    assert (other.error_code, len(world.items())) == ("collapsed", 40)

    accept_reviewed(world.db, world.scrap(), seen)
    assert len(change(world, shelf(range(15), price=4)).changes) == 26  # a price may have moved
    with pytest.raises(ConflictError):
        accept_reviewed(world.db, world.scrap(), other)


def test_what_a_long_text_lost_is_kept_for_the_review(world):
    world.apply(ONCE)
    lines = [
        f"<p>Clause {n} says that {n * 7919} things must be done in good time.</p>"
        for n in range(1200)
    ]
    change(world, "".join(lines))
    (lost,) = HeldBack.from_json(change(world, "".join(lines[:500])).held_back).changes
    (passage,) = lost.passages_in("text")
    assert (passage.old[:15], passage.new) == ("Clause 500 says", "")


def test_a_proposal_outlasts_an_outage_and_a_new_channel_but_no_new_selector(world):
    world.apply(LISTING)
    change(world, shelf(range(6)))
    proposing = change(world, shelf(range(6), tag="em"))
    for _ in range(2):
        change(world, Reply("", 503))
    world.apply(LISTING + HOOK)
    assert open_question(world.db, world.scrap()).run.id == proposing.id
    world.apply(LISTING.replace("name: i", "name: 'li i'"))
    assert open_question(world.db, world.scrap()) is None


def test_a_repair_is_accepted_for_the_others_of_an_each(world, site, client):
    fields = "fields: {ours: {value: '${n}'}, name"
    world.apply(
        "each: {n: [1, 2, 3, 4]}\nurl: SITE/${n}\n" + LISTING.replace("fields: {name", fields)
    )
    for n in "1234":
        site[f"/{n}"] = shelf(range(6))
        world.run(f"s/{n}")
    for n in "123":
        site[f"/{n}"] = shelf(range(6), tag="em")
    world.run("s/1"), world.run("s/2")
    first = world.scrap("s/1")
    repairs.accept_together(
        world.db, first, repairs.proposal(world.db, first), client._runtime.examine
    )
    assert [world.run(f"s/{n}").outcome for n in "1234"] == ["ok"] * 4
    assert [world.items(f"s/{n}")[0]["ours"] for n in "1234"] == list("1234")
    assert world.scrap("s/4").revision.number == 1


def test_a_removed_scrap_comes_back_only_once_its_name_is_free(world):
    world.apply()
    old = world.scrap()
    control.remove(world.db, "s")
    editor.create(world.db, world.worker.secrets, {"s": old.spec}, with_history=False)
    with pytest.raises(ConflictError, match="Remove that one first"):
        editor.bring_back(world.db, old.id)
    control.remove(world.db, "s")
    assert editor.bring_back(world.db, old.id).id == world.scrap().id == old.id


def test_a_pause_stops_the_retries_of_a_manual_run_until_it_is_resumed(world):
    world.apply("cron: 0 0 1 1 *")
    assert change(world, Reply("", 500)).verdict == "retry"
    control.pause(world.db, "s")
    world.pass_time(hours=1)
    assert (world.tick(), world.scrap().state) == ([], "paused")
    control.resume(world.db, "s")
    assert [run.fire.attempt for run in world.tick()] == [2]
