"""The built functions at their main job, in a sandbox as harsh as Lambda's."""

import json
import os
import re
import sys
from contextlib import closing, suppress
from pathlib import Path

import psutil
import pytest

from scrapline.demo.files import pdf, xlsx
from scrapline.domain.spec.placeholders import LOGIN_KEY
from scrapline.local.install import conda_prefix
from scrapline.manage import control
from tests.deploy.checkout import ROOT
from tests.deploy.image import run
from tests.deploy.sandbox import Sandbox
from tests.deploy.stack import event
from tests.store import samples
from tests.support.portal import IN_BROWSER, Portal
from tests.support.site import Reply
from tests.support.world import eventually

SCRIPTED = "<script>document.write('<h1>' + {} * 7 + '</h1>')</script>"
WATCH = "cron: 0 0 1 1 *\nfields: {n: {from: h1, type: int}}\nretry: {backoff: 0s}\n"


def test_the_sandbox_denies_what_lambda_does(image, built, tmp_path):
    inside = Path(image.root / "sandbox")
    probe = image.with_zip(inside, built / "CoreLayer/python", "probe.handler")
    with closing(Sandbox(probe, {}, tmp_path / "log")) as sandbox:
        found = sandbox.invoke({})
        assert (found.get("allowed"), found["prctl"]) == ([], "EPERM"), sandbox.log
        assert (found["limits"], found["tmp_mb"]) == ([1024, 1024], 512)
        assert found["pid"] != 1
        eventually(lambda: sandbox.runtime.status() == psutil.STATUS_STOPPED)
        sandbox.invoke({})
        eventually(lambda: sandbox.zombies)


def test_every_compiled_module_is_there_for_both_architectures(built):
    machines = {"x86_64": 62, "aarch64": 183}  # as an ELF header numbers them
    for folder in ("CoreLayer", "NotifyFunction", "DashboardFunction"):
        # rapidfuzz has faster variants for some x86 processors, and a module that chooses one.
        found = (built / folder).rglob("*.so")
        modules = [one for one in found if not re.search("_x86_64_v|_feature_detector", one.name)]
        assert modules
        for module in modules:
            for machine, number in machines.items():
                stem = module.name.partition(".")[0]
                twin = module.with_name(f"{stem}.cpython-313-{machine}-linux-gnu.so")
                assert int.from_bytes(twin.read_bytes()[18:20], "little") == number


def test_the_images_packages_have_arm64_wheels():
    requirements = ROOT / "functions/scrape/requirements.txt"
    options = "--python-version 3.13 --python-platform aarch64-manylinux_2_39 --only-binary :all:"
    pinned = run(sys.executable, "-m", "uv", "pip", "compile", requirements, *options.split())
    assert set(requirements.read_text().split()) <= set(pinned.split())


def test_the_ticks_artifact_is_light(built):
    held = {
        path.name.lower()
        for folder in ("CoreLayer/python", "TickFunction")
        for path in (built / folder).iterdir()
    }
    assert {"app.py", "scrapline", "pymongo"} <= held
    assert not held & {
        "playwright",
        "selectolax",
        "lxml",
        "typer",
        "click",
        "rich",
        "pydantic",
        "ruamel",
    }


def test_with_lambdas_python_on_path_the_layer_has_bytecode(tmp_path):
    python = conda_prefix("python-3.13", "python 3.13.*", "pip") / "bin"
    env = os.environ | {"PATH": f"{python}{os.pathsep}{os.environ['PATH']}"}
    target = ("build-CoreLayer", f"ARTIFACTS_DIR={tmp_path}")
    run("make", "--file", ROOT / "layers/core/Makefile", *target, cwd=ROOT / "shared", env=env)
    assert list((tmp_path / "python/scrapline/__pycache__").glob("*.cpython-313.pyc"))


def test_each_zip_function_with_its_layer_is_within_lambdas_limit(built):
    def size(name):
        return sum(
            path.stat().st_size for path in (built / name).rglob("*.*") if path.suffix != ".pyc"
        )

    room_for_bytecode = 50 * 2**20
    for function in ("TickFunction", "NotifyFunction", "DashboardFunction"):
        assert size(function) + size("CoreLayer") + room_for_bytecode < 250 * 2**20


def stored_files(stack):
    return {e["Key"] for e in stack.client("s3").list_objects_v2(Bucket="artifacts")["Contents"]}


def test_from_tick_to_webhook_with_only_what_each_role_allows(stack, world, site):
    stack.set_secret("KEY", "whsec_c2NyYXBsaW5l")
    stack.set_secret("CHAT", f"json://127.0.0.1:{site.server_port}/chat")
    world.apply(
        WATCH + 'headers: {X: "${secret:KEY}"}\nnotify: [{webhook: SITE/hook, secret: '
        '"${secret:KEY}"}, "${secret:CHAT}"]'
    )
    stack.endpoint.copies, site["/chat"] = 2, ""
    for page in (SCRIPTED.format(6), SCRIPTED.format(7), Reply("<p>No</p>", 404)):
        site["/"] = page
        control.queue_run(world.db, "s")
        stack.tick()
    stack.tick()
    assert [run.outcome for run in world.runs()] == ["ok", "ok", "failed"], stack.scrape.log
    assert len(site.hits()) == 4  # the first run tries HTTP before the browser
    assert [json.loads(post.body)["type"] for post in site.hits("/hook")] == [
        "scrap.changed",
        "scrap.failing",
    ]
    assert "n 42 → 49" in json.loads(site.hits("/chat")[0].body)["title"]
    assert stored_files(stack) == {kept.file for run in world.runs() for kept in run.snapshots}
    assert world.runs()[-1].evidence
    assert '"DeadFires":[1.0]' in stack.scrape.log
    assert "c2NyYXBsaW5l" not in stack.scrape.log
    assert len({call[:2] for call in stack.calls()}) == 7
    assert stack.forbidden_calls() == []


@pytest.mark.parametrize("function", ["ScrapeFunction", "LightFunction"])
def test_a_scrapes_alert_arrives_with_no_tick(stack, world, site, function):
    world.apply(WATCH + "notify: [{webhook: SITE/hook}]")
    for number in (1, 2):
        site["/"] = f"<h1>{number}</h1>"
        assert stack.invoke(function, {"scrap": "s"})["outcome"] == "ok"
        stack.endpoint.wait()
    assert [json.loads(post.body)["type"] for post in site.hits("/hook")] == ["scrap.changed"]
    invokes = [call for call in stack.calls() if call[1] == "lambda:InvokeFunction"]
    assert [(by, arn.rpartition(":")[2]) for by, _, arn in invokes] == [
        (function, "NotifyFunction")
    ]
    assert stack.forbidden_calls() == []


def test_snapshots_are_replayed_and_expired_with_only_what_each_role_allows(stack, world, site):
    for selector, page in (("s", "<s>99</s><b>50</b>"), ("b", "<s>99</s><b>45</b>")):
        world.apply(f"fields: {{price: {selector}}}")
        site["/"] = page
        answer = stack.scrape.invoke({"scrap": "s"})
    assert [(change["old"], change["new"]) for change in answer["changes"]] == [("50", "45")]
    world.pass_time(days=366)
    stack.tick()
    assert stored_files(stack) == {kept.file for kept in world.runs()[-1].snapshots}
    assert stack.forbidden_calls() == []


def test_a_pdf_a_workbook_and_a_saved_login_work_in_the_image(stack, world, site):
    for path, file in {"/a.pdf": pdf(["Terms"]), "/a.xlsx": xlsx([["a", "b"], [1, 2.5]])}.items():
        site[path] = Reply(file, 200, {"Content-Type": "application/octet-stream"})
    site["/framed"] = "<iframe src=/></iframe>"
    for keys, items in (
        ({"url": f"{site.url}/a.pdf"}, [{"text": "Terms"}]),
        ({"url": f"{site.url}/a.xlsx", "items": "$[*]"}, [{"a": 1, "b": 2.5}]),
        ({"url": f"{site.url}/a.xlsx", "items": "$[*]", "browser": True}, [{"a": 1, "b": 2.5}]),
        ({"url": f"{site.url}/framed"}, [{"text": "Hello"}]),
    ):
        answer = stack.scrape.invoke({"spec": keys})
        assert answer["items"] == items, answer
    portal = Portal(site)
    stack.set_secret("PASSWORD", portal.password)
    stack.set_secret(LOGIN_KEY, "a key")
    world.apply(IN_BROWSER + "fields: {balance: b}")
    answers = [stack.scrape.invoke({"scrap": "s"}) for _ in range(2)]
    assert [(answer["fetched_with"], answer["items"]) for answer in answers] == [
        (how, [{"balance": "240"}]) for how in ("browser", "http")
    ], answers
    assert (portal.attempts, stack.forbidden_calls(), scratch(stack)) == (1, [], [])


def test_a_bucket_that_refuses_fails_no_run(stack, world):
    stack.aws.pages.bucket_refuses = True
    world.apply()
    answer = stack.scrape.invoke({"scrap": "s"})
    assert (answer["outcome"], answer["items"]) == ("ok", [{"text": "Hello"}])
    assert "Access Denied" in answer["warnings"][0]


def test_the_tick_upgrades_the_stacks_database(stack, world, site):
    samples.load(world.db, "1.jsonl", site)
    stack.tick()
    stack.tick()
    assert world.items("mugs") == [{"name": "Blue", "price": {"amount": "8", "currency": "EUR"}}]
    assert json.loads(site.hits("/hook")[0].body)["data"]["changes"][0]["old"]["amount"] == "10"


def test_the_main_job_goes_on_after_connections_are_dropped_during_a_freeze(stack, world, site):
    def serve(n):
        site["/static"], site["/rendered"] = f"<h1>{n * 7}</h1>", SCRIPTED.format(n)
        world.pass_time(days=366)
        assert stack.tick()["claimed"] == 2
        stack.tick()

    world.apply(
        WATCH + "url: SITE/${page}\neach: {page: [static, rendered]}\nnotify: {webhook: SITE/hook}"
    )
    for n in (6, 7):
        serve(n)
    runtimes = [sandbox.runtime for sandbox in stack.sandboxes.values()]
    stack.wire.drop_silently()
    serve(8)
    for name, how in (("s/static", "http"), ("s/rendered", "browser")):
        runs = [(run.outcome, run.fire.attempt, run.fetched_with) for run in world.runs(name)]
        assert runs == [("ok", 1, how)] * 3
    alerts = [json.loads(post.body)["data"]["changes"][0]["new"] for post in site.hits("/hook")]
    assert alerts == [49, 49, 56, 56]
    assert [sandbox.runtime for sandbox in stack.sandboxes.values()] == runtimes


def test_no_scrap_can_name_the_databases_secret(stack, site):
    for name in ("mongodb-uri", "../mongodb-uri", "mongodb_uri"):
        answer = stack.scrape.invoke(
            {"spec": {"url": site.url, "headers": {"X": f"${{secret:{name}}}"}}}
        )
        assert answer.get("errorType") == "BadInputError" or answer["error_code"] == "secret"
    assert site.log == []


@pytest.mark.parametrize(
    "refusal", [(409, "ResourceConflictException"), (429, "TooManyRequestsException")]
)
def test_a_refused_invoke_leaves_the_fire_open(stack, world, refusal):
    world.apply("every: weekly")
    stack.endpoint.refusal = refusal
    assert stack.tick()["unstarted"] == 1
    assert '"UnstartedClaims":[1.0]' in stack.sandboxes["TickFunction"].log
    stack.endpoint.refusal = None
    world.pass_time(seconds=21)
    stack.tick()
    assert [(run.outcome, run.fire.attempt) for run in world.runs()] == [("ok", 1)]


def scratch(stack):
    return [path for path in stack.scrape.tmp.rglob("*") if path.name != "scrapline-scratch"]


def test_a_timeout_kill_is_a_crash_that_is_retried_and_swept_up(stack, world, site):
    def freeze(_request):
        stack.scrape.runtime.suspend()
        return ""

    stack.start("ScrapeFunction", AWS_LAMBDA_FUNCTION_TIMEOUT="20")
    world.apply(WATCH + "browser: true")
    control.queue_run(world.db, "s")
    site["/"] = freeze
    stack.tick()
    assert "timed out" in stack.endpoint.answers[0]["errorType"]
    assert scratch(stack)
    site["/"] = SCRIPTED.format(6)
    world.pass_time(seconds=40)
    stack.tick()
    assert [(run.outcome, run.fire.attempt) for run in world.runs()] == [("crashed", 1), ("ok", 2)]
    assert scratch(stack) == []


def kill_the_browser(stack):
    for process in stack.scrape.processes:
        with suppress(psutil.NoSuchProcess):
            if "chrom" in process.name():
                process.kill()
                return


@pytest.mark.parametrize("how", ["from outside", "at the deadline"])
def test_50_warm_runs_with_every_fifth_browser_killed_leave_nothing_behind(stack, site, how):
    site["/"] = SCRIPTED.format(6)
    site["/at-the-deadline"] = "<script>while (true) {}</script>"
    site["/from-outside"] = lambda _: kill_the_browser(stack) or ""
    spec = {"url": site.url, "browser": True, "fields": {"n": "h1"}}
    doomed = spec | {"url": f"{site.url}/{how.replace(' ', '-')}", "timeout": "3s"}
    counts, memory = set(), []
    for _ in range(10):
        for _ in range(4):
            answer = stack.scrape.invoke({"spec": spec})
            assert answer.get("items") == [{"n": "42"}], stack.scrape.log
        code = stack.scrape.invoke({"spec": doomed})["error_code"]
        assert code == ("browser" if how == "from outside" else "timeout")
        assert (stack.scrape.zombies, scratch(stack)) == ([], [])
        processes = stack.scrape.processes
        counts.add((len(processes), sum(process.num_fds() for process in processes)))
        memory.append(sum(process.memory_info().rss for process in processes))
    assert stack.scrape.runtime.uids().real in (993, os.getuid() or 993)
    assert not any("chrom" in process.name() for process in processes)
    assert len(counts) == 1
    assert max(memory[7:]) < 1.15 * max(memory[2:5]), memory


def test_every_event_file_runs(stack, world, site):
    world.apply(f"name: {event('manual-run')['scrap']}\nevery: weekly")
    world.apply("name: claimed\nevery: weekly")
    claimed, dry = event("claimed-run"), event("dry-run")
    dry["spec"]["url"] = site.url
    assert stack.scrape.invoke(dry)["items"] == [{"heading": "Hello"}]
    assert stack.scrape.invoke(event("manual-run"))["items"] == [{"text": "Hello"}]
    world.claim()
    document = world.db.scraps.find_one_and_delete({"name": "claimed"})
    document["_id"], document["lease"]["run_id"] = claimed["scrap_id"], claimed["run_id"]
    world.db.scraps.insert_one(document)
    assert stack.scrape.invoke(claimed)["outcome"] == "ok"
    assert stack.tick()["claimed"] == 0
    assert stack.invoke("NotifyFunction", event("notify"))["sent"] == 0
    assert all(check["ok"] for check in stack.scrape.invoke(event("self-test"))["checks"])
    assert {path.stem for path in (ROOT / "events").iterdir()} == {
        "dashboard",  # which every request in test_dashboard.py is made from
        "tick",
        "notify",
        "claimed-run",
        "manual-run",
        "dry-run",
        "local-env",
        "self-test",
    }


def test_a_light_scrap_runs_in_the_light_function_until_it_needs_a_browser(stack, world, site):
    world.apply(WATCH)
    for page in ("<h1>1</h1>", "<h1>2</h1>", SCRIPTED.format(6), SCRIPTED.format(7)):
        site["/"] = page
        control.queue_run(world.db, "s")
        stack.tick()
    in_light = [run.id in stack.sandboxes["LightFunction"].log for run in world.runs()]
    assert in_light == [False, True, True, False]
    assert (world.items(), stack.forbidden_calls()) == ([{"n": 49}], [])


@pytest.mark.parametrize("function", ["ScrapeFunction", "LightFunction"])
def test_the_event_that_keeps_an_image_active_runs_nothing(stack, world, site, function):
    world.apply(WATCH)
    schedule = stack.template.of_type("Scheduler::Schedule")[f"{function}KeepActive"]
    sent = json.loads(schedule["Target"]["Input"])
    assert [stack.invoke(function, sent) for _ in range(2)] == [{"arrived": True}] * 2
    assert (world.runs(), site.log) == ([], [])


def test_notify_says_how_a_rule_with_a_regex_stands(stack, world, site):
    site["/"], site["/hook"] = "<h1>Sale</h1>", ""
    world.apply(
        "fields: {title: h1}\nalerts: [title matches ^S]\n"
        "notify: [{webhook: SITE/hook, digest: 1d}]"
    )
    world.run()
    world.pass_time(days=1)
    stack.tick()
    (digest,) = (json.loads(post.body)["data"] for post in site.hits("/hook"))
    assert [one["rule"] for one in digest["standing"]] == ["title matches ^S"]
