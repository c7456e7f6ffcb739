"""The jobs of urlwatch, and of its fork webchanges."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from scrapline.domain.errors import BadInputError, InvalidScrapError
from scrapline.domain.spec.bodies import FORM
from scrapline.files.folders import read_file
from scrapline.files.importers.job import ImportedJob, UnsupportedError, name_for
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
_HOOKS = ("command", "diff_tool", "initialization_js", "init_script", "wait_for_function")
_MALFORMED = "One of its keys has a value of a kind that urlwatch does not take."
_YES = ("true", "yes", "on")


def read_jobs(path: Path, every: str) -> list[ImportedJob]:
    text = read_file(path)
    try:
        documents = [tree.value for tree in read_trees(text, str(path))]
    except InvalidScrapError as error:  # whose advice quotes the line, which may hold a credential
        (problem,) = error.problems
        cause = problem.message.partition("\n")[0].rpartition(". ")[0] or problem.message
        raise BadInputError(f"{path}:{problem.line}: {cause}. Mend that line.") from None
    # webchanges also takes one list of jobs.
    found = [one for value in documents for one in (value if isinstance(value, list) else [value])]
    if not any(
        isinstance(one, dict) and one.keys() & {"url", "navigate", "command"} for one in found
    ):
        raise BadInputError(
            f"{path} holds no job. Give the file of jobs, which is usually urls.yaml or jobs.yaml."
        )
    return list(_jobs(found, every))


def _jobs(found: list[Any], every: str) -> Iterator[ImportedJob]:
    for given in found:
        if not isinstance(given, dict):
            yield ImportedJob(name="job", refusal="It is not a set of keys.")
            continue
        given = {key: value for key, value in given.items() if value is not None}
        job = ImportedJob(
            name=name_for(given.get("name"), given.get("url") or given.get("navigate"))
        )
        with job.refused_on_error(if_malformed=_MALFORMED):
            _convert(given, job, every)
        yield job


def _convert(given: dict[str, Any], job: ImportedJob, every: str) -> None:
    for key in (key for key in _HOOKS if key in given):
        raise UnsupportedError(
            f"It has `{key}`, and Scrapline runs no commands or scripts of yours."
        )
    if (kind := given.get("kind", "url")) not in ("url", "browser"):
        raise UnsupportedError(f"Its kind is `{kind}`, which needs a hook of yours.")
    if not (url := given.get("url") or given.get("navigate")):
        raise UnsupportedError("It has no `url`.")
    in_browser = "navigate" in given or str(given.get("use_browser")).lower() in _YES
    # Without a browser, a fragment only tells two jobs for one page apart.
    address = url.strip() if in_browser else re.sub("#[^@]*$", "", url.strip())
    job.keys |= {"url": _with_params(address, given.get("params")), "browser": in_browser}
    if str(given.get("enabled", "true")).lower() in _YES:
        job.keys["every"] = every
    else:
        job.differs("It was disabled, so it has no schedule. Add `every` to start it.")
    _request(given, job)
    if in_browser and (selector := given.get("wait_for") or given.get("wait_for_selector")):
        job.keys["steps"] = [{"wait": selector}]
    if tags := given.get("tags"):
        job.keys["tags"] = tags
    apply_filters(job, given.get("filter") or given.get("filters") or [])
    # Only webchanges has this key, and its html2text gives Markdown.
    if "html2text" in str(given.get("filters")) and "strip_tags" not in str(given["filters"]):
        job.differs("Its text had each link's address. A scrap's has only the link's words.")
    for key in (key for key in given if key not in _READ | _NOT_NEEDED):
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
        raise UnsupportedError(f"Its method is {method}. Scrapline sends GET, POST, PUT or PATCH.")
    proxy = given.get("proxy") or given.get(f"{job.keys['url'].partition(':')[0]}_proxy")
    proxy = proxy and proxy.strip()  # which also refuses one that is not text
    seconds = round(float(given.get("timeout", 0)))
    timeout = f"{min(seconds, 840)}s" if seconds > 60 else None
    optional = {"method": method, "headers": headers, "proxy": proxy, "timeout": timeout}
    job.keys |= {key: value for key, value in optional.items() if value}
