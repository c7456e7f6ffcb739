"""What a scrap watches and what it leaves out, in a line."""

from scrapline.domain.plurals import count
from scrapline.domain.spec.recipe import REST, Recipe


def what_is_watched(recipe: Recipe, *, names_selectors: bool = True) -> str:
    names = [name for name in recipe.watch or recipe.field_types or () if name != REST]
    has_rest = recipe.rest and (REST in recipe.watch or not recipe.watch)
    left_out = []
    if watch := recipe.text_watch:
        part = watch.select if names_selectors else "one part of the page"
        watched = f"the text of {part}" if watch.select else "all of the text"
        left_out += ["the page around it"] if watch.select and not has_rest else []
        left_out += [f"{count(len(watch.remove), 'kind')} of part in it"] if watch.remove else []
    else:
        whole = "the text" if recipe.field_types else "every value"
        fields = _listed(names) if recipe.fields or recipe.product or recipe.watch else whole
        watched = f"{fields} of each item" if recipe.items else fields
        left_out += [] if has_rest else ["the rest of the page"]
    if has_rest:
        watched += ", and the rest of the page's own content"
        left_out += ["menus", "adverts"]
    has_stamps = has_rest or recipe.text_watch or (recipe.items and not recipe.fields)
    if has_stamps and not recipe.exact:
        left_out.append("stamps such as clocks and view counts")
    return f"Watched: {watched}. Left out: {_listed(left_out) or 'nothing'}."


def _listed(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
