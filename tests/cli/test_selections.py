"""Globs and tags in the place of one scrap's name."""

import pytest

from tests.support.site import most_at_once

SHOPS = """
name: prices
each:
  - {sku: a, shop: north}
  - {sku: b, shop: north}
  - {sku: c, shop: south}
url: SITE/${sku}
tags: ["${shop}"]
fields: {price: {from: b, type: money}}
"""


@pytest.fixture
def shops(world, site):
    for number, sku in enumerate("abc", 1):
        site[f"/{sku}"] = f"<b>€{number}</b>"
    world.apply(SHOPS)


def names(done):
    return sorted(line["scrap"] for line in done.lines)


def test_a_glob_or_a_tag_selects_and_each_line_names_its_scrap(cli, shops, site):
    cli("limits", "--per-host", "1")
    assert names(cli("run", "prices/*", "--json")) == ["prices/a", "prices/b", "prices/c"]
    assert most_at_once(site.log) == 1
    for command in ("ls", "items", "runs", "why", "pause"):
        assert names(cli(command, "--tag", "North", "--json")) == ["prices/a", "prices/b"], command
    table = cli("export", "prices/[bc]").stdout.splitlines()
    assert [line[:20] for line in table[1:]] == ['"prices/b","2","EUR"', '"prices/c","3","EUR"']
    assert "has the tag 'east'" in cli("resume", "--tag", "east", status=2).stderr


def test_rm_of_several_lists_them_and_asks(cli, shops):
    refused = cli("rm", "--tag", "north", stdin="\n", status=2)
    assert "prices/a\nprices/b\n" in refused.stderr
    assert len(cli("ls", "--json").lines) == 3
    cli("rm", "--tag", "north", "--yes")
    assert names(cli("ls", "--json")) == ["prices/c"]


def test_try_marks_the_items_that_each_rule_would_match(cli, write, site):
    site["/"] = "<li><b>cloud</b><li><b>roads</b><li><b>web hosting</b>"
    rule = "title matches cloud or title matches hosting"
    keys = f"url: SITE/\nitems: li\nkey: title\nfields: {{title: b}}\nalerts: [added and ({rule})]"
    (tried,) = cli("try", write("tenders.yaml", keys), "--json").lines
    assert list(tried["matches"].values()) == [[0, 2]]
