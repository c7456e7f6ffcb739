"""A small shop whose stock a test changes, and what the user was told of it."""

from tests.support.site import Reply

HOOK = "notify: [{webhook: SITE/hook}]\n"
PRICE = "fields: {price: {from: b, type: money}}\n"
LISTING = (
    HOOK
    + """items: li.item
key: name
fields: {name: i, price: {from: b, type: money}}
retry: {attempts: 1}
pages: {next: a.next, max: 5}
"""
)
TEN = dict.fromkeys("abcdefghij", 1)


def shelve(site, prices, per_page=2, css="item", broken=None):
    names = list(prices)

    def page(request):
        number = int(request.query.get("p", 1))
        rows = "".join(
            f'<li class="{css}"><i>{n}</i><b>€{prices[n]}</b></li>'
            for n in names[(number - 1) * per_page : number * per_page]
        )
        more = f'<a class="next" href="?p={number + 1}">Next</a>' * (number * per_page < len(names))
        return Reply("", 500) if number == broken else rows + more

    site["/"] = page


def change(world, page):
    world.site["/"] = page
    return world.run()


def told(world):
    return [
        (
            hook["type"].removeprefix("scrap."),
            *(f"{c['key']} {c['kind']}" for c in hook["data"]["changes"]),
        )
        for hook in world.webhooks()
    ]
