"""Where a file is, in a form that another clone of its repository recognises."""

import re
import subprocess
from pathlib import Path

from scrapline.domain.hashes import fingerprint
from scrapline.domain.items import clean
from scrapline.domain.spec.applied import Location


class Locator:
    """It asks git once for each repository."""

    def __init__(self) -> None:
        self._marks: dict[Path, tuple[str, ...]] = {}

    def locate(self, given: Path, within: Path | None = None) -> Location:
        """A file is where it was found in the folder `within`, wherever a link there leads."""
        path = given.resolve() if within is None else within.resolve() / given.relative_to(within)
        root = next((one for one in (path, *path.parents) if (one / ".git").exists()), None)
        if root is None:
            return Location(path=clean(str(path)))
        if root not in self._marks:
            self._marks[root] = _marks_of(root)
        inside = str(Path("/") / path.relative_to(root))
        return Location(path=clean(str(path)), inside=clean(inside), repository=self._marks[root])


def _marks_of(root: Path) -> tuple[str, ...]:
    """A shallow clone lacks the first commit, and the original has no origin, so either will do."""
    first_commits = _git(root, "rev-list", "--max-parents=0", "HEAD").split()[-1:]
    origin = _git(root, "config", "remote.origin.url")
    # git@host:me/scraps.git and https://token@host/me/scraps are one repository.
    address = re.sub(r"^(\w+://)?([^/@]*@)?|(\.git)?/*$", "", origin).replace(":", "/").lower()
    return tuple(fingerprint(mark)[:12] for mark in (*first_commits, address) if mark)


def _git(root: Path, *arguments: str) -> str:
    try:
        done = subprocess.run(["git", *arguments], cwd=root, capture_output=True, check=False)
    except OSError:  # git is not installed
        return ""
    return done.stdout.decode(errors="replace").strip() if done.returncode == 0 else ""
