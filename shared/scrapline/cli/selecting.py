"""The scraps that a command is for: one by its name, or several by a glob or a tag."""

from typing import Annotated

import typer

from scrapline.cli import session
from scrapline.domain.errors import BadInputError, NotFoundError
from scrapline.engine import lookup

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
    if not is_several(name, tag):
        return [name or ""]
    if found := [scrap.name for scrap in lookup.select(session.runtime().db, name, tag)]:
        return found
    raise NotFoundError(f"No scrap matches {name or tag!r}. See `scrapline ls`.")


def described(selected: list[str]) -> str:
    return selected[0] if len(selected) == 1 else f"{len(selected):,} scraps"
