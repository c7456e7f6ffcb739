"""From a changed passage to the keys that leave it out, and nothing else."""

import pytest

from scrapline.domain.errors import BadInputError
from scrapline.domain.spec.spec import Spec
from scrapline.engine.archive import Archive
from scrapline.manage import editor
from scrapline.manage.events import Unwanted
from scrapline.manage.ignoring import quieting
from tests.support.watching import change

PAGE = "<main><h1>Clinic</h1><p>Beds</p><p>{beds}</p>{noise}<p>We open at 9 on weekdays.</p></main>"


def ignore_last_passage(world, run, field, since=""):
    mark = run.changes[-1].passages_in(field)[-1].mark
    unwanted = Unwanted(scrap="s", run_id=run.id, field=field, passage=mark, since=since)
    keys = quieting(Archive(world.db, world.artifacts), unwanted).keys
    spec = Spec.from_keys({**world.scrap().spec.keys, **keys})
    editor.edit(world.db, world.worker.secrets, "s", spec, 1)
    return keys


@pytest.mark.parametrize(
    ("noise", "values", "key"),
    [
        ("<p>Now serving ticket {} (desk 2)</p>", (12, 13, 140), "ignore"),
        ("<p>Doctor on call: {} (ask inside)</p>", ("Ann Lee", "Bo", "C. Diaz"), "ignore"),
        ("<div class=queue>{}</div>", (3, 4, 17), "remove"),
        ("<div class=motto><p>{}</p></div>", ("Carpe diem", "Less is more", "Be kind"), "remove"),
    ],
)
def test_whatever_it_says_next_is_quiet_and_the_rest_is_still_watched(world, noise, values, key):
    world.apply()
    first, second, third = (noise.format(value) for value in values)
    change(world, PAGE.format(beds=20, noise=first))
    run = change(world, PAGE.format(beds=20, noise=second))
    assert list(ignore_last_passage(world, run, "text")["text"]) == [key]
    assert change(world, PAGE.format(beds=20, noise=third)).changes == ()
    assert change(world, PAGE.format(beds=21, noise=third)).alerts


def test_ignoring_a_name_hides_no_sentence_that_is_added_after_it(world):
    world.apply()
    first, second, third, more = (
        PAGE.format(beds=20, noise=f"<p>Your adviser today is {said}</p>")
        for said in ("Ann.", "Bob.", "Eve Ray.", "Di. Calls now cost 3 euros.")
    )
    change(world, first)
    ignore_last_passage(world, change(world, second), "text")
    assert change(world, third).changes == ()
    assert change(world, more).alerts


def test_a_paragraph_that_only_its_place_tells_apart_hides_no_later_one(world):
    world.apply()
    change(world, PAGE.format(beds=20, noise=""))
    run = change(world, PAGE.format(beds=20, noise="<p>Happy holidays to all</p>"))
    ignore_last_passage(world, run, "text")
    assert change(world, PAGE.format(beds=20, noise="")).changes == ()
    assert change(world, PAGE.format(beds=20, noise="<p>The ward is closed</p>")).alerts


def test_around_a_listings_rows_and_between_two_versions(world):
    world.apply("items: li\nkey: name\nfields: {name: b}\nrest: true")
    page = "<p>The dish of the day is {}</p><ul><li><b>Tea</b></li><li><b>Pie</b></li></ul>"
    first, run = (change(world, page.format(dish)) for dish in ("soup", "stew"))
    assert list(ignore_last_passage(world, run, "rest", first.id)) == ["rest"]
    assert change(world, page.format("fish pie")).changes == ()


def test_all_that_is_watched_cannot_be_ignored(world):
    world.apply("fields: {price: b}")
    run = [change(world, f"<b>{price}</b>") for price in (1, 2)][-1]
    with pytest.raises(BadInputError, match="all that it watches"):
        quieting(
            Archive(world.db, world.artifacts), Unwanted(scrap="s", run_id=run.id, field="price")
        )
