"""Private links, fetched as a feed reader or a spreadsheet would."""

import csv
import io

import feedparser
import urllib3

from scrapline import Client
from tests.support.dashboard import NAME, NASTY, call


def fetch(url, path):
    return urllib3.request("GET", url + path[1:], redirect=False, retries=False, timeout=60)


def entries(url, path):
    answer = fetch(url, path)
    feed = feedparser.parse(
        answer.data, response_headers={k.lower(): v for k, v in answer.headers.items()}
    )
    assert (answer.status, feed.version, feed.bozo) == (200, "atom10", False)
    assert feed.feed.id
    assert feed.feed.updated_parsed
    return feed.entries


def test_a_feed_has_each_change_in_words_under_an_id_that_lasts(url, mugs, world, site, cli):
    (link,) = cli("share", "--tag", "kitchen", "--json").lines
    (first,) = entries(url, link["feed"])
    assert (first.title, first.title_detail.type) == (
        f"{NASTY}: price 10 → 8 EUR (−20%)",
        "text/plain",
    )
    assert b"&lt;img src=x" not in fetch(url, link["feed"]).data.partition(b"<content")[2]
    assert first.link == f"{site.url}/"

    site["/"] = [
        {"name": "=1+1 ]]> \uffff\x08", "price": "€1", "link": ""},
        {"name": "Plain", "price": "€9", "link": site.url},
    ]
    world.run(NAME)
    later = entries(url, link["feed"])
    assert (len({entry.id for entry in later}), later[-1].id) == (3, first.id)
    header, row, _ = csv.reader(io.StringIO(fetch(url, link["csv"]).data.decode("utf-8-sig")))
    assert (header[:2], header[-2:], row[1][:5]) == (
        ["scrap", "name"],
        ["state", "read_at"],
        "'=1+1",
    )


def test_a_text_is_told_by_its_passages(url, world, site):
    world.apply()
    for days in ("thirty", "fourteen"):
        site["/"] = (
            f"<main><h1>Terms</h1><p>We ship daily.</p><p>Returns are free for {days} "
            "days.</p></main>"
        )
        world.run()
    with Client() as client:
        (entry,) = entries(url, client.share("s").feed)
    assert "thirty</del>" in entry.content[0].value
    assert "fourteen</ins>" in entry.content[0].value


def test_a_run_of_very_many_changes_says_how_many_are_left_out(url, world, site):
    world.apply("items: $[*]\nkey: n")
    for value in (1, 2):
        site["/"] = [{"n": n, "v": value} for n in range(250)]
        world.run()
    with Client() as client:
        found = entries(url, client.share("s").feed)
    assert (len(found), found[0].title) == (201, "s: 250 changes, of which 50 are not in this feed")


def test_a_link_reads_only_what_it_names_until_it_is_revoked(url, mugs, world, cli, tmp_path):
    world.apply("name: other")
    world.run("other")
    made = call(f"{url}api/shares?scraps=mugs/*", "POST")
    link, token = made.json(), made.json()["feed"].split("/")[2]
    assert (made.status, len(token)) == (201, 22)
    assert b"other" not in fetch(url, link["csv"]).data
    assert token not in str(list(world.db.shares.find())) + cli("share", "--list").stdout
    assert call(f"{url}api/shares").json() == cli("share", "--list", "--json").lines
    assert "Shared links are not in a dump" in cli("dump", tmp_path / "all.dump").stderr

    def seen(path):
        answer = fetch(url, path)
        return answer.status, answer.data, sorted(set(answer.headers) - {"date"})

    wrong = seen(link["feed"].replace(token, token[::-1]))
    assert wrong[0] == 404
    assert seen(f"/shared/{token}/history.csv") == seen("/shared/") == wrong
    cli("share", "--revoke", link["id"])
    assert seen(link["feed"]) == seen(link["csv"]) == wrong
    assert "share --list" in cli("share", "--revoke", link["id"], status=2).stderr


def test_a_link_to_one_scrap_ends_with_it(url, world):
    world.apply()
    with Client() as client:
        link = client.share("s")
        assert (entries(url, link.feed), fetch(url, link.csv).status) == ([], 200)
        client.remove("s")
        assert fetch(url, link.csv).status == 404
        client.remove("s", purge=True)
        world.apply()
        assert (fetch(url, link.csv).status, client.shares()) == (404, [])


def test_the_api_compares(url, mugs):
    rows = call(f"{url}api/compare?tag=kitchen&by=name").json()
    assert [(row["by"], row["values"][row["lowest"]]["value"]["amount"]) for row in rows] == [
        (NASTY, "8"),
        ("Plain", "9"),
    ]
    assert call(f"{url}api/compare?tag=kitchen").status == 400
