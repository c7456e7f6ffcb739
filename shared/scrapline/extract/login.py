"""Logging in only when the saved session has lapsed, and once in a run at most."""

import json
import re
from collections.abc import Callable, Collection
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from typing import Any

from scrapline.domain.changes.scraped import Scraped
from scrapline.domain.errors import ErrorCode, ScrapeError
from scrapline.domain.hashes import fingerprint
from scrapline.domain.items import as_text
from scrapline.domain.logins import Account, Session
from scrapline.domain.snapshots import Snapshot
from scrapline.domain.spec.placeholders import SECRET
from scrapline.domain.spec.recipe import Login, Recipe
from scrapline.domain.spec.spellings import SHORT_NUMBER
from scrapline.extract.fields import FieldReader
from scrapline.extract.job import Job
from scrapline.extract.onward import PageAddress
from scrapline.extract.page import Page
from scrapline.extract.page_source import read_page
from scrapline.fetch.http import HttpSource
from scrapline.fetch.login_page import asks_for_a_login, shows_the_form, taken_for
from scrapline.fetch.source import Source
from scrapline.fetch.visit import Visit
from scrapline.page.documents.document import Document

_STOPS_MATCHING = (ErrorCode.NO_MATCH, ErrorCode.EMPTY, ErrorCode.BAD_RESPONSE)
_NEVER_JUDGED = {
    ErrorCode.DNS,
    ErrorCode.CONNECTION,
    ErrorCode.TLS,
    ErrorCode.REFUSED_ADDRESS,
    ErrorCode.ROBOTS,
    ErrorCode.SECRET,
    ErrorCode.NO_BROWSER,
}
# Masking every cookie would hide a language or a store's name wherever the page says it.
_TOKEN = re.compile(
    r"(?=[\w%+/=.~-]*\d)(?=[\w%+/=.~-]*[a-zA-Z])[\w%+/=.~-]{6,}|[\w+/=-]{16,}|\d{10,}"
)
_QUIET_SECONDS = 6 * 3600  # in which a page that a login did not mend asks for no other


class LoggedIn:
    def __init__(
        self,
        job: Job,
        visit: Visit,
        open_browser: Callable[[Visit], AbstractContextManager[Source]],
    ) -> None:
        assert visit.recipe.login
        self._job, self._visit, self._open_browser = job, visit, open_browser
        self._recipe, self._login = visit.recipe, visit.recipe.login
        written = json.dumps(job.spec.keys["login"], sort_keys=True)
        values = [visit.resolver.lookup(f"secret:{name}") for name in SECRET.findall(written)]
        self._account = Account(id=fingerprint(written), credentials=json.dumps(values))

    def read(self, how: Callable[[], Scraped]) -> Scraped:
        logins = self._job.logins
        mismatch, shape, now = None, self._job.spec.shape, self._job.fire_at.timestamp()
        session = logins.saved(self._account) if logins else None
        if session and session.number != self._job.lapsed_session:
            try:
                self._visit.may_log_in = True
                scraped, visitors = self._read_with(session, how)
                # Strangers may get the very page that is in the baseline, and never its news.
                if not ("stranger" in visitors and shape in session.member_to):
                    is_proven = visitors[:1] == ["member"] and "stranger" not in visitors
                    return replace(scraped, unproven_session=None if is_proven else session.number)
            except ScrapeError as error:
                was_no_help = now - session.no_help_to.get(shape, 0) < _QUIET_SECONDS
                if error.code in _STOPS_MATCHING and not was_no_help:
                    mismatch = error
                elif not asks_for_a_login(error):
                    raise
        self._visit.may_log_in = False
        session = self._renewed(session, mismatch)
        try:
            return self._read_with(session, how)[0]
        except ScrapeError as error:
            if asks_for_a_login(error):
                raise _refusal(f"Straight after it: {error}") from None
            if logins and error.code in _STOPS_MATCHING:
                logins.update(self._account, replace(session, no_help_to={shape: now}))
            raise

    def _renewed(self, lapsed: Session | None, mismatch: ScrapeError | None) -> Session:
        if self._job.logins is None:
            return self._log_in()
        try:
            return self._job.logins.renew(self._account, lapsed, self._log_in, self._job.deadline)
        except ScrapeError as error:  # the page may have changed, and the login be sound
            raise error.reworded(f"{error} Without it: {mismatch}") if mismatch else error from None

    def _read_with(
        self, session: Session, how: Callable[[], Scraped]
    ) -> tuple[Scraped, list[str | None]]:
        """Also gives whom its first and last pages took the reader for."""
        visit, shape = self._visit, self._job.spec.shape
        visit.cookies.replace_with(session.cookies)
        visit.storage, visit.resolver.login_fields = session.storage, session.fields
        for value in session.fields.values():
            if not SHORT_NUMBER.fullmatch(value):  # which is an account's number, and no token
                visit.resolver.hide(value)
        self._hide_tokens(session.token_names)
        try:
            with visit.turned_to(self._recipe):  # now with the login's fields filled in
                scraped = how()
        finally:
            self._hide_tokens(session.token_names)
        others = {k: at for k, at in session.no_help_to.items() if k != shape}
        ends = [*scraped.snapshots[:1], *scraped.snapshots[1:][-1:]]
        visitors: list[str | None] = list(map(taken_for, ends))
        is_a_member = "member" in visitors and "stranger" not in visitors
        renewed = replace(
            session,
            cookies=visit.cookies.all(),
            storage=visit.storage,
            is_proven=True,
            no_help_to=others,
            member_to=sorted({*session.member_to, *[shape] * is_a_member}),
        )
        if self._job.logins and renewed != session:
            self._job.logins.update(self._account, renewed)
        return scraped, visitors

    def _entries(self) -> list[dict[str, Any]]:
        """The cookies and the local storage, each with its name and value."""
        stored = (entry for origin in self._visit.storage for entry in origin["localStorage"])
        return [*self._visit.cookies.all(), *stored]

    def _hide_tokens(self, names: Collection[str]) -> None:
        """Only what the login set. A later cookie may hold the last item that was looked at."""
        for entry in self._entries():
            for token in _TOKEN.findall(entry["value"])[:10] if entry["name"] in names else ():
                self._visit.resolver.hide(token, confined=False)

    def _log_in(self) -> Session:
        visit, recipe = self._visit, self._as_a_recipe(self._login)
        visit.cookies.replace_with([])
        visit.storage, visit.resolver.login_fields = [], {}
        try:
            with (
                visit.turned_to(recipe),
                self._open_browser(visit)
                if recipe.steps
                else nullcontext(HttpSource(visit)) as source,
            ):
                place = PageAddress(visit.outbound.home)
                _, page = read_page(source, place, recipe, visit.deadline, self._landing)
        except ScrapeError as error:
            self._hide_tokens([entry["name"] for entry in self._entries()])
            problem = visit.resolver.mask_message(str(error))
            if error.code in _NEVER_JUDGED or (error.status or 0) >= 500:
                raise error.reworded(f"The login could not be tried. {problem}") from None
            raise _refusal(problem) from None
        finally:
            visit.last_page = visit.screenshot = None  # no snapshot is kept of a login
        fields = {
            name: as_text(value) for name, value in page.items[0].items() if value is not None
        }
        return Session(
            cookies=visit.cookies.all(),
            storage=visit.storage,
            fields=fields,
            token_names=[entry["name"] for entry in self._entries()],
        )

    def _as_a_recipe(self, login: Login) -> Recipe:
        """The scrap's own headers may hold the very token that this is to get."""
        agent = {n: v for n, v in self._recipe.headers.items() if n.lower() == "user-agent"}
        return self._recipe.for_page(
            url=login.url,
            headers=agent | dict(login.headers),
            method=login.method,
            body=login.body,
            steps=login.steps,
            login=None,
            browser=bool(login.steps),
        )

    def _landing(self, document: Document) -> Page:
        page = Snapshot(url=document.url, body=document.text.encode(errors="replace"))
        if shows_the_form(page, self._login):
            raise ScrapeError(ErrorCode.NO_MATCH, "The site shows its form again.")
        if not self._login.fields:
            return Page(document, [{}])
        reader = FieldReader(self._login.fields, document, None)
        try:
            return Page(document, [reader.item(document.root)])
        except ScrapeError as error:  # whose message may quote a token that is not yet masked
            names = ", ".join(self._login.fields)
            raise error.reworded(f"Its answer does not give the fields {names}.") from None


def _refusal(cause: str) -> ScrapeError:
    return ScrapeError(ErrorCode.LOGIN, f"The login failed. {cause}", permanent=True)
