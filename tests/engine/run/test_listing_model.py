"""A plain model of a listing runs beside the product. No change is invented or swallowed."""

import random
from dataclasses import dataclass
from decimal import Decimal

import pytest

from scrapline.domain.money import Money
from scrapline.extract import scrape
from scrapline.extract.fields import FieldReader
from scrapline.manage import history, repairs
from tests.support.site import Reply
from tests.support.world import specs_from

PAGE, LIMIT, STEPS = 4, 50, 30


@dataclass
class Known:
    price: int
    in_sight: bool = True
    listed: bool = False
    setting: tuple = ()  # the design and the reader, when it was last seen as it is known


class Model:
    """It knows items by their number and true price, whatever the selectors and the reader."""

    def __init__(self, prices, confirm, setting):
        self.known = {n: Known(price, listed=True, setting=setting) for n, price in prices.items()}
        self.confirm, self.doubts = confirm, {}

    def see(self, prices, reach, wanted, setting):
        earlier, self.doubts = self.doubts, {}
        if reach == "broken":
            self.doubts = {n: doubt for n, doubt in earlier.items() if n not in prices}

        def is_listed(number):
            old, doubt = self.known.get(number), earlier.get(number)
            return reach == "whole" or bool(old.listed if old else doubt and doubt[3])

        def is_confirmed(number, mark):
            times = earlier[number][1] + 1 if earlier.get(number, [None])[0] == mark else 1
            if times < self.confirm:
                self.doubts[number] = mark, times, setting, is_listed(number)
            return times >= self.confirm

        for number, price in prices.items():
            old = self.known.get(number)
            if old is None and not is_confirmed(number, "added"):
                continue
            if old and price != old.price and not is_confirmed(number, price < old.price):
                old.in_sight, old.listed = True, is_listed(number)
                continue
            self.known[number] = Known(price, listed=is_listed(number), setting=setting)
            was, now = bool(old and wanted(old.price)), wanted(price)
            if was and now and price != old.price:
                yield "changed", number, old.price, price
            elif was != now:
                yield "added" if now else "removed", number
        for number in self.known.keys() - prices.keys():
            old = self.known[number]
            old.in_sight &= reach != "window"
            if reach == "whole" and (not old.in_sight or is_confirmed(number, "removed")):
                del self.known[number]
                if wanted(old.price) and (old.in_sight or old.listed):
                    yield "removed", number

    def items(self, wanted):
        return {n: one.price for n, one in self.known.items() if one.in_sight and wanted(one.price)}

    def settings(self):
        return {one.setting for one in self.known.values()} | {d[2] for d in self.doubts.values()}


class Story:
    def __init__(self, world, seed):
        self.world, self.random = world, random.Random(seed)
        self.prices = {number: self.price() for number in range(7)}
        self.next_number, self.design, self.reader, self.confirm = 7, 0, 0, 1 + seed % 2
        self.is_lost = self.is_window = self.has_filter = self.by_link = self.with_tags = False

    def price(self):
        return self.random.randrange(20, 80)

    def wanted(self, price):
        return price < LIMIT or not self.has_filter

    @property
    def setting(self):
        return self.design, self.reader

    def text(self):
        tag = "i" * self.with_tags
        return (
            f"items: li\nkey: {'link' if self.by_link else 'name'}\nconfirm: {self.confirm}\n"
            f"pages: {{next: a.next, max: {1 if self.is_window else 5}}}\n"
            f"fields:\n  name: {tag}.n{self.design}\n  link: {{from: a@href, type: url}}\n"
            f"  price: {{from: {tag}.p{self.design}, type: money}}\n"
        ) + f"where: price < {LIMIT}\n" * self.has_filter

    def publish(self):
        rows = [
            f"<li><i class=n{self.design}>Item {n}</i><a href=/{self.design}/{n}>See</a>"
            f"<i class=p{self.design}>€{price}</i></li>"
            for n, price in self.prices.items()
        ]
        self.world.site["/"] = "".join(rows[:PAGE]) + "<a class=next href=/2>Next</a>"
        self.world.site["/2"] = Reply(status=404) if self.is_lost else "".join(rows[PAGE:])

    def change_the_site(self):
        number, kind = self.random.choice(list(self.prices)), self.random.random()
        if kind < 0.5:
            self.prices[number] = self.price()
        elif kind < 0.75 and len(self.prices) < 9:
            rows = list(self.prices.items())
            rows.insert(self.random.randrange(len(rows)), (self.next_number, self.price()))
            self.prices, self.next_number = dict(rows), self.next_number + 1
        elif len(self.prices) > PAGE + 1:
            del self.prices[number]

    def take_a_step(self, model):
        edits = ("is_lost", "is_window", "has_filter", "by_link", "with_tags")
        step = self.random.choice([*edits, "repair", "reader", "nothing"])
        # No reader can read a page of another design again, so there the stored values stand.
        if step in ("repair", "reader") and model.settings() != {self.setting}:
            step = "nothing"
        if step == "repair" and not (self.is_lost or self.is_window):
            self.design += 1
            repaired = specs_from(self.text(), self.world.site.url)["s"]
            repairs.put_in_effect(self.world.db, self.world.scrap(), repaired)
        elif step == "reader":
            self.reader += 1
        elif step in edits:
            setattr(self, step, not getattr(self, step))
            self.world.apply(self.text())
        if self.random.random() < 0.6:
            self.change_the_site()
        self.publish()
        return step

    def seen(self):
        reach = "window" if self.is_window else "broken" if self.is_lost else "whole"
        return dict(list(self.prices.items())[: None if reach == "whole" else PAGE]), reach


def number_of(item):
    return int(item["name"].split()[1])


def euros(price):
    return int(Money.of(price).amount)


def told(change):
    prices = [change.old.get("price"), change.item["price"]] if change.kind == "changed" else []
    return change.kind, number_of(change.item), *(price and euros(price) for price in prices)


def rebuilt(world):
    items = {}
    for row in history.rows(world.db, [world.scrap()]):
        items[row["key"]] = None if row["kind"] == "removed" else row["item"]
    return sorted(filter(None, items.values()), key=number_of)


@pytest.mark.parametrize("seed", range(20))
def test_the_product_agrees_with_the_model(world, monkeypatch, seed):
    story, read = Story(world, seed), FieldReader.item

    def with_its_own_cents(self, *given):
        item = read(self, *given)
        amount = Decimal(item["price"]["amount"]) + Decimal(story.reader) / 100
        return item | {"price": item["price"] | {"amount": str(amount)}}

    monkeypatch.setattr(FieldReader, "item", with_its_own_cents)
    monkeypatch.setattr(scrape, "reader_fingerprint", lambda: story.reader)
    story.publish()
    world.apply(story.text())
    world.run()
    model, steps = Model(story.prices, story.confirm, story.setting), []
    for _ in range(STEPS):
        steps.append(story.take_a_step(model))
        expected = sorted(model.see(*story.seen(), story.wanted, story.setting))
        run = world.run()
        assert run.error is None, steps
        assert sorted(map(told, run.changes)) == expected, steps
        items = sorted(world.items(), key=number_of)
        assert {number_of(i): euros(i["price"]) for i in items} == model.items(story.wanted), steps
        assert rebuilt(world) == items, steps
