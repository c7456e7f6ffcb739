"""Other tools' watches as scrap files."""

import json
import os
import re
import sqlite3
import subprocess
import sys
import zipfile
from contextlib import closing

import pytest

import scrapline
from scrapline.files.importers import changedetection, urlwatch
from scrapline.files.importers.output import write_all
from scrapline.files.reader import read_sources

PAGE = """<html><head><title>Shop</title></head><body>
<div id="news"><h2>{headline}</h2>
<p class="ad">{ad}</p></div>
<ul class="stock">
<li>Kettle: {kettle}</li>
<li>Lamp: {lamp}</li>
</ul>
<p class="version">Version {version} of {day}</p>
<footer>Served in {ms} ms</footer></body></html>"""
AS_IT_WAS = {"headline": "Open", "ad": "Buy", "kettle": "sold out", "lamp": "3 left"}
AS_IT_WAS |= {"version": "1.2", "day": "Monday", "ms": 5}
# Each filter, with one edit of the page that it should see and one that it should not.
FILTERS = [
    ("[{css: '#news h2'}, html2text]", "headline", "ad"),
    ("[{css: {selector: '#news', exclude: .ad}}, html2text]", "headline", "ad"),
    ("[{xpath: '//ul/li[2]'}, html2text, strip]", "lamp", "kettle"),
    ("element-by-id:news,html2text,strip", "ad", "ms"),
    ("[{element-by-class: stock}, html2text]", "kettle", "headline"),
    ("[{element-by-tag: footer}, html2text]", "ms", "lamp"),
    ("[html2text, {grep: Kettle}]", "kettle", "lamp"),
    ("[html2text, {grep: ':'}, {grep: ^L}]", "lamp", "kettle"),
    ("[html2text, {grepi: Served}]", "day", "ms"),
    ("[html2text, {re.sub: {pattern: 'in \\d+ ms', repl: soon}}]", "version", "ms"),
    ("[html2text, {re.findall: '(V)ersion [\\d.]+'}]", "version", "day"),
    ("css:.stock,css:li:first-child,html2text", "kettle", "lamp"),
]


def imported(tmp_path, text):
    (tmp_path / "urls.yaml").write_text(text)
    return list(
        write_all(urlwatch.read_jobs(tmp_path / "urls.yaml", "daily"), tmp_path, tmp_path / "out")
    )


def keys_in(tmp_path):
    return {one.name: one.spec.keys for one in read_sources([tmp_path / "out"])}


def backup(tmp_path, watches, members=()):
    settings = {
        "requests": {"time_between_check": {"hours": 2}},
        "application": {"notification_urls": ["ntfy://hunter2"], "global_ignore_text": ["Served"]},
    }
    with zipfile.ZipFile(tmp_path / "backup.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("changedetection.json", json.dumps({"settings": settings}))
        for title, watch in watches.items():
            content = {"title": title, "url": "https://a.example/"} | watch
            archive.writestr(f"{title}/watch.json", json.dumps(content))
        for name, content in dict(members).items():
            archive.writestr(name, json.dumps(content))
    return list(
        write_all(changedetection.read_jobs(tmp_path / "backup.zip"), tmp_path, tmp_path / "out")
    )


def test_the_real_urlwatch_and_scrapline_agree_on_what_changed(world, site, tmp_path):
    jobs = [
        f"name: job {n}\nurl: {site.url}/{n}\nfilter: {one[0]}\n" for n, one in enumerate(FILTERS)
    ]
    assert {one.result for one in imported(tmp_path, "---\n".join(jobs))} <= {
        "exact",
        "approximate",
    }
    with scrapline.Client() as client:
        client.apply(tmp_path / "out")
    pages = [dict(AS_IT_WAS) for _ in FILTERS]

    def changed():
        for n, values in enumerate(pages):
            site[f"/{n}"] = PAGE.format(**values)
        own = {name: tmp_path / name for name in ("config", "cache", "hooks")}
        command = [sys.executable, "-c", "from urlwatch.cli import main; main()"]
        command += ["--urls", tmp_path / "urls.yaml", *(f"--{k}={v}" for k, v in own.items())]
        env = {"HOME": str(tmp_path), "PATH": os.environ["PATH"]}
        report = subprocess.run(command, env=env, capture_output=True, text=True, check=True).stdout
        # It orders its snapshots by the whole second, so two quick runs would tie.
        with closing(sqlite3.connect(own["cache"])) as cache, cache:
            cache.execute("UPDATE CacheEntry SET timestamp = timestamp - 60")
        theirs = {n for n in range(len(FILTERS)) if f"CHANGED: job {n} (" in report}
        runs = [world.run(f"job {n}") for n in range(len(FILTERS))]
        assert {run.outcome for run in runs} == {"ok"}
        return theirs, {n for n, run in enumerate(runs) if run.changes}

    assert changed() == (set(), set())
    for parity in (0, 1):
        for n, (_, seen, unseen) in enumerate(FILTERS):
            pages[n][seen if n % 2 == parity else unseen] = f"{7 + parity}"
        assert changed() == (set(range(parity, 12, 2)),) * 2


@pytest.mark.parametrize(
    ("job", "result", "note"),
    [
        ("command: rm -rf /", "skipped", "`command`"),
        ("url: file:///etc/passwd", "skipped", "not an http or https address"),
        ("url: a.example/a.txt\nfilter: [{grep: '^  a'}]", "approximate", "indentation"),
        ("url: a.example\nfilters: [html2text]", "approximate", "link's address"),
        ("url: a.example", "approximate", "the page's markup"),
        ("url: a.example/a.txt\nmax_tries: 3", "approximate", "`max_tries`"),
        ("url: a.example/a.txt\nadditions_only: true", "approximate", "`additions_only`"),
        ("url: a.example/a.txt\nfilter: [{re.findall: a}, {grep: b}]", "approximate", "order"),
    ],
)
def test_nothing_is_dropped_in_silence(tmp_path, job, result, note):
    (one,) = imported(tmp_path, job)
    assert (one.result, note in one.notes[0]) == (result, True), one.notes
    assert len(list((tmp_path / "out").iterdir())) == (result != "skipped")


@pytest.mark.parametrize(
    ("job", "note"),
    [
        ("filter: [{shellpipe: sh}]", "`shellpipe` runs a command"),
        ("filter: ocr", "OCR"),
        ("filter: [{jq: .a}]", "jq"),
        ("filter: [mine]", "`mine` is not built in"),
        ("filter: [{css: 'a >'}]", "'a >'"),
        ("kind: mine", "`mine` is a hook"),
        ("method: DELETE", "DELETE"),
        ("init_script: go()", "`init_script`"),
        ("headers: [a]", "a value of a kind"),
        ("timeout: inf", "a value of a kind"),
        ("enabled: false", "disabled"),
    ],
)
@pytest.mark.parametrize("schedule", ["every: 1h", "cron: 0 7 * * *"])
def test_a_job_that_is_not_whole_is_written_and_does_not_run(tmp_path, job, note, schedule):
    (one,) = imported(tmp_path, f"url: a.example/a.txt\ntags: [kept]\n{job}")
    (tmp_path / "out/defaults.yaml").write_text(schedule)
    (keys,) = keys_in(tmp_path).values()
    assert (one.result, note in one.notes[0]) == ("approximate", True), one.notes
    assert keys == {"url": "https://a.example/a.txt", "browser": False, "tags": ["kept"]}


@pytest.mark.parametrize(
    ("filters", "is_scheduled"),
    [
        ("[html2text, {re.sub: {pattern: EUR, repl: euro}}, {grep: euro}]", False),
        ("[{grep: 'class=dl'}, html2text]", False),
        ("[{grep: Download}, html2text]", True),
    ],
)
def test_a_filter_that_may_now_keep_no_line_waits_to_be_checked(tmp_path, filters, is_scheduled):
    imported(tmp_path, f"url: a.example/a\nfilter: {filters}")
    (tmp_path / "out/defaults.yaml").write_text("every: 1h")
    (keys,) = keys_in(tmp_path).values()
    assert ("every" in keys) == is_scheduled


def test_the_filters_around_one_of_the_users_own_are_kept(tmp_path):
    imported(tmp_path, "name: a\nurl: a.example\nfilter: css:h1,mine,html2text,grep:x")
    assert keys_in(tmp_path)["a"]["text"] == {"select": "h1", "keep": ["x"]}


@pytest.mark.parametrize(
    ("settings", "headers"), [("urlwatch.yaml", {"B": "2"}), ("config.yaml", {"A": "1", "B": "2"})]
)
def test_job_defaults_fill_what_a_job_leaves_out(tmp_path, settings, headers):
    (tmp_path / settings).write_text(
        "report: {email: {password: hunter2}}\njob_defaults:\n"
        "  all: {_note: For all, filter: [{css: main}, html2text], headers: {A: 0}}\n"
        "  url: {headers: {A: 1}}\n  browser: {wait_for: h1}\n"
    )
    jobs = [
        "name: a\nurl: a.example",
        "name: b\nurl: a.example\nheaders: {B: 2}\nfilter: html2text",
    ]
    done = imported(tmp_path, "\n---\n".join([*jobs, "name: c\nnavigate: a.example"]))
    a, b, c = keys_in(tmp_path).values()
    assert {one.result for one in done} == {"exact"}
    assert (a["headers"], a["text"], "steps" in a) == ({"A": "1"}, {"select": "main"}, False)
    assert (b["headers"], "text" in b) == (headers, False)
    assert (c["headers"], c["steps"]) == ({"A": "0"}, [{"wait": "h1"}])


def watching(tmp_path, site, watch, defaults="tags: [a]"):
    backup(tmp_path, {"w": {"url": f"{site.url}/", "notification_muted": True} | watch})
    (tmp_path / "out/defaults.yaml").write_text(defaults)
    with scrapline.Client() as client:
        client.apply(tmp_path / "out")


def when(operator, value, field="page_filtered_text"):
    return {"field": field, "operator": operator, "value": value}


@pytest.mark.parametrize(
    ("watch", "pages"),  # a page that alerts starts with !
    [
        ({"extract_text": [r"/(Price).*?(\d+)/"]}, ["Price: 5|a", "Price is 5|b", "!Price: 6|b"]),
        (
            {"extract_text": [r"/(a)=(\d)/", r"/b\d/g"]},
            ["a=1 b1 c", "a=1 b1 d", "!a=1 b2", "!a=2 b2"],
        ),
        (
            {"ignore_text": ["/Ads.*End/s"]},
            ["a|x Ads|1|End 1|b", "a|y Ads|2|End 2|b", "!a|Ads|End|c"],
        ),
        ({"trigger_text": ["/^open$/"]}, ["a|shut", "a|not open", "!a|Open|b"]),
        (
            {"conditions": [when("in", 'a "b" or c'), when("!in", "x")]},
            ["a", 'a "b" or c x', '!a "b" or c'],
        ),
        (
            {
                "conditions": [when("starts_with", "new"), when("==", "5.0"), when("None", "")],
                "conditions_match_logic": "ANY",
            },
            ["a", "a|new", "!New a", "510", "!5.0"],
        ),
        (
            {"conditions": [when("<", "1000", "extracted_number")], "include_filters": ["p"]},
            ["$1,299.00", "$1,100.00", "!$999.50 for 2", "!$998.00", "Sold out", "$1,200.00"],
        ),
    ],
)
def test_patterns_and_conditions_keep_their_meaning(world, site, inbox, tmp_path, watch, pages):
    watching(tmp_path, site, watch, 'notify: ["${secret:MAIL_URL}"]')
    for page in pages:
        site["/"] = "".join(f"<p>{line}</p>" for line in page.lstrip("!").split("|"))
        inbox.clear()
        assert world.run("w").outcome == "ok", page
        world.deliver()
        assert bool(inbox) == page.startswith("!"), page


def test_a_condition_without_a_counterpart_leaves_the_watch_unscheduled(tmp_path):
    (one,) = backup(tmp_path, {"w": {"conditions": [when(">", "5", "word_count")]}})
    assert "word_count" in one.notes[0]
    assert not keys_in(tmp_path)["w"].keys() & {"every", "alerts"}


@pytest.mark.parametrize("selector", ["", "#late, h1", "//div"])
def test_a_step_waits_for_a_text(world, site, tmp_path, selector):
    site["/"] = """<div id=late>Wait</div><script>
    setTimeout(() => late.innerHTML = 'It\\'s "here"', 300)</script>"""
    operation = "Wait for text in element" if selector else "Wait for text"
    step = {"operation": operation, "selector": selector, "optional_value": 'It\'s "here"'}
    watching(tmp_path, site, {"fetch_backend": "html_webdriver", "browser_steps": [step]})
    assert list(keys_in(tmp_path)["w"]["steps"][0]) == ["wait"]
    assert world.run("w").outcome == "ok"


def test_a_post_channel_becomes_a_webhook(tmp_path):
    (one,) = backup(tmp_path, {"w": {"notification_urls": ["posts://a.example/hook/hunter2"]}})
    assert keys_in(tmp_path)["w"]["notify"] == [{"webhook": "${secret:WEBHOOK_URL}"}]
    assert (one.result, "with https:// in the place" in one.notes[-1]) == ("approximate", True)


def test_a_cookie_that_is_only_a_setting_stays(cli, tmp_path):
    (tmp_path / "urls.yaml").write_text("name: w\nurl: https://a.example/\ncookies: {lang: de}\n")
    cli("import", "urlwatch", "urls.yaml", "--to", "out")
    assert keys_in(tmp_path)["w"]["headers"] == {"Cookie": "lang=de"}


def test_a_short_cookie_that_is_no_setting_becomes_a_secret(cli, tmp_path):
    (tmp_path / "urls.yaml").write_text("name: w\nurl: https://a.example/\ncookies: {pin: 4821}\n")
    cli("import", "urlwatch", "urls.yaml", "--to", "out")
    assert keys_in(tmp_path)["w"]["headers"] == {"Cookie": "${secret:W_COOKIE}"}


def test_credentials_become_references_and_no_file_is_overwritten(cli, tmp_path):
    (tmp_path / "urls.yaml").write_text(
        "name: ../Portal\nurl: https://me:hunter1@a.example/?api_key=hunter2&q=1\n"
        "headers: {X-Auth-Token: hunter3}\ncookies: {id: hunter4}\ndata: user=me&password=hunter5\n"
        "---\nname: defaults\nurl: https://a.example/\n"
        """data: '{"login": {"secret": "hunter6"}}'\n"""
    )
    done = cli("import", "urlwatch", "urls.yaml", "--to", "out", "--every", "6h", "--json")
    files = {path.name: path.read_text() for path in (tmp_path / "out").iterdir()}
    assert files.keys() == {"portal.yaml", "defaults-2.yaml"}
    assert "hunter" not in f"{files}{done.stdout}{done.stderr}"
    assert [len(line["secrets"]) for line in done.lines] == [5, 1]
    assert "PORTAL_API_KEY" in done.stderr
    assert keys_in(tmp_path)["../Portal"]["body"] == "user=me&password=${secret:PORTAL_PASSWORD_2}"

    (tmp_path / "out/portal.yaml").write_text("mine")
    again = cli("import", "urlwatch", "urls.yaml", "--to", "out", "--json")
    assert [line["result"] for line in again.lines] == ["skipped"] * 2
    assert (tmp_path / "out/portal.yaml").read_text() == "mine"


@pytest.mark.parametrize(
    "job",
    [
        "url: https://hunter2@a.example/",
        "url: https://me@mail.example:hunter2#x@a.example/",
        "url: https://a.example/?appid=hunter2\nhttps_proxy: me:hunter22@proxy.example:3128",
        "navigate: https://a.example/#access_token=hunter2",
        "url: https://a.example/\nheaders: {Referer: 'https://a.example/?token=hunter2'}",
        "url: https://a.example/\ndata: {user_pass: hunter2, accessKey: [hunter22]}",
        """url: https://a.example/\ndata: '{"pin": 2222222, "api_key": ["hunter2"]}'""",
        "url: https://a.example/\ndata: <login><password>hunter2</password></login>",
    ],
)
def test_a_credential_is_neither_written_nor_reported(tmp_path, job):
    (one,) = imported(tmp_path, job)
    assert one.secrets, one
    assert not re.search("hunter|2222222", f"{one}{keys_in(tmp_path)}")


def test_a_slip_in_the_yaml_is_not_quoted(tmp_path):
    with pytest.raises(scrapline.BadInputError, match=r"urls\.yaml:3: ") as refusal:
        imported(tmp_path, "url: a.example\nheaders:\n  Authorization: Bearer hunter2: x")
    assert "hunter2" not in str(refusal.value)


def test_a_backup_of_changedetection(tmp_path):
    day = {"enabled": True, "start_time": "08:00", "duration": {"hours": "4", "minutes": "00"}}
    hours = {"enabled": True, "timezone": "Europe/Dublin", "monday": day, "sunday": day}
    thresholds = {"price_change_min": 20, "price_change_threshold_percent": 7.5}
    done = backup(
        tmp_path,
        {
            "text": {"tags": ["t"], "include_filters": ["h1"], "trigger_text": ['say "go"']},
            "price": {"processor": "restock_diff", "notification_muted": True},
            "hours": {"time_between_check": {"minutes": 15}, "time_schedule_limit": hours},
            "jq": {"include_filters": ["jq:.a"]},
            "script": {"webdriver_js_execute_code": "go()"},
        },
        {
            "t/tag.json": {"title": "Town", "include_filters": [".news"]},
            "price/restock_diff.json": {"restock_diff": thresholds},
            "../../damaged/watch.json": "not a watch",
        },
    )
    assert [one.result for one in done] == [
        "exact",
        "approximate",
        "exact",
        "approximate",
        "approximate",
        "skipped",
    ]
    keys = keys_in(tmp_path)
    assert keys["text"] == {
        "url": "https://a.example/",
        "every": "2h",
        "browser": False,
        "text": {"select": "h1, .news", "drop": ["(?i)Served"]},
        "alerts": ['text changes and text matches "(?i:say \\x22go\\x22)"'],
        "notify": ["${secret:NTFY_URL}"],
        "tags": ["town"],
    }
    assert (keys["price"]["product"], "notify" in keys["price"]) == (True, False)
    assert keys["price"]["alerts"] == [
        "in_stock becomes true",
        "(price drops 7.5% or price rises 7.5%) and price < 20",
    ]
    assert (keys["hours"]["cron"], keys["hours"]["timezone"]) == (
        "*/15 8-11 * * 1,7",
        "Europe/Dublin",
    )
    assert {path.name for path in tmp_path.iterdir()} == {"backup.zip", "out"}


def test_the_older_file_of_changedetection(tmp_path):
    watch = {"url": "https://a.example/x", "css_filter": "json:a.b", "minutes_between_check": 90}
    (tmp_path / "url-watches.json").write_text(
        json.dumps({"watching": {"1": watch | {"tag": "A, b"}}})
    )
    list(
        write_all(
            changedetection.read_jobs(tmp_path / "url-watches.json"), tmp_path, tmp_path / "out"
        )
    )
    keys = keys_in(tmp_path)["a.example/x"]
    assert (keys["every"], keys["text"], keys["tags"]) == ("90m", {"select": "$.a.b"}, ["a", "b"])


def test_a_zip_that_is_cut_short_or_swells_is_refused(tmp_path):
    with pytest.raises(scrapline.BadInputError, match="over the limit of 64 MB"):
        backup(tmp_path, {}, {"a/watch.json": " " * 65 * 2**20})
    path = tmp_path / "backup.zip"
    path.write_bytes(path.read_bytes()[:-50])
    with pytest.raises(scrapline.BadInputError, match="cut short"):
        changedetection.read_jobs(path)


@pytest.mark.parametrize(
    ("filters", "text"),
    [
        ("{keep: [Kettle, ^Open]}", "Open\nKettle: sold out"),
        ("{select: ul, drop: sold}", "Lamp: 3 left"),
        (r"{select: ul, replace: {'(\w+): (\d).*': '\2 \1s'}}", "Kettle: sold out\n3 Lamps"),
        (r"{extract: ['Version (\S+)', '\d ms']}", "1.2\n5 ms"),
        ("{keep: In stock}", ""),
    ],
)
def test_a_text_watchs_line_filters(scrape, site, filters, text):
    site["/"] = PAGE.format(**AS_IT_WAS)
    assert scrape(f"text: {filters}").items == [{"text": text}]


def test_a_line_that_appears_and_goes_again_is_two_changes(world, site):
    world.apply("text: {keep: In stock}")
    for page, changes in (("Sold out", 0), ("In stock", 1), ("Sold out", 1), ("Gone", 0)):
        site["/"] = f"<p>{page}</p>"
        run = world.run()
        assert (run.outcome, len(run.changes)) == ("ok", changes)
    with pytest.raises(scrapline.InvalidScrapError, match="cannot replace"):
        world.apply(r"text: {replace: {a: '\2'}}")
