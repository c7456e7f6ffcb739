"""Where a scrap's spec was applied from, so that `apply` touches only what its paths hold."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath


@dataclass(frozen=True, slots=True, kw_only=True)
class Location:
    """A file or a folder. Keys that a program gave have no path."""

    path: str = ""  # absolute
    inside: str = ""  # its path in its git repository, with a slash before it
    repository: tuple[str, ...] = ()  # digests of that one's first commit and of its origin

    def is_of_a_clone(self, other: "Location") -> bool:
        return not set(self.repository).isdisjoint(other.repository)

    def holds(self, other: "Location") -> bool:
        """Whether the other is this one, or is in this folder, in whichever clone."""
        if self.is_of_a_clone(other):
            return PurePosixPath(other.inside).is_relative_to(self.inside)
        # Two origins are two repositories, even at one path. Without one, history can be rewritten.
        if len(self.repository) == len(other.repository) == 2:
            return False
        if not (self.path and other.path):
            return self.path == other.path
        return PurePosixPath(other.path).is_relative_to(self.path)


@dataclass(frozen=True, slots=True, kw_only=True)
class AppliedFrom:
    file: Location
    digest: str  # of the spec that the file gave, from which the stored one may since have moved


def copies_of(
    given: Location, files: Mapping[str, Location], stored: Mapping[str, Location], same: set[str]
) -> Sequence[Location]:
    """Other paths that the given one is a copy of, where git cannot say.

    `files` and `stored` give each scrap's file now and before, and `same` names those whose
    address has stayed. A copy has mostly the same scraps in the same files. It must also have
    half of the original's, or it is only some files that were moved out.
    """
    own = {name: file for name, file in files.items() if given.path and given.holds(file)}
    roots: Counter[str] = Counter()
    for name in own.keys() & same:
        before, tail = stored[name], own[name].path.removeprefix(given.path)
        if before.path.endswith(tail) and not (before.repository and given.repository):
            roots[before.path.removesuffix(tail) if tail else before.path] += 1
    copies = []
    for root, shared in roots.items():
        original = Location(path=root)
        has_half = 2 * shared >= sum(map(original.holds, stored.values()))
        if root and root != given.path and 2 * shared > len(own) and has_half:
            copies.append(original)
    return copies
