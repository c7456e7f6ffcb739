import threading

from scrapline.engine.delivery.notify import notify
from scrapline.local.secrets import LocalSecrets
from tests.support.watching import HOOK, change
from tests.support.world import eventually


def test_run_sends(world, cli, site):
    world.apply(HOOK)
    change(world, "one")
    site["/"], site["/hook"] = "two", ""
    (line,) = cli("run", "s", "--json").lines
    assert ([one["state"] for one in line["deliveries"]], len(site.hits("/hook"))) == (["sent"], 1)


def test_an_alert_does_not_wait_for_a_slow_scrap_of_the_same_tick(world, cli, site):
    world.apply(HOOK)
    world.apply("name: slow\nurl: SITE/slow")
    change(world, "one")
    site["/"], site["/hook"], site["/slow"] = "two", "", site.held("late")
    cli("run", "*", "--queue")
    ticking = threading.Thread(target=cli, args=["tick"])
    ticking.start()
    try:
        eventually(lambda: site.hits("/hook"), 30)
        assert world.runs("slow") == []
    finally:
        site.released.set()
        ticking.join()


def test_a_persons_burst_waits_for_the_tick_and_a_webhooks_does_not(world, inbox, site, home):
    world.apply('notify: [{webhook: SITE/hook}, "${secret:MAIL_URL}"]')
    site["/hook"] = ""
    for number in range(9):
        change(world, f"Edition {number}")
        notify(world.db, LocalSecrets(home), 60, spares_people=True)
    assert (len(site.hits("/hook")), len(inbox)) == (8, 3)
    world.deliver()
    assert inbox[3]["Subject"] == "5 changes in s"
