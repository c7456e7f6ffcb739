"""The jobs of urlwatch, and of its fork webchanges."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from scrapline.domain.errors import BadInputError, InvalidScrapError
from scrapline.domain.spec.bodies import FORM
from scrapline.files.folders import read_file
from scrapline.files.importers.job import ImportedJob, name_for
from scrapline.files.importers.urlwatch_filters import apply_filters
from scrapline.files.tree import read_trees

_READ = {
    *("name", "kind", "url", "navigate", "use_browser", "filter", "filters", "tags", "enabled"),
    *("method", "data", "data_as_json", "params", "headers", "cookies", "useragent", "user_agent"),
    *("proxy", "http_proxy", "https_proxy", "timeout", "wait_for", "wait_for_selector"),
}
# They say how a report looks, or ask for what Scrapline does anyway.
_NOT_NEEDED = {
    *(
        "note",
        "user_visible_url",
        "monospace",
        "contextlines",
        "is_markdown",
        "markdown_padded_tables",
    ),
    *("ignore_cached", "no_conditional_request", "wait_until", "http_client"),
}
_DIFFERENCES = {
    "max_tries": "`max_tries` is left out. A failure is told once, after its retries.",
    "ssl_no_verify": "Certificates are always checked. To trust another, add `certificate`.",
}
_HOOKS = ("diff_tool", "initialization_js", "init_script", "wait_for_function")
_SETTINGS = ("urlwatch.yaml", "config.yaml")  # the second is webchanges'
_YES = ("true", "yes", "on")


def read_jobs(path: Path, every: str) -> list[ImportedJob]:
    documents = _documents(path)
    # webchanges also takes one list of jobs.
    found = [one for value in documents for one in (value if isinstance(value, list) else [value])]
    if not any(
        isinstance(one, dict) and one.keys() & {"url", "navigate", "command"} for one in found
    ):
        raise BadInputError(
            f"{path} holds no job. Give the file of jobs, which is usually urls.yaml or jobs.yaml."
        )
    return list(_jobs(found, _Defaults(path.parent), every))


def _documents(path: Path) -> list[Any]:
    try:
        return [tree.value for tree in read_trees(read_file(path), str(path))]
    except InvalidScrapError as error:  # whose advice quotes the line, which may hold a credential
        (problem,) = error.problems
        cause = problem.message.partition("\n")[0].rpartition(". ")[0] or problem.message
        raise BadInputError(f"{path}:{problem.line}: {cause}. Mend that line.") from None


class _Defaults:
    """`job_defaults`, from the settings beside the jobs."""

    def __init__(self, folder: Path) -> None:
        self._by_kind: dict[str, Any] = {}
        paths = (folder / name for name in _SETTINGS)
        path = next((p for p in paths if p.is_file() and "job_defaults" in read_file(p)), None)
        for settings in _documents(path) if path else ():
            if isinstance(settings, dict) and isinstance(settings.get("job_defaults"), dict):
                self._by_kind = settings["job_defaults"]
        self._merges = path is not None and path.name != "urlwatch.yaml"

    def under(self, given: dict[str, Any]) -> dict[str, Any]:
        keys = _with_values(given)
        kind = keys.get("kind") or ("browser" if _is_in_browser(keys) else "url")
        for group in (str(kind), "all"):
            for key, value in _with_values(self._by_kind.get(group)).items():
                own = keys.setdefault(key, value)
                if self._merges and isinstance(own, dict) and isinstance(value, dict):
                    named = set(map(str.lower, own))
                    keys[key] = {k: v for k, v in value.items() if k.lower() not in named} | own
        return keys


def _with_values(keys: Any) -> dict[str, Any]:
    """A key that starts with _ is a remark."""
    pairs = keys.items() if isinstance(keys, dict) else ()
    return {k: v for k, v in pairs if v not in (None, "null", "~") and not k.startswith("_")}


def _is_in_browser(given: dict[str, Any]) -> bool:
    return "navigate" in given or str(given.get("use_browser")).lower() in _YES


def _jobs(found: list[Any], defaults: _Defaults, every: str) -> Iterator[ImportedJob]:
    for own in found:
        if not isinstance(own, dict):
            yield ImportedJob(name="job", refusal="It is not a set of keys.")
            continue
        given = defaults.under(own)
        url = given.get("url") or given.get("navigate")
        job = ImportedJob(name=name_for(given.get("name"), url))
        if "command" in given:
            job.refusal = "It has `command`, and Scrapline runs no commands of yours."
        elif not url:
            job.refusal = "It has no `url`."
        else:
            with job.carrying("it"):
                _convert(given, url, job, every)
        yield job


def _convert(given: dict[str, Any], url: str, job: ImportedJob, every: str) -> None:
    for key in (key for key in _HOOKS if key in given):
        job.lacks(f"`{key}` is left out, since Scrapline runs no commands or scripts of yours.")
    if (kind := given.get("kind", "url")) not in ("url", "browser"):
        job.lacks(f"Its kind `{kind}` is a hook of yours, so it is written as a plain job.")
    in_browser = _is_in_browser(given)
    # Without a browser, a fragment only tells two jobs for one page apart.
    address = url.strip() if in_browser else re.sub("#[^@]*$", "", url.strip())
    job.keys |= {"url": _with_params(address, given.get("params")), "browser": in_browser}
    if str(given.get("enabled", "true")).lower() in _YES:
        job.keys["every"] = every
    else:
        job.differs("It was disabled, so it has no schedule. Set `every` to start it.")
    with job.carrying("its request"):
        _request(given, job)
    if in_browser and (selector := given.get("wait_for") or given.get("wait_for_selector")):
        job.keys["steps"] = [{"wait": selector}]
    if tags := given.get("tags"):
        job.keys["tags"] = tags
    apply_filters(job, given.get("filter") or given.get("filters") or [])
    # Only webchanges has this key, and its html2text gives Markdown.
    if "html2text" in str(given.get("filters")) and "strip_tags" not in str(given["filters"]):
        job.differs("Its text had each link's address. A scrap's has only the link's words.")
    for key in (key for key in given if key not in {*_READ, *_NOT_NEEDED, *_HOOKS}):
        job.differs(_DIFFERENCES.get(key, f"`{key}` has no counterpart, and is left out."))


def _with_params(address: str, params: Any) -> str:
    if not params:
        return address
    query = params if isinstance(params, str) else urlencode(params, doseq=True)
    return f"{address}{'&' if '?' in address else '?'}{query}"


def _request(given: dict[str, Any], job: ImportedJob) -> None:
    headers = {name: value for name, value in given.get("headers", {}).items() if value}
    if cookies := given.get("cookies"):
        headers["Cookie"] = "; ".join(f"{name}={value}" for name, value in cookies.items())
    if agent := given.get("useragent") or given.get("user_agent"):
        headers["User-Agent"] = agent
    if (data := given.get("data")) is not None:
        is_json = str(given.get("data_as_json")).lower() in _YES
        job.keys["body"] = data
        if not is_json and "content-type" not in map(str.lower, headers):
            headers["Content-Type"] = FORM
    method = given.get("method", "").upper()
    if method not in ("", "GET", "POST", "PUT", "PATCH"):
        job.lacks(f"Its method {method} is left out. Scrapline sends GET, POST, PUT or PATCH.")
        method = ""
    proxy = given.get("proxy") or given.get(f"{job.keys['url'].partition(':')[0]}_proxy")
    proxy = proxy and proxy.strip()  # which also refuses one that is not text
    seconds = round(float(given.get("timeout", 0)))
    timeout = f"{min(seconds, 840)}s" if seconds > 60 else None
    optional = {"method": method, "headers": headers, "proxy": proxy, "timeout": timeout}
    job.keys |= {key: value for key, value in optional.items() if value}
