"""The scraps that a command is for: one by its name, or several by a glob or a tag."""

from typing import Annotated

import typer

from scrapline.cli import session
from scrapline.domain.errors import BadInputError, NotFoundError
from scrapline.manage import lookup

Name = Annotated[
    str | None,
    typer.Argument(help="A scrap's name, or a glob such as 'prices/*'.", show_default=False),
]
Tag = Annotated[str | None, typer.Option(help="The scraps that have this tag.")]


def require(name: str | None, tag: str | None) -> None:
    if name is None and tag is None:
        raise BadInputError("Say which scraps: give a name, a glob such as 'prices/*', or --tag.")


def is_several(name: str | None, tag: str | None) -> bool:
    require(name, tag)
    return lookup.is_several(session.runtime().db, name, tag)


def names(name: str | None, tag: str | None) -> list[str]:
    require(name, tag)
    return [scrap.name for scrap in lookup.find_selected(session.runtime().db, name, tag)]


def names_to_purge(name: str | None, tag: str | None) -> list[str]:
    """Those that were removed before still take room, so they count too."""
    require(name, tag)
    db = session.runtime().db
    removed = [one.name for one in lookup.select_removed(db, name, tag)]
    if not is_several(name, tag):
        removed = [one for one in removed if one == name]
    try:
        return sorted({*removed, *names(name, tag)})
    except NotFoundError:
        if not removed:
            raise
        return sorted(set(removed))


def described(selected: list[str]) -> str:
    return selected[0] if len(selected) == 1 else f"{len(selected):,} scraps"
