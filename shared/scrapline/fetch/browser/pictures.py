"""Photographing a tab. A picture cannot be searched for secrets afterwards, so they are covered."""

import base64

from playwright.sync_api import Locator
from playwright.sync_api import Page as Tab

from scrapline.domain.items import clean
from scrapline.domain.pictures import Picture, Spot
from scrapline.domain.spec.resolver import Resolver

_WIDTH, _TALLEST = 1100, 4000
_MOST_SPOTS, _LONGEST_TEXT = 1500, 300
# An element is a spot if it has words of its own, or is a price in several small pieces.
_SPOTS = """([tallest, most, longest]) => {
  const spots = [];
  const visit = element => {
    const hasWords = [...element.childNodes].some(node => node.nodeType == 3 && node.data.trim());
    const isShort = element.textContent.length < 200;
    const text = hasWords || isShort ? (element.innerText ?? "").replace(/\\s+/g, " ").trim() : "";
    const isPrice = /^\\D{0,3} ?\\d[\\d.,]*( ?\\d\\d)? ?\\D{0,3}$/.test(text)
      && element.children.length > 1;
    if (text && text.length <= longest && (hasWords || isPrice)
        && element.checkVisibility({opacityProperty: true, visibilityProperty: true})) {
      const range = document.createRange();
      range.selectNodeContents(element);
      const box = range.getBoundingClientRect();
      const [left, top] = [box.left + scrollX, box.top + scrollY];
      const isInside = left >= 0 && left < innerWidth && top >= 0 && top < tallest;
      if (box.width > 3 && box.height > 3 && isInside)
        spots.push([text, left, top, box.width, box.height]);
      if (isPrice) return;
    }
    for (const child of element.children) if (spots.length < most) visit(child);
  };
  visit(document.body ?? document.documentElement);
  return [spots, document.documentElement.scrollHeight];
}"""


def covers(tab: Tab, resolver: Resolver) -> list[Locator]:
    if not resolver.spellings:
        return []
    return [tab.locator("input, textarea"), *map(tab.get_by_text, resolver.spellings)]


def picture(tab: Tab, resolver: Resolver, ms_left: float) -> Picture:
    tab.set_viewport_size({"width": _WIDTH, "height": 700})
    found, page_height = tab.evaluate(_SPOTS, [_TALLEST, _MOST_SPOTS, _LONGEST_TEXT])
    jpeg = tab.screenshot(
        type="jpeg",
        quality=60,
        full_page=True,
        clip={"x": 0, "y": 0, "width": _WIDTH, "height": _TALLEST},
        mask=covers(tab, resolver),
        timeout=ms_left,
    )
    spots = [
        Spot(text=clean(text), left=int(x), top=int(y), width=int(width), height=int(height))
        for text, x, y, width, height in found[:_MOST_SPOTS]
        if not resolver.reveals_secret(text)
    ]
    return Picture(jpeg=base64.b64encode(jpeg).decode(), spots=spots, is_cut=page_height > _TALLEST)
