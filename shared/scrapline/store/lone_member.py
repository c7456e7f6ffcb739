"""Making one mongod a replica set by itself.

A standalone mongod 8.0 can lose its last acknowledged write when it is killed, even a
journalled one. A replica set of one does not.
"""

import time
from contextlib import suppress

from pymongo.errors import OperationFailure

from scrapline.domain.errors import UnavailableError
from scrapline.store.connection import Database, for_reports, translated

SET_NAME = "scrapline"
_ELECTION_SECONDS = 60


@translated
def elect(db: Database, address: str) -> None:
    """Returns once it takes writes. `db` must be a direct connection to `address`."""
    admin, local = db.raw.client.admin, db.raw.client.local
    config = {"_id": SET_NAME, "members": [{"_id": 0, "host": address}]}
    stored = for_reports(local.system.replset).find_one()
    if stored is None:
        admin.command("replSetInitiate", config)
    give_up = time.monotonic() + _ELECTION_SECONDS
    while not admin.command("hello")["isWritablePrimary"]:
        if time.monotonic() > give_up:
            raise UnavailableError(f"MongoDB at {db.label} did not become primary. See its log.")
        # Data that was moved or restored from a copy still names its old address.
        if stored and not stored["members"][0]["host"].startswith(address):
            with suppress(OperationFailure):  # until it has loaded the old configuration
                admin.command(
                    "replSetReconfig", config | {"version": stored["version"] + 1}, force=True
                )
                stored = None
        time.sleep(0.05)
