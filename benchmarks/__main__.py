"""Run the benchmarks, and print a Markdown table: python -m benchmarks [NAME...]"""

import compileall
import os
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from benchmarks import (
    alerting,
    dashboard,
    pages,
    reading,
    rendering,
    scaling,
    scheduling,
    starting,
    storage,
    tables,
    watching,
)
from benchmarks.chart import times
from benchmarks.rig import Rig
from tests.support.mongod import durable_mongod
from tests.support.site import Site

_BENCHMARKS = {
    benchmark.__name__: benchmark
    for benchmark in (
        *(watching.watching, watching.texts, reading.reading, pages.static),
        *(
            rendering.rendered,
            rendering.rendered_by_command,
            pages.whole_process,
            alerting.alerting,
        ),
        *(scheduling.throughput, scheduling.burst, scheduling.idle, scheduling.absent),
        *(starting.scrape_start, scheduling.cold_start, scheduling.applying),
        *(pages.growth, storage.comparing, storage.footprint, storage.item_history),
        storage.the_past,
        *(
            dashboard.dashboard,
            tables.listing,
            tables.exporting,
            tables.competitors,
            scaling.replicated,
        ),
    )
}


def main(names: list[str]) -> None:
    if not set(names) <= _BENCHMARKS.keys():
        sys.exit(f"The benchmarks are: {', '.join(_BENCHMARKS)}.")
    os.environ.pop("SCRAPLINE_STACK", None)
    os.environ |= dict.fromkeys(("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"), "testing")
    os.environ |= {"AWS_DEFAULT_REGION": "us-east-1", "AWS_EC2_METADATA_DISABLED": "true"}
    # As an installed copy and the built layer have it, and as the peers do.
    compileall.compile_dir("shared", quiet=1)
    print("| Measure | Scrapline | Beside it | Ratio |\n|---|---|---|---|")
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(durable_mongod(Path(folder) / "db")) as mongod,
        closing(Site()) as site,
    ):
        rig = Rig(mongod, site, Path(folder))
        os.environ |= {"SCRAPLINE_MONGODB_URI": rig.uri, "SCRAPLINE_HOME": folder}
        for name in names or _BENCHMARKS:
            for row in _BENCHMARKS[name](rig):
                ratio = times(row.ratio) if row.ratio else ""
                print(f"| {row.measure} | {row.ours} | {row.peer} | {ratio} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
