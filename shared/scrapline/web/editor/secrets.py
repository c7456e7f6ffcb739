"""Storing secrets from the page, where the command line would ask for `secret set`."""

from scrapline.domain.errors import BadInputError, ScrapeError
from scrapline.domain.ports import Secrets
from scrapline.files.reader import read_keys
from scrapline.manage.credentials import with_secrets
from scrapline.web.editor.draft import Draft


def safe_address(secrets: Secrets, typed: str) -> str:
    """With any key or password in it moved among the secrets. Raises BadInputError."""
    spec = read_keys({"url": typed.strip() or None})[1]
    return with_secrets(secrets, spec.host, spec).url


def unset_in(secrets: Secrets, draft: Draft) -> list[str]:
    unset = []
    for name in sorted({name for one in draft.scraps for name in one.spec.secret_names}):
        try:
            secrets.get(name)
        except ScrapeError:
            unset.append(name)
    return unset


def fill_in(secrets: Secrets, draft: Draft, name: str, value: str) -> None:
    """Only one that the draft lacks, so that none that is in use can be overwritten from here."""
    if name not in unset_in(secrets, draft):
        raise BadInputError("That secret is set already, or the draft no longer needs it.")
    if not value.strip():
        raise BadInputError("Type the secret's value.")
    secrets.put(name, value.strip())
