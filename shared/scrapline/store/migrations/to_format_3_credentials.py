"""Format 2 copied a credential that was typed into a scrap to its runs and its deliveries."""

import zlib
from datetime import UTC, datetime
from typing import cast

from scrapline.domain.ports import Secrets
from scrapline.domain.spec.resolver import Resolver
from scrapline.domain.spec.spec import Spec
from scrapline.store.connection import Database, Document, streamed

_TEXTS = ("link", "error")


def hide_credentials(db: Database, scrap: Document, spec: Spec) -> Document:
    """Gives what to set in the scrap. Its spec keeps them, since it could not run without."""
    resolver = Resolver(cast(Secrets, None), datetime.now(UTC))  # it only masks
    resolver.hide_all(spec.credentials)
    if not resolver.spellings:
        return {}

    def hidden(value: object) -> object:
        if isinstance(value, bytes):
            return zlib.compress(resolver.mask(zlib.decompress(value).decode()).encode(), 3)
        if isinstance(value, list):
            return list(map(hidden, value))
        return resolver.mask_message(value) if isinstance(value, str) else value

    for collection, names in (
        (db.runs, (*_TEXTS, "warnings", "snapshots")),
        (db.outbox, ("content",)),
    ):
        found = collection.find({"scrap_id": scrap["_id"]}, dict.fromkeys(names, 1), batch_size=100)
        for old in streamed(db, found):
            new = {name: hidden(old[name]) for name in names if name in old}
            if any(new[name] != old[name] for name in new):
                collection.update_one({"_id": old["_id"]}, {"$set": new})
    last = scrap.get("last", {})
    return {"last": last | {"error": hidden(last["error"])}} if last.get("error") else {}
