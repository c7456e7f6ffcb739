"""From elements to selectors that pick them. Discovery, examples and repair all end here.

Selectors are tried from the one most likely to last, and each is checked on the page itself.
"""

from collections.abc import Iterator, Sequence
from itertools import islice

from scrapline.learn.names import SelectorPart, bare_step, positional_step, quoted_css, steps_of
from scrapline.page.documents.selectors import parse_selector
from scrapline.page.outline import HEADINGS, Element, Outline

_MOST_TRIED, _ANCESTORS, _SAMPLE = 60, 8, 30
_LONGEST_LABEL = 40


def selector_for_all(outline: Outline, elements: Sequence[Element]) -> str | None:
    """One that matches these elements and no other."""
    wanted: set[object] = {element.node.mem_id for element in elements}
    nearest: tuple[int, str, set[object]] | None = None
    for css in _cheapest(_spellings(elements)):
        found = _matches(outline, css)
        if found == wanted:
            return css
        if found > wanted and (nearest is None or len(found) < nearest[0]):
            nearest = len(found), css, found
    if nearest is None:
        return None
    # What else it matches is often a heading row or an advertisement, which lacks some part.
    _, css, found = nearest
    others = [e for e in outline.elements if e.node.mem_id in found - wanted][:_SAMPLE]
    conditions = _cheapest(_conditions(outline, _spread(elements), others))
    refined = (css + condition for condition in conditions)
    return next((one for one in refined if _matches(outline, one) == wanted), None)


def selector_for_one(outline: Outline, element: Element) -> str | None:
    """One whose first shown match is this element. It is its only match, if that can be had."""
    first = None
    for css in _cheapest([*_spellings([element]), *by_label(element)]):
        found = outline.page.root.select(parse_selector(css))
        if [node.identity for node in found] == [element.node.mem_id]:
            return css
        shown = (node for node in found if node.is_shown(price=False))
        if not first and (node := next(shown, None)) and node.identity == element.node.mem_id:
            first = css
    return first or _by_position(outline, element)


def by_label(element: Element) -> Iterator[SelectorPart]:
    """By the words before it, as in a table of facts, which outlast its place there."""
    for depth, holder in enumerate(islice((element, *element.ancestors()), 2)):
        if label := label_before(holder):
            inner = f" {steps_of(element)[0].css}" if depth else ""
            tags = bare_step(label).css, bare_step(holder).css
            css = f"{tags[0]}:contains({quoted_css(label.text.rstrip(': '))}) + {tags[1]}{inner}"
            yield SelectorPart(2.2 + depth, css)


def label_before(element: Element) -> Element | None:
    siblings = element.parent.children if element.parent else []
    position = siblings.index(element) if len(siblings) < 200 and siblings else 0
    label = siblings[position - 1] if position else None
    if label is None or not 1 < label.size <= _LONGEST_LABEL or label.links:
        return None
    if any(character.isdigit() for character in label.text):
        return None
    is_term = (
        label.tag in ("dt", "th", "label") or label.text.endswith(":") or "label" in label.hint
    )
    return label if is_term or (len(siblings) == 2 and label.tag not in HEADINGS) else None


def _spellings(elements: Sequence[Element]) -> Iterator[SelectorPart]:
    sample = _spread(elements)
    own = _shared_steps(sample)[:4]
    # A bare tag would also match whatever the site adds elsewhere.
    yield from (
        SelectorPart(step.cost + step.css.isalnum() * (len(elements) > 1), step.css) for step in own
    )
    level, path = sample, ""
    for depth in range(_ANCESTORS):
        if not all(element.parent for element in level):
            break
        level = list(dict.fromkeys(element.parent for element in level if element.parent))
        above = _shared_steps(level)
        for outer in [*above[:2], *_placed(level, depth)]:
            for inner in own[:2] if len(own) < 3 else (own[0], own[1], own[-1]):
                cost = max(outer.cost, inner.cost * 0.7) + inner.cost * 0.3 + 0.5 + depth * 0.05
                yield SelectorPart(cost + 0.1 * depth, f"{outer.css} > {path}{inner.css}")
                if depth and outer.cost < 2.5:
                    yield SelectorPart(cost, f"{outer.css} {inner.css}")
        path = f"{above[0].css if above else '*'} > {path}"


def _placed(level: list[Element], depth: int) -> Iterator[SelectorPart]:
    """One of several containers that look alike: by the heading before it, or else its number."""
    if len(level) != 1 or depth > 4 or not (parent := level[0].parent):
        return
    container, position = level[0], parent.children.index(level[0])
    own = steps_of(container)[0].css
    before, first = parent.children[position - 1 : position], container.children[:1]
    for heading in (*before, *first):
        if heading.tag in HEADINGS and 1 < heading.size <= _LONGEST_LABEL:
            named = f"{heading.tag}:contains({quoted_css(heading.text)})"
            yield SelectorPart(
                2.4, f"{named} + {own}" if heading in before else f"{own}:has(> {named})"
            )
    yield SelectorPart(3.4, positional_step(container).css)
    yield SelectorPart(3.6, f"{steps_of(parent)[0].css} > {positional_step(container).css}")


def _conditions(
    outline: Outline, sample: list[Element], others: list[Element]
) -> Iterator[SelectorPart]:
    def parts(element: Element) -> set[SelectorPart]:
        inner = {step for e in outline.inside(element)[1:80] for step in steps_of(e)[:2]}
        if any("href" in e.attributes for e in outline.inside(element)[1:]):
            inner.add(SelectorPart(1.1, "a[href]"))
        if element.tag == "tr":
            cells = [child for child in element.children if child.tag == "td"]
            inner |= {SelectorPart(0.5, "> td")} if cells else set()
            inner |= {
                SelectorPart(0.7 + n / 20, f"> td:nth-child({n})") for n in range(2, len(cells) + 1)
            }
            if any(cell.attributes.get("colspan", "1") != "1" for cell in element.children):
                inner.add(SelectorPart(0.6, "> [colspan]"))
        return inner

    inside, outside = [parts(e) for e in sample], [parts(e) for e in others]
    always, ever = set.intersection(*inside), set.union(*inside)
    own = {step for element in sample for step in steps_of(element)}
    found = [
        SelectorPart(cost, f":has({css})")
        for cost, css in always - set.intersection(*outside or [set()])
    ]
    found += [
        SelectorPart(cost + 0.5, f":not(:has({css}))") for cost, css in set().union(*outside) - ever
    ]
    found += [
        SelectorPart(s.cost + 0.3, f":not({s.css})")
        for e in others
        for s in steps_of(e)
        if s not in own
    ]
    found += [SelectorPart(2.0, ":not(:first-child)"), SelectorPart(3.0, ":not(:last-child)")]
    found += [SelectorPart(3.2, ":nth-child(n+3)")]
    yield from found
    cheap = sorted(set(found))[:5]
    for position, one in enumerate(cheap):
        yield from (
            SelectorPart(one.cost + two.cost + 1, one.css + two.css) for two in cheap[:position]
        )


def _by_position(outline: Outline, element: Element) -> str | None:
    css = positional_step(element).css
    for outer in islice(element.ancestors(), 30):
        if _matches(outline, named := f"{steps_of(outer)[0].css} > {css}") == {element.node.mem_id}:
            return named
        css = f"{positional_step(outer).css} > {css}"
    return None


def _shared_steps(elements: Sequence[Element]) -> list[SelectorPart]:
    return sorted(set.intersection(*(set(steps_of(element)) for element in elements)))


def _spread(elements: Sequence[Element]) -> list[Element]:
    return [*elements[:: max(1, len(elements) // _SAMPLE)], elements[-1]]


def _cheapest(steps: Iterator[SelectorPart] | list[SelectorPart]) -> list[str]:
    return list(dict.fromkeys(step.css for step in sorted(steps)))[:_MOST_TRIED]


def _matches(outline: Outline, css: str) -> set[object]:
    return {node.identity for node in outline.page.root.select(parse_selector(css))}
