"""Photographing a tab. A picture cannot be searched for secrets afterwards, so they are covered."""

import base64
import json

from playwright.sync_api import Locator
from playwright.sync_api import Page as Tab

from scrapline.domain.items import clean
from scrapline.domain.pictures import Picture, Pointer, Spot
from scrapline.domain.spec.resolver import Resolver
from scrapline.page.words import NOT_SHOWN

_WIDTH, _TALLEST = 1100, 4000
_MOST_SPOTS, _LONGEST_TEXT = 1500, 300
# An element is a spot if it has words of its own, or is a price in several small pieces.
_SPOTS = """([tallest, most, longest, notShown]) => {
  const spots = [], known = new Map(), byTag = new Map();
  const wordsOf = node => {
    if (node.nodeType == 3) return node.data.replace(/\\s+/g, "");
    if (node.nodeType != 1 || notShown.includes(node.localName)) return "";
    if (!known.has(node)) known.set(node, [...node.childNodes].map(wordsOf).join(""));
    return known.get(node);
  };
  const pointerTo = element => {
    const tag = element.localName, words = wordsOf(element);
    if (!byTag.has(tag)) byTag.set(tag, [...document.getElementsByTagName(tag)]
      .filter(one => !one.closest(notShown.join())));
    const twins = byTag.get(tag).filter(one => wordsOf(one) == words);
    return [tag, words, twins.indexOf(element), twins.length];
  };
  const visit = element => {
    if (notShown.includes(element.localName)) return;
    const hasWords = [...element.childNodes].some(node => node.nodeType == 3 && node.data.trim());
    const isShort = element.textContent.length < 200;
    const text = hasWords || isShort ? (element.innerText ?? "").replace(/\\s+/g, " ").trim() : "";
    const isPrice = /^\\D{0,3} ?\\d[\\d.,]*( ?\\d\\d)? ?\\D{0,3}$/.test(text)
      && element.children.length > (hasWords ? 0 : 1);
    if (text && text.length <= longest && (hasWords || isPrice)
        && element.checkVisibility({opacityProperty: true, visibilityProperty: true})) {
      const range = document.createRange();
      range.selectNodeContents(element);
      const box = range.getBoundingClientRect();
      const [left, top] = [box.left + scrollX, box.top + scrollY];
      const isInside = left >= 0 && left < innerWidth && top >= 0 && top < tallest;
      if (box.width > 3 && box.height > 3 && isInside)
        spots.push([text, pointerTo(element), left, top, box.width, box.height]);
      if (isPrice) return;
    }
    for (const child of element.children) if (spots.length < most) visit(child);
  };
  visit(document.body ?? document.documentElement);
  return [spots, document.documentElement.scrollHeight];
}"""
# Hides what floats over the page, and gives its buttons. A fixed header or a fixed layout stays.
_POP_UPS = """() => {
  const all = root => [...root.querySelectorAll("*")]
    .flatMap(one => one.shadowRoot ? [one, ...all(one.shadowRoot)] : [one]);
  const pageSize = document.body?.innerText.length ?? 0;
  const isPopUp = element => {
    const {position} = getComputedStyle(element);
    if (!/fixed|absolute|sticky/.test(position) || !element.checkVisibility()) return false;
    if (element.matches("html, body, main") || element.querySelector("main")) return false;
    const text = element.innerText ?? "";
    const names = `${element.id} ${element.getAttribute("class")}`;
    if (/consent|gdpr|cookie.?(banner|bar|dialog|notice|wall|overlay)/i.test(names)) return true;
    if (element.matches("dialog, [role$=dialog], [aria-modal=true]")) return true;
    if (position != "fixed") return false;
    const isAboutCookies = /cookie|consent|privacy|datenschutz/i.test(text) && text.length < 3000;
    if (isAboutCookies && !element.querySelector("h1") && text.length < pageSize) return true;
    const {left, right, top, bottom} = element.getBoundingClientRect();
    const [x, y] = [innerWidth / 2, innerHeight / 2];
    return left < x && right > x && top < y && bottom > y && text.length <= pageSize / 2;
  };
  const popUps = all(document).filter(isPopUp);
  const buttons = popUps.flatMap(all)
    .filter(one => one.matches("button, [role=button], a[href^='#']") && one.checkVisibility())
    .map(one => [one.textContent, one.localName]);
  const force = (element, name, value) => element.style.setProperty(name, value, "important");
  for (const popUp of popUps) force(popUp, "display", "none");
  // Pages blur themselves and stop scrolling behind a pop-up.
  for (const element of popUps.length ? document.querySelectorAll("html, body, body > *") : []) {
    force(element, "filter", "none");
    if (element.matches("html, body")) force(element, "overflow", "visible");
  }
  return [popUps.length > 0, buttons];
}"""
_MOST_BUTTONS, _LONGEST_LABEL = 4, 40


def covers(tab: Tab, resolver: Resolver) -> list[Locator]:
    if not resolver.spellings:
        return []
    return [tab.locator("input, textarea"), *map(tab.get_by_text, resolver.spellings)]


def picture(tab: Tab, resolver: Resolver, ms_left: float) -> Picture:
    tab.set_viewport_size({"width": _WIDTH, "height": 700})
    had_pop_up, pressable = tab.evaluate(_POP_UPS)
    options = [_TALLEST, _MOST_SPOTS, _LONGEST_TEXT, sorted(NOT_SHOWN)]
    found, page_height = tab.evaluate(_SPOTS, options)
    jpeg = tab.screenshot(
        type="jpeg",
        quality=60,
        full_page=True,
        clip={"x": 0, "y": 0, "width": _WIDTH, "height": _TALLEST},
        mask=covers(tab, resolver),
        timeout=ms_left,
    )
    spots = [
        Spot(
            text=clean(text),
            element=str(Pointer(tag, Pointer.mark_of(words), position, twins)),
            left=int(x),
            top=int(y),
            width=int(width),
            height=int(height),
        )
        for text, (tag, words, position, twins), x, y, width, height in found[:_MOST_SPOTS]
        if not resolver.reveals_secret(text)
    ]
    labelled = ((" ".join(clean(text).split()), tag) for text, tag in pressable)
    buttons = [
        (label, f"{tag}:contains({json.dumps(label, ensure_ascii=False)})")
        for label, tag in labelled
        if 0 < len(label) <= _LONGEST_LABEL and "${" not in label
        if not resolver.reveals_secret(label)
    ]
    return Picture(
        jpeg=base64.b64encode(jpeg).decode(),
        spots=spots,
        is_cut=page_height > _TALLEST,
        had_pop_up=had_pop_up,
        buttons=dict(buttons[:_MOST_BUTTONS]),
    )
