"""What the command that was typed works against."""

from functools import cache
from typing import TYPE_CHECKING

from scrapline.settings import Settings

if TYPE_CHECKING:
    from scrapline.client import Client
    from scrapline.runtime import Runtime

_stack: str | None = None


def use_stack(name: str | None) -> None:
    global _stack
    _stack = name


def settings() -> Settings:
    return Settings.chosen(stack=_stack)


@cache
def runtime() -> "Runtime":
    from scrapline.runtime import Runtime

    return Runtime(settings(), owns_process=True)


def client() -> "Client":
    from scrapline.client import client_on

    return client_on(runtime())


def database_label() -> str:
    return runtime().connection.label
