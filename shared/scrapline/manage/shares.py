"""Private links to some scraps' changes and items, for a feed reader or a spreadsheet."""

import hashlib
import secrets
from collections.abc import Iterator
from dataclasses import dataclass, replace

from scrapline.domain.errors import BadInputError, NotFoundError, quoted
from scrapline.domain.items import clean
from scrapline.domain.scheduling.scrap import Scrap
from scrapline.manage import lookup
from scrapline.manage.export import export
from scrapline.results import ShareInfo
from scrapline.store import meta, runs, scraps, shares
from scrapline.store.connection import Database, first_contact
from scrapline.store.shares import Share

ROOT, FEED, CSV = "/shared/", "changes.atom", "items.csv"


@dataclass(frozen=True, slots=True)
class Shared:
    """All that one link may read."""

    db: Database
    share: Share
    scraps: list[Scrap]

    def feed(self) -> bytes:
        from scrapline.manage import atom  # slow to import, and only the dashboard needs it

        share = self.share
        found = runs.of_scraps(self.db, [scrap.id for scrap in self.scraps], changed=True)
        title = " ".join(filter(None, [share.name, share.tag and f"#{share.tag}"]))
        return atom.feed(share.id, title, found, share.created_at)

    def csv(self) -> Iterator[str]:
        return export(self.db, self.scraps, "csv", named=self.share.scrap_id is None)


def create(db: Database, name: str | None, tag: str | None) -> ShareInfo:
    """A glob or a tag also takes in the scraps that match it later."""
    if not name and tag is None:
        raise BadInputError("Say which scraps: give a name, a glob such as 'prices/*', or a tag.")
    found, token = lookup.find_scraps(db, name, tag), secrets.token_urlsafe(16)
    share = Share(
        id=secrets.token_hex(4),
        name=name and lookup.stored_name(name),
        tag=lookup.stored_tag(tag),
        scrap_id=None if lookup.is_several(db, name, tag) else found[0].id,
        created_at=meta.read(db).now,
    )
    shares.add(db, _digest(token), share)
    return replace(_info(share), feed=f"{ROOT}{token}/{FEED}", csv=f"{ROOT}{token}/{CSV}")


def listed(db: Database) -> list[ShareInfo]:
    return [_info(share) for share in shares.every(db)]


def revoke(db: Database, share_id: str) -> ShareInfo:
    if share := shares.delete(db, clean(share_id).strip()):
        return _info(share)
    # What was typed is not quoted if it may be the link itself.
    typed = f" {quoted(share_id)}" if len(share_id) < 20 else ""
    raise NotFoundError(f"There is no link with the id{typed}. See `scrapline share --list`.")


def opened(db: Database, token: str) -> Shared | None:
    """None alike for a token that is wrong or revoked, and for one whose scrap is removed."""
    if not (share := first_contact(db, lambda: shares.by_digest(db, _digest(token)))):
        return None
    if share.scrap_id:
        found = [one for one in scraps.by_ids(db, [share.scrap_id]) if one.mode != "deleted"]
        return Shared(db, share, found) if found else None
    selected = lookup.select(db, share.name, share.tag)
    return Shared(db, share, [one for one in selected if isinstance(one, Scrap)])


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def _info(share: Share) -> ShareInfo:
    return ShareInfo(id=share.id, scraps=share.name, tag=share.tag, created_at=share.created_at)
