"""Taking the credentials out of an imported scrap. Their values are never written or printed."""

import re
from typing import Any

from scrapline.domain.spec.credentials import Credential, SecretNames, with_credentials_replaced

WEBHOOKS = {"post": "http", "posts": "https"}  # changedetection.io's own; Apprise has neither


def taken_out(
    names: SecretNames, stem: str, keys: dict[str, Any]
) -> tuple[dict[str, Any], dict[str, str]]:
    """The keys with references instead; and for each secret, what it is to hold."""
    needed: dict[str, str] = {}

    def reference(found: Credential, stem: str = stem) -> str:
        name = names.name_for(stem, found.name, found.value)
        needed[name] = found.about
        return f"${{secret:{name}}}"

    def channel(url: str) -> str | dict[str, str]:
        service = match[1] if (match := re.match(r"(\w+)://", url)) else "apprise"
        about = f"its {service}:// notification URL"
        if scheme := WEBHOOKS.get(service):  # whose path is often all that guards it
            about += f", with {scheme}:// in the place of {service}://"
            return {"webhook": reference(Credential((), "url", url, about), "webhook")}
        return reference(Credential((), "url", url, about), service)

    clean = with_credentials_replaced(keys, reference, is_eager=True)
    if "notify" in keys:
        clean["notify"] = list(map(channel, keys["notify"]))
    return clean, needed
