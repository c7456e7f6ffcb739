"""Connections to MongoDB that go silent, cannot be trusted, or lead to something else."""

import ssl
from contextlib import closing

import pytest
import trustme

from scrapline.domain.errors import BadInputError, UnavailableError
from scrapline.manage import control
from scrapline.manage.health import check_database
from scrapline.manage.status import status
from scrapline.store import connection, meta, schema
from scrapline.store.connection import Database
from tests.support.mongod import Mongod
from tests.support.wire import Wire
from tests.support.world import World


@pytest.fixture
def wire(mongod):
    with closing(Wire(mongod.port)) as relay:
        yield relay


@pytest.fixture
def far(db, wire, site, home, monkeypatch):
    """The same database, across the wire."""
    monkeypatch.setattr(connection, "_TIMEOUT_SECONDS", 3)
    with closing(Database(f"mongodb://{wire.address}/tests")) as database:
        meta.read(database)
        yield World(database, site, home)


@pytest.mark.parametrize("fault", ["drop_silently", "lose_replies"])
def test_a_start_is_tried_again_and_counts_once(world, far, wire, site, fault):
    world.apply("every: weekly")
    (claim,) = world.claim()
    getattr(wire, fault)()
    run = far.start(claim)
    assert (run.outcome, run.fire.attempt, len(site.hits())) == ("ok", 1, 1)


def test_a_tick_gets_over_a_dropped_connection(world, far, wire):
    world.apply("every: weekly")
    wire.drop_silently()
    assert len(far.claim()) == 1


def test_a_timeout_is_named_as_one(far, wire):
    wire.drop_silently()
    with pytest.raises(UnavailableError, match="timed out"):
        meta.read(far.db)


def test_a_connection_outlives_a_minute_but_not_lambdas_purge(db):
    assert 60 < db.raw.client.options.pool_options.max_idle_time_seconds < 350


def test_certifi_is_the_fallback_and_a_bad_certificate_is_named(tmp_path, monkeypatch):
    authority, ours, key = trustme.CA(), tmp_path / "ca.pem", tmp_path / "key.pem"
    authority.cert_pem.write_to_path(ours)
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(key)
    tls = ["--tlsMode", "requireTLS", "--tlsCertificateKeyFile", key, "--tlsCAFile", ours]
    with closing(
        Mongod(tmp_path / "db", *map(str, tls), "--tlsAllowConnectionsWithoutCertificates")
    ) as server:
        uri = f"{server.uri}/x?tls=true"
        with closing(Database(uri)) as db, pytest.raises(UnavailableError) as refusal:
            schema.prepare(db)
        assert "certificate that cannot be verified (" in str(refusal.value)
        paths = ssl.get_default_verify_paths()
        for name in (paths.openssl_cafile_env, paths.openssl_capath_env):
            monkeypatch.setenv(name, str(tmp_path / "nowhere"))
        monkeypatch.setattr("certifi.where", lambda: str(ours))
        with closing(Database(uri)) as db:
            schema.prepare(db)
            assert meta.read(db).limits.concurrency == 5


@pytest.mark.parametrize(
    "host", ["a.cluster-x.us-east-1.docdb.amazonaws.com", "a.eu-west-1.docdb-elastic.amazonaws.com"]
)
def test_documentdb_is_refused_by_name(host):
    with pytest.raises(BadInputError, match="DocumentDB"):
        Database(f"mongodb://me:hunter2@{host}:27017/?tls=true")


def test_a_database_that_is_filling_up_is_warned_of(world):
    def room():
        checks = check_database(world.db, world.worker.secrets, None)
        return next(check for check in checks if check.check == "room")

    assert (status(world.db).database_limit_mb, room().ok) == (512, True)
    world.db.raw.ballast.insert_many([{"bytes": bytes(2**20)} for _ in range(8)])
    control.limits(world.db, database_mb=int(status(world.db).database_mb / 0.8))
    assert "ticks and alerts stop" in status(world.db).database_warning
    assert (room().ok, room().detail) == (False, status(world.db).database_warning)
