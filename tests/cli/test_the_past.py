"""The commands for the past and for scripts, and what `apply` cautions of."""

from tests.support.watching import PRICE


def test_the_past_of_several_scraps(cli, world, site, tmp_path):
    world.apply("---\n".join(f"name: t/{name}\ntags: [x]\n{PRICE}" for name in "ab"))
    site["/"] = "<b>€1</b>"
    then = world.run("t/a").started_at.isoformat(timespec="milliseconds")
    world.run("t/b")
    site["/"] = "<b>€2</b>"
    world.run("t/a")
    assert cli("items", "t/a", "--at", then, "--json").lines[0]["price"]["amount"] == "1"
    (found,) = cli("diff", "t/a", then, "--json").lines
    assert (found["field"], found["old"]["amount"], found["new"]["amount"]) == ("price", "1", "2")
    assert cli("diff", "t/a", then, then).stdout == "Nothing differs.\n"
    for command in (
        ("diff", then),
        ("items", "--at", then),
        ("snapshot", "--at", then, "--to", "p"),
    ):
        done = cli(*command, "--tag", "x", "--json", status=2)
        assert [line["scrap"] for line in done.lines] == ["t/a"]
        assert "'t/b'" in done.stderr and "is not kept" in done.stderr
    assert (tmp_path / done.lines[0]["file"]).read_text() == "<b>€1</b>"
    (row,) = cli("items", "t/a*", "--at", then, "--json").lines
    assert (row["state"], row["read_at"][:19]) == ("ok", then[:19])
    (first,) = cli("changes", "t/*", "--after", "0", "--json").lines
    assert cli("changes", "t/*", "--after", first["id"], "--json").lines == []
    assert cli("items", "t/a", "--at", first["at"], "--json").lines[0]["price"]["amount"] == "2"


def test_apply_says_when_silence_would_mislead(cli, db, site, tmp_path):
    (tmp_path / "s.yaml").write_text(f"url: {site.url}/\ncron: 0 7 * * *\nalerts: [changed]\n")
    said = cli("apply", "s.yaml").stdout
    assert "silent baseline" in said and "scrapline run s\n" in said and "tells nobody" in said
    (tmp_path / "s.yaml").write_text(f"url: {site.url}/\nevery: daily\n")
    said = cli("apply", "s.yaml").stdout
    assert "baseline" not in said and "nobody" not in said
