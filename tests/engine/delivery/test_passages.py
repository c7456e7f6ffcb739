import csv
import io

import pytest

from tests.support.watching import HOOK, change

PLANS = """<title>Our plans</title><main><p>Page built in {ms} ms</p>
<h2>Basic</h2><dl><dt>Refunds<dd>Yes</dl><h2>Pro</h2><p>€20<dl><dt>Refunds<dd>{refunds}</dl></main>"""
PASSAGE = {"heading": "Pro", "old": "Refunds\nYes", "new": "Refunds\nNo"}


def test_one_diff_reaches_the_webhook_the_mail_the_commands_and_the_export(world, cli, inbox):
    world.apply(
        'alerts: [change mentions pro]\nnotify: [{webhook: SITE/hook}, "${secret:MAIL_URL}"]'
    )
    change(world, PLANS.format(ms=12, refunds="Yes"))
    change(world, PLANS.format(ms=13, refunds="No"))
    (hook,) = world.webhooks()
    assert PASSAGE in hook["data"]["changes"][0]["passages"]
    (mail,) = inbox
    assert mail["Subject"] == "s: Our plans: Refunds “Yes” → “No”"
    plain = mail.get_body(["plain"]).get_content()
    assert "Under “Pro”:" in plain
    assert world.site.url in plain
    assert PASSAGE in cli("changes", "s", "--json").lines[0]["passages"]
    assert "Under “Pro”:" in cli("changes", "s").stdout
    rows = list(csv.DictReader(io.StringIO(cli("export", "s", "--changes").stdout)))
    assert {name: rows[-1][name] for name in PASSAGE} == PASSAGE
    assert "item.text" not in rows[-1]


def test_a_mark_that_turns_text_round_does_not_reach_the_terminal(world, cli):
    world.apply(HOOK + "fields: {name: b}")
    change(world, "<b>safe\u202egpj.exe</b>")
    assert "\u202e" not in cli("items", "s").stdout


NOTES = """<main><h1>Release notes</h1><h2>Security</h2><h3>Server</h3><p>Nothing so far.</p>NEWS
<h2>Optional fees</h2><p>There are none at all in this release.</p></main>"""


@pytest.mark.parametrize(
    ("sought", "is_told"),
    [
        ("security", True),
        ("refunds or logs", True),
        ("children's logs", True),
        ("CVE-2027", True),
        ("release notes", False),
        ("'refunds or logs'", False),
    ],
)
def test_what_a_change_mentions(world, sought, is_told):
    world.apply(f'alerts: ["change mentions {sought}"]\nnotify: [{{webhook: SITE/hook}}]')
    change(world, NOTES.replace("NEWS", ""))
    change(world, NOTES.replace("NEWS", "<p>CVE\u20112027\u20111 leaked children’s logs.</p>"))
    assert len(world.webhooks()) == is_told


def test_a_heading_that_changes_is_a_passage_by_itself(world):
    world.apply("notify: [{webhook: SITE/hook}]")
    change(world, NOTES.replace("NEWS", ""))
    change(world, NOTES.replace("NEWS", "").replace("Optional", "Mandatory"))
    (hook,) = world.webhooks()
    (passage,) = hook["data"]["changes"][0]["passages"]
    assert (passage["old"], passage["new"]) == ("Optional fees", "Mandatory fees")
