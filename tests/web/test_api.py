"""The JSON API, against its own document."""

from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import jsonschema
import pytest
from openapi_spec_validator import validate

from scrapline.domain.scheduling import transitions
from scrapline.domain.spec.spec import Spec
from scrapline.manage import shares
from scrapline.store import scraps
from tests.support.dashboard import NAME, PATH, call


def test_every_endpoint_answers_as_its_openapi_document_says(url, world, mugs):
    document = call(f"{url}api/openapi.json").json()
    validate(document)
    scrap = world.scrap(NAME)
    repaired = Spec.from_keys({**scrap.spec.keys, "items": "$[0:]"})
    scraps.change(world.db, scrap, lambda one: transitions.repaired(one, repaired, world.now))
    first = world.runs(NAME)[0].started_at.strftime("%Y-%m-%dT%H:%M:%S.%fZ")
    operations = [
        (method, path, operation)
        for path, by_method in document["paths"].items()
        for method, operation in by_method.items()
    ]
    operations.sort(
        key=lambda one: (one[0] == "delete", "shares" not in one[1], one[1].endswith("accept"))
    )
    for method, path, operation in operations:
        body = {
            "name": "other",
            "revision": world.scrap(NAME).revision.number,
            "spec": dict(scrap.spec.keys),
        }
        body = {"spec": body["spec"]} if path == "/api/try" else body
        query = f"scraps={quote(NAME)}&from={first}" if path.endswith("diff") else "scraps=*"
        its_id = shares.listed(world.db)[0].id if "shares/" in path else mugs.id
        answer = call(
            f"{url}{path[1:]}?{query}&by=name".format(name=PATH.partition("/")[2], id=its_id),
            method.upper(),
            json=body if "requestBody" in operation else None,
        )
        assert str(answer.status) in operation["responses"], (method, path, answer.data)
        schema = operation["responses"][str(answer.status)]["content"]["application/json"]["schema"]
        jsonschema.validate(answer.json(), schema | {"components": document["components"]})
        assert answer.json()
    described = document["components"]["schemas"]["Status"]["properties"]
    assert call(f"{url}api/status").json().keys() == described.keys()


def test_a_run_is_queued(url, world, mugs):
    assert call(f"{url}api/{PATH}/run", "POST").status == 202
    assert [run.trigger for run in world.tick()] == ["manual"]


@pytest.mark.parametrize(("path", "outcomes"), [("/", ["ok"]), ("/gone", [])])
def test_a_failing_scrap_whose_address_is_corrected_runs_at_once(url, world, site, path, outcomes):
    world.apply("url: SITE/gone")
    assert world.run().verdict == "dead"
    spec = {"url": site.url + path, "tags": "edited"}
    assert call(f"{url}api/scraps/s", "PUT", json={"spec": spec, "revision": 1}).status == 200
    assert [run.outcome for run in world.tick()] == outcomes


def test_create_replace_and_delete(url, world):
    scrap, spec = f"{url}api/scraps/a%2Fb", {"url": "a.example", "tags": "Rivals"}
    made = call(f"{url}api/scraps", "POST", json={"name": "a/b", "spec": spec})
    assert (made.status, made.json()["spec"]["url"]) == (201, "https://a.example")
    assert call(f"{url}api/tags").json() == [{"tag": "rivals", "scraps": 1, "broken": 0}]
    assert [one["name"] for one in call(f"{url}api/pause?tag=rivals", "POST").json()] == ["a/b"]
    for every, status in (("daily", 200), ("weekly", 409)):
        assert (
            call(scrap, "PUT", json={"spec": spec | {"every": every}, "revision": 1}).status
            == status
        )
    assert call(scrap).json()["spec"]["every"] == "daily"
    assert [call(scrap, "DELETE").status for _ in range(2)] == [200, 404]


def test_of_many_writes_at_once_exactly_one_wins(url, world):
    def statuses(path, method, **body):
        def send(minutes):
            spec = {"url": "a.example", "every": f"{minutes}m", "account": method}
            return call(url + path, method, json=body | {"spec": spec}).status

        with ThreadPoolExecutor(8) as threads:
            return sorted(threads.map(send, range(1, 9)))

    assert statuses("api/scraps", "POST", name="s") == [201] + [409] * 7
    assert statuses("api/scraps/s", "PUT", revision=1) == [200] + [409] * 7


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ({"url": "a.example", "each": "/etc/passwd"}, "without `name` and `each`"),
        ({"url": "https://me:hunter2@a.example"}, "is a credential"),
        ({"url": "a.example", "evry": "1h"}, "Did you mean 'every'"),
    ],
)
def test_a_spec_that_cannot_be_stored(url, db, spec, cause):
    answer = call(f"{url}api/scraps", "POST", json={"name": "s", "spec": spec})
    assert (answer.status, cause in answer.json()["error"]) == (400, True)
    assert db.scraps.count_documents({}) == 0


def test_the_past_and_the_feed(url, world, site):
    world.apply("items: $[*]\nkey: id\n")
    times = []
    for price in (1, 2, 3):
        site["/"] = [{"id": "a", "price": price}]
        times.append(world.run().started_at.isoformat(timespec="milliseconds"))
    assert call(f"{url}api/scraps/s/items?at={times[0]}").json() == [{"id": "a", "price": 1}]
    assert call(f"{url}api/items?scraps=*&at={times[1]}").json()[0]["item"]["price"] == 2
    assert call(f"{url}api/scraps/s/items?at=2020-01-01").status == 404
    (found,) = call(f"{url}api/scraps/s/diff?from={times[0]}").json()
    assert (found["old"], found["new"]) == (1, 3)
    assert call(f"{url}api/diff?scraps=*&from={times[0]}&to={times[1]}").json()[0]["new"] == 2
    (first,) = call(f"{url}api/changes?after=0&limit=1").json()
    assert [one["old"] for one in call(f"{url}api/changes?after={first['id']}").json()] == [2]
    assert call(f"{url}api/changes?after=x").status == call(f"{url}api/scraps/s/diff").status == 400


def test_paging_misses_no_scrap_as_one_fails_and_a_search_goes_with_a_tag(url, world):
    def names(query):
        return [one["name"] for one in call(f"{url}api/scraps?{query}").json()]

    world.apply("each: {n: [ant, bee, cat]}\nurl: SITE/${n}\ntags: t\n---\nname: cat")
    first = names("limit=2")
    assert world.run("s/cat").error
    assert first + names("limit=2&offset=2") == ["cat", "s/ant", "s/bee", "s/cat"]
    assert names("q=cat&tag=t") == ["s/cat"]


def test_the_document_is_enough_to_write_a_spec_and_to_name_each_call(url, db):
    document = call(f"{url}api/openapi.json").json()
    ids = [one["operationId"] for path in document["paths"].values() for one in path.values()]
    assert len(set(ids)) == len(ids)
    body = document["components"]["schemas"]["NewScrap"] | {"components": document["components"]}
    fits = jsonschema.Draft202012Validator(body).is_valid
    spec = {"url": "a.example", "fields": {"price": {"from": "b", "type": "money"}}}
    assert fits({"name": "s", "spec": spec | {"exact": 0, "confirm": "2", "robots": "yes"}})
    for wrong in ({}, spec | {"evry": "1h"}, spec | {"each": "x"}, spec | {"priority": "top"}):
        assert not fits({"name": "s", "spec": wrong})


def test_try_takes_an_address_or_a_spec_and_stores_nothing(url, db, site):
    def tried(**body):
        answer = call(f"{url}api/try", "POST", json=body)
        return answer.json() if answer.status == 200 else answer.status

    site["/"] = "<h1>Mug</h1><p>Only <b class=cost>€14.50</b></p>"
    price = {"amount": "14.50", "currency": "EUR"}
    found = tried(url=site.url, want={"cost": "14.50"})
    assert (found["items"][0]["cost"], tried(spec=found["spec"])["items"]) == (
        price,
        found["items"],
    )
    assert tried(url=site.url, **{"as": "text"})["kind"] == "text"
    assert tried(url=f"{site.url}/gone")["error_code"] == "not_found"
    assert tried() == tried(url=site.url, spec=found["spec"]) == 400
    assert tried(spec={"url": site.url, "each": "/etc/passwd"}) == 400
    assert db.scraps.count_documents({}) == 0
