"""`doctor --stack`, as a user runs it, against the built functions in their sandboxes."""

from datetime import timedelta

import pytest


@pytest.fixture
def doctor(stack, world, cli, monkeypatch):
    """Runs it, and gives the detail of each check that failed."""
    monkeypatch.setenv("AWS_ENDPOINT_URL", stack.moto)
    monkeypatch.setenv("AWS_ENDPOINT_URL_LAMBDA", stack.endpoint.url)
    stack.describe()
    stack.set_secret("KEY", "hunter2")
    world.apply("cron: 0 0 1 1 *\nheaders: {X: '${secret:KEY}'}")
    stack.tick()

    def run(status):
        done = cli("doctor", "--stack", "prod", "--json", status=status)
        assert "hunter2" not in done.stdout
        run.passed = {line["check"] for line in done.lines if line["ok"]}
        return {line["check"]: line["detail"] for line in done.lines if not line["ok"]}

    return run


def test_it_passes_and_touches_no_scrap_and_no_site(doctor, stack, world, site):
    world.pass_time(days=366)  # so that a real tick would claim it
    before = list(world.db.scraps.find()), world.db.meta.find_one()
    assert doctor(0) == {}
    assert doctor.passed >= {
        *("browser", "bucket", "scrape secrets", "scrape database", "notify channels"),
        *("tick invokes", "invokes arrive", "schedule", "ticks", "concurrency", "room"),
        *("alarms", "alarm subscription", "light function"),
    }
    assert (list(world.db.scraps.find()), world.db.meta.find_one()) == before
    assert (site.log, world.runs(), stack.forbidden_calls()) == ([], [], [])
    invoked = ("TickFunction", "lambda:InvokeFunction")
    assert len({call for call in stack.calls() if call[:2] == invoked}) == 3


def test_it_names_a_browser_that_cannot_start(doctor, stack):
    stack.start(
        "ScrapeFunction", SCRAPLINE_CHROMIUM_FLAGS="--remote-debugging-io-pipes=0 --version"
    )
    failed = doctor(1)
    assert failed.keys() == {"browser"}
    assert "did not start" in failed["browser"]
    assert "ChromiumFlags" in failed["browser"]


def test_it_names_a_secret_that_went_missing_since_a_function_read_it(doctor, stack):
    assert doctor(0) == {}
    stack.client("ssm").delete_parameter(Name="/scrapline/secrets/KEY")
    failed = doctor(1)
    assert failed.keys() == {"secrets", "scrape secrets", "notify secrets"}
    assert "scrapline secret set KEY" in failed["scrape secrets"]


def test_it_names_a_bucket_that_refuses(doctor, stack):
    stack.aws.pages.bucket_refuses = True
    failed = doctor(1)
    assert failed.keys() == {"bucket"}
    assert "s3://artifacts/" in failed["bucket"]
    assert "Access Denied. Check that it exists, that no policy denies" in failed["bucket"]


def test_it_names_a_stopped_schedule(doctor, stack, world):
    scheduler = stack.client("scheduler")
    found = scheduler.get_schedule(Name="TickFunctionPartition0")
    kept = {
        key: found[key] for key in ("Name", "ScheduleExpression", "Target", "FlexibleTimeWindow")
    }
    scheduler.update_schedule(**kept, State="DISABLED")
    assert "TickFunctionPartition0 is disabled" in doctor(1)["schedule"]
    scheduler.update_schedule(**kept, State="ENABLED")
    world.db.meta.update_one({}, {"$set": {"last_tick_at": world.now - timedelta(minutes=4)}})
    failed = doctor(1)
    assert failed.keys() == {"ticks"}
    assert "4 min ago, but one is due every 60 s" in failed["ticks"]
