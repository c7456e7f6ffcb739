"""Moving a stored scrap's credentials among the secrets, where its spec has to be given out."""

import gzip
import json
import zlib
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from scrapline.domain.errors import ScrapeError
from scrapline.domain.ports import Secrets
from scrapline.domain.scheduling.scrap import Scrap
from scrapline.domain.spec.channels import Channel
from scrapline.domain.spec.credentials import Credential, SecretNames, with_credentials_replaced
from scrapline.domain.spec.resolver import Resolver
from scrapline.domain.spec.spec import Spec
from scrapline.store import revisions
from scrapline.store.connection import Database, Document
from scrapline.store.documents import MALFORMED, pack, unpack

_PROSE = ("link", "error", "warnings", "repair", "held_back", "headline")


def with_secrets(secrets: Secrets, scrap: str, spec: Spec) -> Spec:
    """The same spec, with references to secrets that now hold its credentials."""

    def reference(found: Credential) -> str:
        base = name = SecretNames().name_for(scrap, found.name, found.value)
        number = 1
        while (held := _value_of(secrets, name)) not in (None, found.value):
            name = f"{base}_{(number := number + 1)}"
        if held is None:
            secrets.put(name, found.value)
        return f"${{secret:{name}}}"

    return (
        Spec.from_keys(with_credentials_replaced(spec.keys, reference))
        if spec.credentials
        else spec
    )


class Scrubber:
    """Takes the credentials of one scrap, and of its earlier specs, out of its documents."""

    def __init__(self, db: Database, secrets: Secrets, scrap: Scrap) -> None:
        self._resolver = Resolver(secrets, datetime.now(UTC))
        self._texts: dict[str, str] = {}  # each spec's JSON and shape, and what stands for it
        self.spec = with_secrets(secrets, scrap.name, scrap.spec)
        earlier = {text for _, text in revisions.of_scrap(db, scrap)} | {scrap.written.json}
        for old in (spec for spec in map(Spec.from_json, earlier) if spec.credentials):
            new = with_secrets(secrets, scrap.name, old)
            self._texts |= {old.json: new.json, old.shape: new.shape}
            self._resolver.hide_all(old.credentials)

    def record(self, kind: str, document: Document) -> Document:
        if not self._texts or kind == "parts":
            return document
        if kind == "snapshots":
            return document | {"file": self._page(document["file"])}
        return dict(self._value("", document))

    def _value(self, name: str, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self._value(key, member) for key, member in value.items()}
        if isinstance(value, list):
            return [self._value(name, member) for member in value]
        if isinstance(value, bytes):
            with suppress(*MALFORMED):
                return pack(self._resolver.mask_value(unpack(value)))
        if not isinstance(value, str):
            return value
        if name == "channel":
            return json.dumps(self._channel(json.loads(value)))
        return self._texts.get(value) or (self._resolver.mask(value) if name in _PROSE else value)

    def _channel(self, channel: Channel) -> Channel:
        pairs = (map(Spec.from_json, pair) for pair in self._texts.items() if pair[0][0] == "{")
        found = (
            pair for old, new in pairs for pair in zip(old.channels, new.channels, strict=True)
        )
        return next((new for old, new in found if old == channel), channel)

    def _page(self, file: bytes) -> bytes:
        with suppress(OSError, EOFError, zlib.error):
            text = gzip.decompress(file).decode(errors="surrogateescape")
            return gzip.compress(self._resolver.mask(text).encode(errors="surrogateescape"))
        return file


def _value_of(secrets: Secrets, name: str) -> str | None:
    try:
        return secrets.get(name)
    except ScrapeError:
        return None
