"""The watches of changedetection.io. A watch takes what it lacks from its tags and the settings."""

import json
import re
from datetime import timedelta
from pathlib import Path
from typing import Any

from scrapline.domain.durations import format_duration
from scrapline.files.importers.backup import Backup, Settings, read_backup
from scrapline.files.importers.changedetection_rules import watch_price, watch_text
from scrapline.files.importers.credentials import WEBHOOKS
from scrapline.files.importers.job import ImportedJob, UnsupportedError, name_for

_DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_DEFAULT_INTERVAL = timedelta(hours=3)
# What it sends to look like a browser. Scrapline names itself, and sets the others as it needs.
_DISGUISE = ("user-agent", "accept", "accept-encoding")
_NO_STEP = (None, "", "Choose one", "Goto site")
_LEFT_OUT = (
    *("llm_intent", "ignore_status_codes", "proxy", "check_unique_lines"),
    *("sort_text_alphabetically", "remove_duplicate_lines", "webdriver_delay"),
)


def read_jobs(path: Path) -> list[ImportedJob]:
    backup = read_backup(path)
    return [_job(watch, backup) for watch in backup.watches]


def _job(watch: Settings | None, backup: Backup) -> ImportedJob:
    if watch is None:
        return ImportedJob(name="job", refusal="Its settings are damaged.")
    job = ImportedJob(
        name=name_for(watch.get("title") or watch.get("page_title"), watch.get("url"))
    )
    with job.carrying("its settings"):
        _convert(watch, backup, job)
    return job


def _convert(watch: Settings, backup: Backup, job: ImportedJob) -> None:
    application = backup.settings.get("application", {})
    tags = [backup.tags[key] for key in watch.get("tags") or () if key in backup.tags]
    _request(watch, backup, job)
    with job.carrying("its schedule"):
        _schedule(watch, backup.settings, job)
    processor = watch.get("processor") or "text_json_diff"
    with job.carrying("its filters"):
        if processor == "restock_diff":
            watch_price(watch, tags, job)
        else:
            watch_text(watch, tags, application, job)
    if processor not in ("restock_diff", "text_json_diff"):
        job.lacks(f"Its processor `{processor}` has no counterpart, so the text is watched.")
    if titles := [tag["title"] for tag in tags] or watch.get("tag"):
        job.keys["tags"] = titles
    sources = [watch, *tags, application]
    is_muted = watch.get("notification_muted") or application.get("all_muted")
    urls = next(filter(None, (source.get("notification_urls") for source in sources)), None)
    if urls and (is_muted or any(tag.get("notification_muted") for tag in tags)):
        job.differs("It was muted, so it tells nobody. Add `notify` to be told.")
    elif urls:
        _notify(list(dict.fromkeys(url.strip() for url in urls if url.strip())), job)
    for key in (key for key in _LEFT_OUT if watch.get(key)):
        job.differs(f"`{key}` has no counterpart, and is left out.")


def _notify(urls: list[str], job: ImportedJob) -> None:
    for url in urls:
        service = url.partition("://")[0]
        if re.fullmatch("(get|put|delete|patch|head)s?", service):
            job.lacks(f"Its {service}:// channel is left out, since a webhook is always a POST.")
            continue
        job.keys.setdefault("notify", []).append(url)
        if service in WEBHOOKS:
            job.differs(f"Its {service}:// channel is a webhook, which gets Scrapline's own JSON.")
        if service in WEBHOOKS and re.search(r"[?&](\+|%2B)|\{\{", url):
            job.differs("A webhook has no `+header` and no `{{token}}`. Leave them out of its URL.")


def _request(watch: Settings, backup: Backup, job: ImportedJob) -> None:
    url, body = watch["url"].strip(), watch.get("body") or ""
    job.keys["url"] = url.removeprefix("source:")
    if watch.get("webdriver_js_execute_code"):
        job.lacks("Its script is left out, since Scrapline runs none of yours in a page.")
    if re.search(r"\{\{.*?}}|\{%\s", " ".join([url, body, *(watch.get("headers") or {}).values()])):
        job.lacks("Its Jinja template is not filled in. For a date, write ${fire:%Y-%m-%d}.")
    if url.startswith("source:"):
        job.differs("It watched the page's markup. A scrap watches the text that a reader sees.")
    if backup.has_header_files:
        job.differs("The backup has headers.txt files, which are not read. Add any to `headers`.")
    backend = watch.get("fetch_backend") or "system"
    if backend == "system":
        backend = backup.settings.get("application", {}).get("fetch_backend") or "html_requests"
    job.keys["browser"] = backend != "html_requests"
    shared = (backup.settings.get("headers") or {}).items()
    headers = {n: v for n, v in shared if n.lower() not in _DISGUISE} | (watch.get("headers") or {})
    method = watch.get("method") if watch.get("method") != "GET" else None
    given = (watch.get("browser_steps") or ()) if job.keys["browser"] else ()
    steps = []
    for step in given:
        with job.carrying("a browser step"):
            steps += [_step(step)] if step.get("operation") not in _NO_STEP else []
    optional = {"headers": headers, "method": method, "body": method and body, "steps": steps}
    job.keys |= {key: value for key, value in optional.items() if value}


def _step(step: Settings) -> dict[str, Any]:
    selector, value = step.get("selector") or "", step.get("optional_value") or ""
    selector = f"xpath:{selector}" if selector.startswith("/") else selector
    steps: dict[str, dict[str, Any]] = {
        "Enter text in field": {"fill": {selector: value}},
        "Click element": {"click": selector},
        "Click element if exists": {"click": selector, "optional": True},
        "Select by label": {"select": {selector: value}},
        "Goto URL": {"goto": value},
        "Press Enter": {"press": "Enter"},
        "Scroll down": {"scroll": "1"},
        "Wait for seconds": {"wait": f"{value or 1}s"},
        "Wait for text": {"wait": _holding(value)},
        "Wait for text in element": {"wait": _holding(value, selector)},
        "Click element containing text": {"click": _holding(value)},
        "Click element containing text if exists": {"click": _holding(value), "optional": True},
    }
    if step["operation"] not in steps:
        raise UnsupportedError(f"Its browser step `{step['operation']}` is left out.")
    return steps[step["operation"]]


def _holding(words: str, within: str = "") -> str:
    """The selector of an element that has these words: `within`, or else the innermost one."""
    text = " ".join(words.split())
    if within and not within.startswith("xpath:"):
        return f":is({within}):contains({json.dumps(text, ensure_ascii=False)})"
    parts = ", '\"', ".join(f'"{part}"' for part in text.split('"'))
    literal = f"concat({parts})" if '"' in text else parts  # XPath has no escapes
    has_it = f"contains(normalize-space(), {literal})"
    if within:
        return f"xpath:({within.removeprefix('xpath:')})[{has_it}]"
    return f"xpath://*[{has_it} and not(*[{has_it}])]"


def _schedule(watch: Settings, settings: Settings, job: ImportedJob) -> None:
    if watch.get("paused"):
        job.differs("It was paused, so it has no schedule. Set `every` to start it.")
        return
    shared = settings.get("requests", {})
    source = shared if watch.get("time_between_check_use_default") else watch
    interval = _interval(source) or _interval(shared) or _DEFAULT_INTERVAL
    if interval < timedelta(minutes=1):
        job.differs("It was checked more often than once a minute, which is the most for a scrap.")
        interval = timedelta(minutes=1)
    hours = source.get("time_schedule_limit") or {}
    if hours.get("enabled") and (cron := _cron(hours, interval)):
        zone = hours.get("timezone") or settings["application"].get("scheduler_timezone_default")
        job.keys |= {"cron": cron} | ({"timezone": zone} if zone else {})
        return
    if hours.get("enabled"):
        job.differs("Its limit to certain hours does not fit one cron line, so it runs all day.")
    job.keys["every"] = format_duration(interval)


def _interval(source: Settings) -> timedelta:
    parts = source.get("time_between_check") or {"minutes": source.get("minutes_between_check")}
    return timedelta(**{unit: int(number or 0) for unit, number in parts.items()})


def _cron(limit: Settings, interval: timedelta) -> str | None:
    """If it has the same whole hours on each of its days, and its interval fits them."""
    days = {n: limit[day] for n, day in enumerate(_DAYS, 1) if limit.get(day, {}).get("enabled")}
    windows = {
        (
            day["start_time"],
            int(day["duration"]["hours"] or 0),
            int(day["duration"]["minutes"] or 0),
        )
        for day in days.values()
    }
    minutes = interval // timedelta(minutes=1)
    if len(windows) != 1 or (60 % minutes and minutes % 60):
        return None
    ((start, length, odd_minutes),) = windows
    first, at = map(int, start.split(":"))
    if at or odd_minutes or not 0 < length <= 24 - first or minutes > 60 * length:
        return None
    hours = f"{first}-{first + length - 1}" + (f"/{minutes // 60}" if minutes > 60 else "")
    return f"{f'*/{minutes}' if minutes < 60 else 0} {hours} * * {','.join(map(str, days))}"
