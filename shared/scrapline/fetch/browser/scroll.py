"""Scrolling to the bottom. A virtual list drops the rows that it passes, so those are collected."""

from collections.abc import Callable

from playwright.sync_api import Locator, Page

_SCROLLER = """const scrollerOf = row => {
  for (let box = row?.parentElement; box && box != document.body; box = box.parentElement)
    if (/auto|scroll/.test(getComputedStyle(box).overflowY)
        && box.scrollHeight > box.clientHeight + 1)
      return box
  return document.scrollingElement
}"""
_IDENTIFY = 'const identify = row => row.textContent + row.querySelector("a")?.href'
_IDENTITIES = f"rows => {{ {_IDENTIFY}; return rows.map(identify) }}"
_SCROLL_TO = f"""(rows, top) => {{
  {_SCROLLER}
  const box = scrollerOf(rows[0])
  box.scrollTo({{top: top ?? box.scrollHeight, behavior: "instant"}})
  return [box.scrollHeight, box.clientHeight]
}}"""
_COLLECT = f"""rows => {{
  {_IDENTIFY}
  const list = window[Symbol.for("scrapline.list")] ??= {{rows: new Map()}}
  list.shown = rows
  // Rows are often reused in a ring, so their order in the page is not their order on the screen.
  const top = row => row.getBoundingClientRect().top
  for (const row of rows.toSorted((one, other) => top(one) - top(other)))
    list.rows.set(identify(row), row.cloneNode(true))
}}"""
_FORGET = 'delete window[Symbol.for("scrapline.list")]'
DEBOUNCE_SECONDS = 0.6  # pages wait for typing and scrolling to stop before they fetch
_REDRAW_SECONDS = 0.06
_SHARE_OF_A_SCREEN = 0.8


def scroll_to_bottom(tab: Page, rows: Locator | None, settle: Callable[[float], None]) -> None:
    """`rows` are the scrap's items, if it has any in markup."""
    before = rows.evaluate_all(_IDENTITIES) if rows else []
    tab.evaluate("window.scrollTo(0, document.documentElement.scrollHeight)")
    if not (rows and before):
        return
    rows.evaluate_all(_SCROLL_TO)
    settle(DEBOUNCE_SECONDS)
    if set(before) <= set(rows.evaluate_all(_IDENTITIES)):
        return
    height, screen = rows.evaluate_all(_SCROLL_TO)  # it may have grown
    for top in range(0, int(height), max(1, int(screen * _SHARE_OF_A_SCREEN))):
        before = rows.evaluate_all(_IDENTITIES)
        rows.evaluate_all(_SCROLL_TO, top)
        settle(_REDRAW_SECONDS)
        if rows.evaluate_all(_IDENTITIES) == before:  # it may wait for the scrolling to stop
            settle(DEBOUNCE_SECONDS / 2)
        rows.evaluate_all(_COLLECT)


def forget_rows(tab: Page) -> None:
    """Before anything that may put another list in its place."""
    tab.evaluate(_FORGET)
