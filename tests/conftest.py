import json
import os
import signal
import subprocess
import sys
from contextlib import ExitStack, closing
from datetime import UTC, datetime

import pytest
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers

import scrapline
from scrapline.demo.shop import Shop
from scrapline.domain.deadline import Deadline
from scrapline.extract.job import Job
from scrapline.extract.scrape import scrape as scrape_job
from scrapline.fetch import robots
from scrapline.local.secrets import LocalSecrets
from scrapline.store import schema
from scrapline.store.connection import Database
from tests.support import mail
from tests.support.emptying import empty
from tests.support.launcher import LONGEST_SECONDS, Launcher
from tests.support.mongod import Mongod
from tests.support.site import Site
from tests.support.world import World, specs_from

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
# Hypothesis also draws constants from whichever modules are imported by then, which is no seed.
assert callable(providers._get_local_constants)
providers._get_local_constants = providers.Constants

# No test may see the user's own data, stack or AWS account.
for name in [name for name in os.environ if name.startswith(("SCRAPLINE_", "AWS_"))]:
    if name != "SCRAPLINE_CHROMIUM":
        del os.environ[name]
os.environ |= dict.fromkeys(("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"), "testing")
os.environ |= dict.fromkeys(("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"), os.devnull)
os.environ |= {
    "AWS_DEFAULT_REGION": "us-east-1",
    "AWS_EC2_METADATA_DISABLED": "true",
    "SAM_CLI_TELEMETRY": "0",
}

# A shell's background job ignores Ctrl-C, and so would every command that a test starts from it.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_make_parametrize_id(val, argname):
    """An archive's bytes hold the time, and each worker must collect tests of the same names."""
    return argname if isinstance(val, bytes) else None


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("SCRAPLINE_HOME", str(tmp_path / "home"))
    robots._cache.clear()  # ports are reused from test to test
    return tmp_path / "home"


@pytest.fixture(scope="session")
def mongod(tmp_path_factory):
    with closing(Mongod(tmp_path_factory.mktemp("mongod"))) as server:
        yield server


@pytest.fixture
def db(mongod, monkeypatch):
    monkeypatch.setenv("SCRAPLINE_MONGODB_URI", f"{mongod.uri}/tests")
    with closing(Database(f"{mongod.uri}/tests")) as database:
        empty(database)
        schema.prepare(database)
        yield database


@pytest.fixture
def site():
    with closing(Site()) as server:
        server["/"], server["/hook"] = "<h1>Hello</h1>", ""
        yield server


@pytest.fixture
def inbox(monkeypatch):
    with mail.receiving() as received:
        monkeypatch.setenv("SCRAPLINE_SECRET_MAIL_URL", received.url)
        yield received


@pytest.fixture
def other_site():
    with closing(Site("127.0.0.2")) as server:
        yield server


@pytest.fixture
def world(db, site, home):
    return World(db, site, home)


@pytest.fixture
def scrape(site, home):
    """Scrape the site once by some YAML, with no database."""

    def once(text="", **options):
        (spec,) = specs_from(text, site.url).values()
        deadline = Deadline(spec.timeout.total_seconds())
        secrets, now = LocalSecrets(home), options.pop("fire_at", datetime.now(UTC))
        return scrape_job(
            Job(spec=spec, secrets=secrets, fire_at=now, deadline=deadline, **options)
        )

    return once


@pytest.fixture(scope="session")
def launcher():
    with closing(Launcher()) as process:
        yield process


@pytest.fixture
def cli(tmp_path, launcher):
    """Run the real command, expecting an exit status. With --json, `.lines` is its output."""

    def run(*arguments, status=0, stdin="", **options):
        arguments = [str(argument) for argument in arguments]
        if options:  # such as limits or a locale, which only a new interpreter takes up
            done = subprocess.run(
                [sys.executable, "-m", "scrapline", *arguments],
                input=stdin,
                capture_output=True,
                text=True,
                cwd=tmp_path,
                timeout=LONGEST_SECONDS,
                **options,
            )
        else:
            done = launcher.run(arguments, cwd=tmp_path, stdin=stdin)
        assert done.returncode == status, done.stdout + done.stderr
        assert "Traceback" not in done.stderr
        if "--json" in arguments:
            done.lines = [json.loads(line) for line in done.stdout.splitlines()]
        return done

    return run


@pytest.fixture
def shop():
    with closing(Shop()) as server:
        yield server


@pytest.fixture
def spawn(tmp_path):
    """Start the real command in the background. It is stopped when the test ends."""
    with ExitStack() as stack:

        def start(*arguments):
            command = [sys.executable, "-m", "scrapline", *map(str, arguments)]
            process = subprocess.Popen(
                command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, cwd=tmp_path
            )
            stack.enter_context(process)
            stack.callback(process.terminate)
            return process

        yield start


@pytest.fixture
def write(tmp_path, site):
    def file(name, text):
        (tmp_path / name).write_text(text.replace("SITE", site.url))
        return name

    return file


@pytest.fixture
def client(world):
    with scrapline.Client() as opened:
        yield opened
