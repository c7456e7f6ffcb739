"""Where things are in the dashboard. Messages link there too."""

from urllib.parse import quote


def scrap_path(name: str) -> str:
    return f"/scraps/{segment(name)}"


def tag_path(tag: str) -> str:
    return f"/tags/{segment(tag)}"


def segment(name: str) -> str:
    """Browsers drop . and .. from a path, even encoded. They get a space, which routes strip."""
    return quote(f"{name} " if name in (".", "..") else name, safe="")
