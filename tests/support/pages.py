"""Pages as shops and papers build them, with the menus that stand around what matters."""

import json

NAMES = "Blue mug,Red plate,Green bowl,Tall glass,Small jug,Oak tray,Tin whisk,Linen cloth".split(
    ","
)
MENU = "<nav><ul>{}</ul></nav>".format(
    "".join(f'<li><a href="/c/{n}">Department number {n}</a></li>' for n in range(12))
)
FOOTER = "<footer><p>All rights reserved. Registered in England.</p>{}</footer>".format(
    "".join(f'<a href="/legal/{n}">Legal notice {n}</a>' for n in range(6))
)


def page(main, head=""):
    return f"<html lang=en><head><title>Kitchen</title>{head}</head><body>{MENU}{main}{FOOTER}"


def card(n, price=None):
    name = f"{NAMES[n % len(NAMES)]} {n // len(NAMES) or ''}".strip()
    shown = f"<span class=price>${11 + n}.50</span>" if price is None else price
    return f'<li class=card><img src="/i/{n}.jpg"><h3><a href="/p/{n}">{name}</a></h3>{shown}</li>'


def listing(cards, after=""):
    return page(f"<main><h1>Kitchen things</h1><ul class=grid>{''.join(cards)}</ul>{after}</main>")


def paragraphs(count=6):
    return "".join(
        f"<p>In part {n} of the report, the council sets out at some length what it means to do "
        "about the harbour wall, who is to pay for it, and why the work has taken so long.</p>"
        for n in range(count)
    )


def declared(data):
    return f'<script type="application/ld+json">{json.dumps(data)}</script>'


def offer(sku, price, stock="InStock", **more):
    return {
        "@type": "Offer",
        "sku": sku,
        "price": price,
        "priceCurrency": "EUR",
        "availability": f"https://schema.org/{stock}",
        **more,
    }


def product_page(offers, shown="", name="Blue mug"):
    data = {"@type": "Product", "name": name, "offers": offers}
    return page(f"<main><h1>{name}</h1>{shown}</main>", declared(data))
