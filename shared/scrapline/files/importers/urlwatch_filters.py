"""urlwatch's filters, which are a pipeline, as the keys of a text watch."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from scrapline.files.importers.job import ImportedJob

Options = dict[str, Any]

# The option that a bare value stands for.
_BARE = {
    "css": "selector",
    "xpath": "path",
    "grep": "re",
    "grepi": "re",
    "re.sub": "pattern",
    "re.findall": "pattern",
    "keep_lines_containing": "text",
    "delete_lines_containing": "text",
}
_TO_TEXT = {"html2text", "pdf2text", "pypdf", "ical2text", "csv2text", "format-json", "jsontoyaml"}
_ONLY_LAYOUT = {"strip", "striplines", "strip_each_line", "reverse", "beautify", "absolute_links"}
_ONLY_LAYOUT |= {"pretty-xml", "format-xml"}
_LEFT_OUT = {
    "sort": "Its lines are not sorted, so a new order is a change.",
    **dict.fromkeys(
        ("remove-duplicate-lines", "remove_repeated", "remove_duplicates"),
        "Repeated lines are kept, so one more of them is a change.",
    ),
    **dict.fromkeys(
        ("sha1sum", "sha256sum", "hexdump", "base64", "ascii85"),
        "It is watched as text and not as bytes, which will not do for an image or an archive.",
    ),
}
_CANNOT = {
    "shellpipe": "runs a command",
    "execute": "runs a command",
    "ocr": "needs OCR",
    "jq": "needs jq (a JSONPath in `text.select` may do)",
}
_NOT_IN_TEXT = re.compile(r"\^( |\\[st])|  |https?:|\]\\?\(|\.(zip|pdf|gz|exe|dmg|html?)\b")
_NOT_MARKUP = re.compile(r"\.(txt|json|csv|tsv|md|rst|conf|ini|log|ya?ml|pdf|ics)($|\?)", re.I)


def apply_filters(job: ImportedJob, given: Any) -> None:
    is_text = _NOT_MARKUP.search(job.keys["url"]) is not None
    stage = 0
    for name, options in _filters(given):
        with job.carrying(f"its filter `{name}`"):
            if name in _OF_LINES:
                stage = _of_lines(job, name, options, stage, is_text=is_text)
            else:
                _of_the_page(job, name, options)
        is_text = is_text or name in _TO_TEXT
    if not is_text:
        job.differs("It watched the page's markup. A scrap watches the text that a reader sees.")


def _of_lines(job: ImportedJob, name: str, options: Options, after: int, *, is_text: bool) -> int:
    """Returns its place in a text watch's order; `after` is that of the filter before it."""
    stage, add = _OF_LINES[name]
    add(job, options)
    # One that now keeps no line would be silent for good, so the job waits to be checked.
    picks_lines = add in (_keep, _extract)
    if not is_text:
        seeks_markup = any(re.search("[<>=]", str(value)) for value in options.values())
        note = job.lacks if picks_lines and seeks_markup else job.differs
        note(f"`{name}` worked on the page's markup, and now works on its text.")
    if stage < after:
        note = job.lacks if picks_lines else job.differs
        note("Its line filters now run in the order keep, drop, replace, extract.")
    if any(_NOT_IN_TEXT.search(str(value)) for value in options.values()):
        job.differs(
            f"`{name}` may look for indentation or a link's address, which a scrap's "
            "text does not have. Check it with `scrapline try`."
        )
    return stage


def _of_the_page(job: ImportedJob, name: str, options: Options) -> None:
    if name in _SELECTORS:
        _select(job, _SELECTORS[name](options), options)
    elif name in _LEFT_OUT:
        job.differs(_LEFT_OUT[name])
    elif name not in _TO_TEXT | _ONLY_LAYOUT:
        job.lacks(f"Its filter `{name}` {_CANNOT.get(name, 'is not built in')}, and is left out.")
    elif name in _TO_TEXT and name != "html2text" and any(options.values()):
        job.differs(f"The options of `{name}` are left out, so its lines are laid out otherwise.")


def _filters(given: Any) -> Iterator[tuple[str, Options]]:
    if isinstance(given, str):  # the old form: a:b,c
        pairs = (part.partition(":") for part in given.split(","))
        given = [{name.strip(): value or None} for name, _, value in pairs]
    for one in given:
        ((name, value),) = one.items() if isinstance(one, dict) else [(one, None)]
        yield name, value if isinstance(value, dict) else {_BARE.get(name, "value"): value}


def _select(job: ImportedJob, selector: str, options: Options) -> None:
    text = job.keys.setdefault("text", {})
    prefix = "xpath:" if selector.startswith("xpath:") else ""
    if (outer := text.get("select")) is None:
        text["select"] = selector
    elif prefix or outer.startswith("xpath:"):
        job.differs(f"Only its first selector is used, and not `{selector}` within that.")
    else:
        text["select"] = " ".join(f":is({s})" if "," in s else s for s in (outer, selector))
        job.differs("Its selectors are joined into one, each inside the one before.")
    if exclude := options.get("exclude"):
        job.add_to_text("remove", prefix + exclude)
    for option in options.keys() & {"skip", "maxitems", "sort"}:
        job.differs(f"The option `{option}` of its selector is left out.")


def _attribute(name: str) -> Callable[[Options], str]:
    def selector(options: Options) -> str:
        value = options.get("value") or options[name]
        if name == "id" and re.fullmatch(r"[A-Za-z][\w-]*", value):
            return f"#{value}"
        escaped = value.replace("\\", "\\\\").replace('"', '\\"')
        return f'[{name}="{escaped}"]'

    return selector


def _pattern(options: Options) -> str:
    return str(options["re"]) if "re" in options else re.escape(options["text"])


def _keep(job: ImportedJob, options: Options) -> None:
    """A second filter narrows the first, where a second pattern in `keep` would widen it."""
    text, pattern = job.keys.setdefault("text", {}), _pattern(options)
    text["keep"] = [f"^(?=.*(?:{text['keep'][0]})).*(?:{pattern})" if "keep" in text else pattern]


def _replace(job: ImportedJob, options: Options) -> None:
    replacements = job.keys.setdefault("text", {}).setdefault("replace", {})
    replacements[options["pattern"]] = options.get("repl") or ""


def _extract(job: ImportedJob, options: Options) -> None:
    pattern, replacement = options["pattern"], options.get("repl")
    if replacement not in (None, r"\g<0>", r"\1", r"\g<1>"):
        job.differs("`re.findall` gives each whole match, and its `repl` is left out.")
    if "extract" in job.keys.get("text", {}):
        job.differs("Each `re.findall` now works on the same text, and not on the last one's.")
    # `extract` gives the first group, so the whole match is made that.
    has_groups = re.search(r"(?<!\\)\((?!\?[^P])", pattern)
    is_whole = replacement not in (r"\1", r"\g<1>")
    if has_groups and is_whole:
        pattern = "(" + re.sub(r"(?<!\\)\\([1-8])", lambda n: f"\\{int(n[1]) + 1}", pattern) + ")"
    job.add_to_text("extract", pattern)


_SELECTORS: dict[str, Callable[[Options], str]] = {
    "css": lambda options: str(options["selector"]).strip(),
    "xpath": lambda options: "xpath:" + options["path"].strip(),
    "element-by-id": _attribute("id"),
    "element-by-class": _attribute("class"),
    "element-by-style": _attribute("style"),
    "element-by-tag": lambda options: str(options.get("value") or options["tag"]),
}
# Each with its place in a text watch's order. Keeping and dropping give the same in either.
_OF_LINES: dict[str, tuple[int, Callable[[ImportedJob, Options], None]]] = {
    **dict.fromkeys(("grep", "keep_lines_containing"), (0, _keep)),
    **dict.fromkeys(
        ("grepi", "delete_lines_containing"),
        (0, lambda job, options: job.add_to_text("drop", _pattern(options))),
    ),
    "re.sub": (1, _replace),
    "re.findall": (2, _extract),
}
