import pytest

from scrapline.domain.hints import Hints
from scrapline.files.writer import to_yaml
from scrapline.local.secrets import LocalSecrets
from scrapline.manage.dry_run import dry_run
from tests.support.watching import HOOK, change
from tests.support.world import specs_from


@pytest.fixture
def propose(world, home):
    def start(first):
        world.site["/"] = first
        (spec,) = specs_from("", world.site.url).values()
        found = dry_run("s", spec, LocalSecrets(home), 60, hints=Hints())
        world.apply(HOOK + to_yaml({k: v for k, v in found.spec.items() if k != "url"}))
        assert world.run().outcome == "ok"
        return found

    return start


@pytest.fixture
def alerts(world, propose):
    """What is sent as each page replaces the one before."""

    def of(first, *later):
        propose(first)
        assert [change(world, one).outcome for one in later] == ["ok"] * len(later)
        return [one for hook in world.webhooks() for one in hook["data"]["changes"]]

    return of
