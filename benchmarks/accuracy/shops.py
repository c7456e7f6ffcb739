"""Synthetic redesigns of a small shop, from a seed. No real site is behind any of them."""

import random

KINDS = ("renamed", "hashed", "wrapped", "table to cards", "sale")
_WORDS = "Blue Red Tall Small Oak Tin Linen Deep Round Matte".split()
_THINGS = "mug plate bowl glass jug tray whisk cloth pan ladle".split()
_NAMES = {
    "row": ("tile", "goods", "entry", "hit"),
    "title": ("label", "heading", "goods-name", "what"),
    "price": ("cost", "amount", "money", "tag-value"),
}
LISTING = {
    "items": ".product",
    "key": "name",
    "fields": {"name": ".name", "link": "a @href", "price": {"from": ".price", "type": "money"}},
}
ONE_ITEM = {"fields": {"name": "h1.name", "price": {"from": ".price", "type": "money"}}}


def page(main: str) -> str:
    menu = "".join(f'<a href="/c/{n}">Department number {n}</a>' for n in range(12))
    return f"<html lang=en><title>Kitchen</title><nav>{menu}</nav>{main}<footer>Registered</footer>"


class Shop:
    def __init__(self, seed: int, kind: str) -> None:
        self.random, self.kind = random.Random(f"{seed} {kind}"), kind
        names = self.random.sample([f"{w} {t}" for w in _WORDS for t in _THINGS], 16)
        priced = [
            (name, f"{self.random.randint(10, 90)}.{self.random.choice(('00', '50', '95'))}")
            for name in names
        ]
        size = self.random.randint(6, 12)
        self.prices, self._others = dict(priced[:size]), dict(priced[12:])
        self._was = dict(self.prices)
        self._new = {part: self.random.choice(names) for part, names in _NAMES.items()}
        if kind == "hashed":
            self._new = {part: f"css-{self.random.getrandbits(28):x}a1b" for part in _NAMES}

    def reduce(self, *names: str) -> None:
        for name in names:
            self.prices[name] = f"{float(self.prices[name]) * 0.8:.2f}"

    def old_listing(self) -> str:
        row = '<li class=product><a class=name href="{link}">{name}</a> <b class=price>€{price}</b>'
        if self.kind != "table to cards":
            return page(f"<main><h1>Kitchen</h1><ul>{_rows(row, self._was)}</ul></main>")
        row = '<tr class=product><td class=name><a href="{link}">{name}</a><td class=price>€{price}'
        return page(f"<h1>Kitchen</h1><table><tr><th>Name<th>Price{_rows(row, self._was)}</table>")

    def new_listing(self) -> str:
        cards = "".join(self._card(name, price) for name, price in self.prices.items())
        return page(f"<main><h1>Kitchen</h1><section>{cards}</section>{self._beside()}</main>")

    def old_item(self) -> str:
        name, price = next(iter(self._was.items()))
        return page(f"<main><h1 class=name>{name}</h1><p class=price>€{price}</p></main>")

    def new_item(self) -> str:
        name, price = next(iter(self.prices.items()))
        own = f"<h1 class={self._new['title']}>{name}</h1>{self._price(name, price)}"
        return page(f"<main><div>{own}<button>Add to cart</button></div>{self._beside()}</main>")

    def _beside(self) -> str:
        cards = "".join(self._card(name, price) for name, price in self._others.items())
        return (
            f"<h2>{self.random.choice(('You may also like', 'Our picks'))}</h2><div>{cards}</div>"
        )

    def _card(self, name: str, price: str) -> str:
        title = f'<h3 class={self._new["title"]}><a href="{_link(name)}">{name}</a></h3>'
        inner = f"<img src=/i.jpg>{title}{self._price(name, price)}"
        if self.kind == "wrapped":
            inner = f"<div><div class=inner>{inner}</div></div>"
        return f"<div class={self._new['row']}>{inner}</div>"

    def _price(self, name: str, price: str) -> str:
        shown = f"<span class={self._new['price']}>€{price}</span>"
        if self.kind == "sale" and self._was.get(name, price) != price:
            struck = self.random.choice(("<del>{}</del>", "<span class=price-was>{}</span>"))
            shown = struck.format(f"€{self._was[name]}") + f" <span class=now>€{price}</span>"
        return f"<p>{shown} <small>+ €4.90 shipping</small></p>"


def _rows(template: str, prices: dict[str, str]) -> str:
    return "".join(template.format(name=n, price=p, link=_link(n)) for n, p in prices.items())


def _link(name: str) -> str:
    return f"/p/{name.lower().replace(' ', '-')}"
