"""Show that the storm can fail: run it on a copy of the package with each guard removed."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import scrapline

PACKAGE = Path(scrapline.__file__).parent
GUARDS = {
    "owner at start": ("store/leases.py", ', "lease.owner": {"$exists": False}}', "}"),
    "no owner at release": ("store/leases.py", " and lease.owner is None", ""),
    "write-once record": (
        "store/runs.py",
        "insert_one(document)",
        'replace_one({"_id": document["_id"]}, document, upsert=True)',
    ),
    "rev at settle": (
        "store/scraps.py",
        "update_one(_unmoved(scrap),",
        'update_one({"_id": scrap.id},',
    ),
    "queue only if missing": ("store/outbox.py", '{"$setOnInsert": d}', '{"$set": d}'),
    "edit before repair": ("engine/run/repair.py", "(is_as_it_was and is_held)", "is_held"),
    "last bundle first": ("store/bundles.py", 'if last and "absorbed" not in last:', "if False:"),
    "lanes of a place": (
        "store/documents.py",
        "priority if place is None else",
        "priority if True else",
    ),
    "slot index": ("store/schema.py", 'name="slot", unique=True', 'name="slot"'),
    "host slot index": ("store/schema.py", 'name="host_slot", unique=True', 'name="host_slot"'),
}


def violations_without(file, guard, replacement):
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(shutil.copytree(PACKAGE, Path(folder) / "scrapline")) / file
        copy.write_text(copy.read_text().replace(guard, replacement))
        command = [
            sys.executable,
            "-m",
            "tests.chaos.storm",
            "--scraps=50",
            "--rate=0.25",
            "--no-failover",
        ]
        done = subprocess.run(
            command, env=os.environ | {"PYTHONPATH": folder}, capture_output=True, text=True
        )
    lines = [line for line in done.stdout.splitlines() if line.startswith("violation ")]
    return Counter(line.split()[1].rstrip(":,") for line in lines)


def main():
    missed = []
    for name in sys.argv[1:] or GUARDS:
        found = violations_without(*GUARDS[name])
        summary = ", ".join(f"invariant {key} ×{times}" for key, times in sorted(found.items()))
        print(f"Without {name}: {summary or 'NOT NOTICED'}", flush=True)
        missed += [name] * (not found)
    sys.exit(bool(missed))


if __name__ == "__main__":
    main()
