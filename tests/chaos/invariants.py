"""The invariants of docs/how-it-works.md, checked from outside.

The witnesses are the site's log, the receiver's log, and the database's own stream of every
write that a majority committed.
"""

import json
from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import pairwise

from scrapline.store import memories
from scrapline.store import runs as stored_runs
from scrapline.store.history import read_entry
from tests.support.site import most_at_once

CAP, HOST_CAP, DAYS_MISSED = 6, 3, 12


@dataclass
class Evidence:
    storm: object
    writes: list
    scraps: dict
    runs: dict
    charges: list
    fetches: list
    posts: list
    history: list
    outbox: list

    @classmethod
    def gather(cls, storm, began):
        db = storm.db
        db.raw.end.insert_one({})
        writes = []
        # In small batches, since a full one can outlast the client's timeout on a busy machine.
        with db.raw.watch(
            start_at_operation_time=began, full_document="whenAvailable", batch_size=200
        ) as stream:
            while (write := next(stream))["ns"]["coll"] != "end":
                writes.append(write)
        log = [request for site in storm.sites for request in site.log]
        return cls(
            storm,
            writes,
            {scrap["_id"]: scrap for scrap in db.scraps.find()},
            {run.id: run for run in stored_runs.find(db)},
            list(db.charges.find()),
            [request for request in log if not request.path.startswith("/hoo")],
            [request for request in log if request.path == "/hook"],
            list(db.history.find()),
            list(db.outbox.find({"reminded": None})),  # a worker that wakes late may leave one
        )

    @property
    def fires(self):
        return grouped(
            sorted(self.runs.values(), key=lambda run: run.fence), lambda run: run.fire.id
        )

    @property
    def deliveries(self):
        return {d.id: (run, d) for run in self.runs.values() for d in run.deliveries}

    @property
    def absences(self):
        """The ids of the notices that a place is not served, which have no run."""
        return {one["_id"] for one in self.outbox if one["type"] == "place.unserved"}

    @property
    def digests(self):
        """The runs and types that each digest holds, by its id, in the order of arrival."""
        bodies = ((key, json.loads(post.body)) for key, post in first_arrivals(self).items())
        return {
            key: [(one["data"]["run_id"], one["type"]) for one in body["data"]["messages"]]
            for key, body in bodies
            if body["type"] == "scrap.digest"
        }


def first_arrivals(evidence):
    arrivals = {}
    for post in sorted(evidence.posts, key=lambda post: post.began):
        if post.taken:
            arrivals.setdefault(post.headers["webhook-id"], post)
    return arrivals


def is_for_a_digest(delivery):
    has_digest = "digest" in json.loads(delivery.channel)
    return has_digest and delivery.type in ("scrap.changed", "scrap.repaired")


def grouped(things, key):
    groups = defaultdict(list)
    for thing in things:
        groups[key(thing)].append(thing)
    return groups


def run_of(fetch):
    return fetch.headers["X-Run"].split(":")[0]


def written(scrap):
    """Its spec, less any repair."""
    return scrap.get("repairs", {}).get("written", scrap["spec"])


def violations(evidence):
    checks = (_every_write, _fetches, _fires, _charges, _schedules, _edits, _alerts, _poison)
    checks += (_outbox, _history, _repairs, _digests, _places)
    return [violation for check in checks for violation in check(evidence)]


def _every_write(evidence):
    scraps, leases, recorded, fences, started = {}, {}, set(), {}, set()
    for write in evidence.writes:
        collection, key, kind = (
            write["ns"]["coll"],
            write["documentKey"]["_id"],
            write["operationType"],
        )
        changed = (
            write.get("updateDescription", {}).get("updatedFields")
            or write.get("fullDocument")
            or {}
        )
        if collection == "runs":
            if key in recorded and (kind != "update" or "outcome" in changed):
                yield f"3: run {key} was recorded twice"
            recorded.add(key)
        elif collection == "latest" and "fence" in changed:
            if changed["fence"] < fences.get(key, 0):
                yield f"6: the baseline of {key} went back"
            fences[key] = changed["fence"]
        elif collection == "scraps" and kind != "delete":
            new = write["fullDocument"]
            old, scraps[key] = scraps.get(key, new), new
            yield from _one_write(old, new, changed, recorded, started)
            leases.pop(key, None)
            if lease := new.get("lease"):
                leases[key] = lease["host_slot"].split("#")[0]
            if len(leases) > CAP or max(Counter(leases.values()).values(), default=0) > HOST_CAP:
                yield f"1: {len(leases)} leases at once, on {Counter(leases.values())}"
    if started != recorded:
        yield f"3: started and recorded runs differ by {started ^ recorded}"


def _one_write(old, new, changed, recorded, started):
    name, before, after = new["name"], old.get("lease", {}), new.get("lease", {})
    backdated = changed.keys() <= {"due_at", "next_fire_at", "lease.expires_at"}
    if (
        old is not new
        and not backdated
        and (new["rev"] <= old["rev"] or new.get("fence", 0) < old.get("fence", 0))
    ):
        yield f"6: the rev or fence of {name} did not go up"
    if new["mode"] == "active" and ("due_at" in new) == bool(after):
        yield f"7: {name} has both or neither of a due time and a lease"
    if (
        "owner" in before
        and after.get("run_id") != before["run_id"]
        and before["run_id"] not in recorded
    ):
        yield f"3: {name} lost its lease while running"
    if after.get("owner") not in (None, before.get("owner")):
        if after["run_id"] in started:
            yield f"2: run {after['run_id']} started twice"
        started.add(after["run_id"])
        if (
            new["mode"] != "active"
            and new["fire"]["trigger"] == "schedule"
            and not new["fire"].get("asked")
        ):
            yield f"10: {name} started on schedule while {new['mode']}"


def _fetches(evidence):
    for run_id, times in Counter(map(run_of, evidence.fetches)).items():
        if times > 1:
            yield f"2: run {run_id} fetched {times} times"
    awake = [
        fetch for fetch in evidence.fetches if run_of(fetch) not in evidence.storm.cloud.frozen
    ]
    groupings = (
        (1, CAP, lambda fetch: "the sites"),
        (1, HOST_CAP, lambda fetch: fetch.headers["Host"].split(":")[0]),
        (2, 1, lambda fetch: fetch.query["scrap"]),
    )
    for invariant, cap, key in groupings:
        for name, fetches in grouped(awake, key).items():
            if most_at_once(fetches) > cap:
                yield f"{invariant}: {name} had {most_at_once(fetches)} fetches at once"


def _fires(evidence):
    for fire_id, runs in evidence.fires.items():
        if sum(run.outcome == "ok" for run in runs) > 1:
            yield f"4: fire {fire_id} succeeded twice"
        if [run.fire.attempt for run in runs] != list(range(1, len(runs) + 1)) or len(runs) > 4:
            yield f"4: fire {fire_id} had attempts {[run.fire.attempt for run in runs]}"
        if any(run.verdict != "retry" for run in runs[:-1]):
            yield f"4: fire {fire_id} ran after its end"
        if runs[-1].verdict == "retry" and evidence.scraps[runs[-1].scrap_id]["mode"] != "deleted":
            yield f"9: fire {fire_id} never ended"


def _charges(evidence):
    metered = {name for name, spec in evidence.storm.wanted.items() if spec.account == "metered"}
    runs = (evidence.runs.get(run_of(fetch)) for fetch in evidence.fetches)
    fetched = {run.fire.id for run in runs if run and run.scrap in metered}
    if unpaid := fetched - {charge["_id"] for charge in evidence.charges}:
        yield f"5: fires {unpaid} were fetched without a charge"
    for period, charges in grouped(evidence.charges, lambda charge: charge["period"]).items():
        numbers = sorted(charge["n"] for charge in charges)
        if numbers != list(range(1, len(numbers) + 1)) or len(numbers) > evidence.storm.quota:
            yield f"5: {period} has {len(numbers)} charges, numbered up to {numbers[-1]}"


def _schedules(evidence):
    firsts = [runs[0] for runs in evidence.fires.values() if runs[0].fire.trigger == "schedule"]
    by_scrap = grouped(firsts, lambda run: run.scrap)
    for name in evidence.storm.wanted:
        runs = by_scrap[name]
        counted = len(runs) + sum(run.fire.skipped for run in runs)
        if counted != DAYS_MISSED or len({run.fire.at for run in runs}) != len(runs):
            yield f"9, 12: {name} ran or skipped {counted} of {DAYS_MISSED} fires"
        if any(run.started_at < run.fire.at for run in runs):
            yield f"9: {name} ran early"


def _edits(evidence):
    stored = {
        scrap["name"]: scrap for scrap in evidence.scraps.values() if scrap["mode"] != "deleted"
    }
    if differing := (stored.keys() - {"poison"}) ^ evidence.storm.wanted.keys():
        yield f"10: {differing} came back or went missing"
    for name, spec in evidence.storm.wanted.items():
        if name in stored and (written(stored[name]), stored[name]["mode"]) != (
            spec.json,
            "active",
        ):
            yield f"10: an edit to {name} was lost"


def _alerts(evidence):
    alone = {key: pair for key, pair in evidence.deliveries.items() if not is_for_a_digest(pair[1])}
    arrivals = first_arrivals(evidence)
    for post in (post for post in evidence.posts if post.taken):
        if json.loads(arrivals[post.headers["webhook-id"]].body) != json.loads(post.body):
            yield f"11: a repeat of {post.headers['webhook-id']} differed"
    if differing := (arrivals.keys() - evidence.digests.keys() - evidence.absences) ^ alone.keys():
        yield f"11: deliveries {differing} were lost, or have no run"
    known = [alone[key] for key in arrivals if key in alone]
    for (name, _), lane in grouped(
        known, lambda pair: (pair[0].scrap, arrivals[pair[1].id].target)
    ).items():
        if any(later.fence < earlier.fence for (earlier, _), (later, _) in pairwise(lane)):
            yield f"11: the deliveries of {name} arrived out of order"
    # Each good run that differs from the last must have said so, from the right old value.
    good = sorted(
        (run for run in evidence.runs.values() if run.outcome == "ok"), key=lambda run: run.fence
    )
    for name, runs in grouped(good, lambda run: run.scrap).items():
        digest = runs[0].baseline.digest
        for later in runs[1:]:
            before, digest = digest, later.baseline.digest if later.baseline else digest
            differs = before != digest and not later.silent
            if differs != any(delivery.type == "scrap.changed" for delivery in later.deliveries):
                yield f"11: {name} missed or invented a change at fence {later.fence}"


def _poison(evidence):
    scrap = next(scrap for scrap in evidence.scraps.values() if scrap["name"] == "poison")
    starts = sum(run.scrap == "poison" for run in evidence.runs.values())
    if scrap["mode"] != "suspended" or starts != 6:
        yield f"13: the scrap that kills its workers is {scrap['mode']} after {starts} starts"


def _outbox(evidence):
    of_runs = {d["_id"] for d in evidence.outbox if "parts" not in d} - evidence.absences
    if differing := of_runs ^ evidence.deliveries.keys():
        yield f"14: the outbox and the runs differ by {differing}"
    queued = Counter(
        write["documentKey"]["_id"]
        for write in evidence.writes
        if write["ns"]["coll"] == "outbox" and write["operationType"] in ("insert", "replace")
    )
    sent = set()
    for write in evidence.writes:
        if write["ns"]["coll"] == "outbox":
            key = write["documentKey"]["_id"]
            changed = write.get("updateDescription", {}).get("updatedFields", {})
            queued[key] += key in sent and "due_at" in changed
            if "state" in changed:
                sent.add(key)
    if repeated := [key for key, n in queued.items() if n > 1 and not key.startswith("reminder")]:
        yield f"14: deliveries {repeated} were queued twice"
    if unfinished := [
        d["_id"] for d in evidence.outbox if d.get("state") not in ("sent", "dissolved")
    ]:
        yield f"14: deliveries {unfinished} were not marked as sent"


def _history(evidence):
    entries = grouped(evidence.history, lambda document: document["scrap_id"])
    good = [run for run in evidence.runs.values() if run.outcome == "ok"]
    for scrap_id, runs in grouped(good, lambda run: run.scrap_id).items():
        stored = [read_entry(document) for document in entries[scrap_id]]
        reported = Counter((e.run_id, e.kind, str(e.item), str(e.old)) for e in stored if e.run_id)
        changes = [(run.id, c.kind, str(c.item), str(c.old)) for run in runs for c in run.changes]
        if reported != Counter(changes):
            yield f"14: the history of {runs[0].scrap} differs from its changes"
        if not any(entry.kind == "first" for entry in stored):
            yield f"14: the history of {runs[0].scrap} has no first sighting"
        lasting = [read_entry(d).item for d in entries[scrap_id] if "expire_at" not in d]
        if lasting != memories.memory(evidence.storm.db, scrap_id).items:
            yield f"14: {runs[0].scrap} keeps {lasting} for good, and not its last value alone"


def _repairs(evidence):
    states, made = {}, Counter()
    for write in evidence.writes:
        if write["ns"]["coll"] == "scraps" and (new := write.get("fullDocument")):
            old, states[new["_id"]] = states.get(new["_id"], new), new
            if new["revision"] != old["revision"] and new["revision"].get("origin") == "repair":
                made[new["name"]] += 1
                by = old.get("lease", {}).get("run_id")
                before = json.loads(old["spec"])
                if written(new) != written(old) or json.loads(new["spec"]) | {
                    "fields": 0
                } != before | {"fields": 0}:
                    yield f"15: the repair by run {by} undid an edit to {new['name']}"
    telling = {run.id: run for run, d in evidence.deliveries.values() if d.type == "scrap.repaired"}
    told = Counter(run.scrap for run in telling.values())
    if invented := told - made:
        yield f"15: {invented} were told of more repairs than were made"
    for run in evidence.runs.values():
        if any(change.item["n"] not in (1, 2, 3) for change in run.changes):
            yield f"15: run {run.id} read a wrong value"


def _digests(evidence):
    owed = Counter(
        (run.id, d.type) for run, d in evidence.deliveries.values() if is_for_a_digest(d)
    )
    told = Counter(message for messages in evidence.digests.values() for message in messages)
    if missing := owed - told:
        yield f"16: {list(missing)} are in no digest"
    if repeated := told - owed:
        yield f"16: {list(repeated)} are in two digests, or have no run"
    bodies = (json.loads(post.body) for post in first_arrivals(evidence).values())
    last_told = {
        one["scrap"]: one["values"]["n"]
        for body in bodies
        for one in body["data"].get("standing", ())
    }
    for scrap in evidence.scraps.values():
        figure = scrap.get("baseline", {}).get("figure")
        if scrap["mode"] == "active" and last_told.get(scrap["name"]) != figure:
            yield f"16: the last digest does not say how {scrap['name']} stands"


def _places(evidence):
    for fetch in evidence.fetches:
        name, role = fetch.query["scrap"], fetch.headers["X-Run"].split(":")[2]
        spec = evidence.storm.wanted.get(name)
        if spec and (role == "home worker") != (spec.place == "home"):
            yield f"17: {name} was fetched by a {role}"
    told = Counter(one["channel"] for one in evidence.outbox if one["_id"] in evidence.absences)
    if max(told.values(), default=0) > 1:
        yield f"17: the home machine's late start was told of more than once: {told}"
