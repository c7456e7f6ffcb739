"""A tab as one HTML document, with its frames, its open shadow roots and a virtual list's rows.

What a style sheet hides is marked, since whoever reads the document has no style sheets.
"""

from contextlib import suppress

from playwright.sync_api import Error, Frame

from scrapline.page.documents.html import FRAME
from scrapline.page.documents.visible import STYLED_AWAY

_MOST_FRAMES, _DEEPEST = 20, 3

# Null if there is nothing to add. The copy is made in a document that loads and runs nothing.
_FLATTEN = """([frames, frameTag, hiddenMark, isNested]) => {
  const list = window[Symbol.for("scrapline.list")]
  const all = [...document.querySelectorAll("*")]
  const isStyledAway = element => {
    if (element.closest("head, select, svg, script, style, template, noscript")) return false
    if (element.hidden || element == document.body || !element.parentElement) return false
    const {display, visibility} = getComputedStyle(element)
    // A large invisible part is waiting to fade in as the visitor scrolls.
    return (display == "none" && element.textContent.trim() != "")
      || (visibility == "hidden" && /^.{1,60}$/s.test(element.textContent.trim())
          && getComputedStyle(element.parentElement).visibility != "hidden")
  }
  const isPlain = element => !(element.shadowRoot || isStyledAway(element))
  if (!(isNested || frames.length || list) && all.every(isPlain)) return null
  const inert = document.implementation.createHTMLDocument()
  const pages = new Map(frames)
  const copyInto = (parent, nodes, inSlots) => {
    const framed = []
    for (const node of nodes) {
      if (list?.shown.includes(node)) {
        for (const row of node == list.shown[0] ? list.rows.values() : [])
          parent.append(inert.importNode(row, true))
      } else if (node.localName == "slot" && node.assignedNodes().length) {
        if (inSlots) copyInto(parent, node.assignedNodes({flatten: true}), inSlots)
      } else {
        parent.append(copy(node, inSlots))
        if (pages.has(node)) framed.push(pages.get(node))
      }
    }
    // Last among its siblings, so that no selector's idea of "next" or "second" moves.
    for (const html of framed) parent.appendChild(inert.createElement(frameTag)).innerHTML = html
  }
  const copy = (node, inSlots) => {
    const made = inert.importNode(node, ["template", "noscript"].includes(node.localName))
    if (made.hasChildNodes() || node.nodeType != Node.ELEMENT_NODE) return made
    if (isStyledAway(node)) made.setAttribute(hiddenMark, "")
    for (const name of isNested ? ["href", "src"] : [])
      if (node.hasAttribute(name) && typeof node[name] == "string")
        made.setAttribute(name, node[name])
    // A host's own elements stay its children, where selectors expect them.
    const composed = node.shadowRoot && !node.childElementCount
    if (!composed) copyInto(made, node.childNodes, inSlots)
    if (node.shadowRoot) copyInto(made, node.shadowRoot.childNodes, composed)
    return made
  }
  const root = copy(document.documentElement, true)
  if (isNested) return root.querySelector("body, frameset")?.innerHTML ?? ""
  const frameset = root.querySelector("frameset")  // inside which the parser would drop any text
  if (frameset) {
    const body = Object.assign(inert.createElement("body"), {innerHTML: frameset.innerHTML})
    frameset.replaceWith(body)
  }
  return (document.doctype ? "<!DOCTYPE html>" : "") + root.outerHTML
}"""


def flattened(frame: Frame, depth: int = 0) -> str | None:
    """None if its own markup is all that there is."""
    frames = []
    for child in frame.child_frames[:_MOST_FRAMES] if depth < _DEEPEST else ():
        with suppress(Error):  # it has gone, or is between two pages
            element = child.frame_element()
            box = element.bounding_box()
            is_shown = box and box["width"] > 1 and box["height"] > 1
            if is_shown and child.url and not child.url.startswith("chrome-error"):
                frames.append([element, flattened(child, depth + 1)])
    html: str | None = frame.evaluate(_FLATTEN, [frames, FRAME, STYLED_AWAY, depth > 0])
    return html
