"""What git ignores. pathspec reads the `.gitignore` files, so that needs no git."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from sphinx_compiler_links.files import Text, read_bytes
from sphinx_compiler_links.findings import InputError
from sphinx_compiler_links.tasks.git import Git

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec


class Ignored(NamedTuple):
    """The rules in force in one folder. Paths are absolute."""

    # Whether a path is ignored, by what only a repository knows: its index and its settings.
    by_repository: Mapping[str, bool]
    # Each `.gitignore` with its folder, the nearest first. None: nothing below is ignored.
    rules: tuple[tuple[str, GitIgnoreSpec], ...] | None

    @classmethod
    def at(cls, folder: str) -> Ignored:
        """For a folder that the user named. If it is ignored itself, they want all of it."""
        way = [folder, *map(str, Path(folder).parents)]
        top = next((index for index, path in enumerate(way) if _is_repository(path)), 0)
        known, ignored = _known_to_git(way[top], folder), cls({}, _rules_in(way[top]))
        for path in reversed(way[:top]):
            # Git also lists a folder that only holds ignored files, so that is no proof.
            if known.get(path, True) and ignored.match(path, is_folder=True):
                return cls({}, None)
            ignored = ignored.below(path)
        ignored = ignored._replace(by_repository=known)
        return cls({}, None) if top and ignored._takes_all_in(folder) else ignored

    def _takes_all_in(self, folder: str) -> bool:
        """As `*` does in an output folder's own `.gitignore`, or `_build/*` above it."""
        with suppress(OSError):
            names = [name for name in ("any name", *os.listdir(folder)) if name[0] != "."]
            paths = (os.path.join(folder, name) for name in names)
            return all(self.match(path, is_folder=os.path.isdir(path)) for path in paths)
        return False

    def below(self, folder: str) -> Ignored:
        """The rules in a subfolder, which may be a repository of its own."""
        if _is_repository(folder):
            return Ignored.at(folder)
        return self if self.rules is None else self._replace(rules=_rules_in(folder) + self.rules)

    def match(self, path: str, *, is_folder: bool) -> bool:
        if path in self.by_repository:
            return self.by_repository[path]
        for folder, spec in self.rules or ():
            name = path.removeprefix(folder).replace(os.sep, "/")
            if (verdict := spec.check_file(name + "/" * is_folder).include) is not None:
                return verdict
        return False


def _is_repository(folder: str) -> bool:
    return os.path.lexists(os.path.join(folder, ".git"))


def _rules_in(folder: str) -> tuple[tuple[str, GitIgnoreSpec], ...]:
    try:
        content = Text.of(read_bytes(os.path.join(folder, ".gitignore"))).content
    except InputError:
        return ()
    from pathspec import GitIgnoreSpec  # Imported late: a hook that names its files needs none.

    sound = []
    for line in map(os.fsdecode, content.splitlines()):
        with suppress(ValueError, re.error):  # Git passes over a faulty pattern too.
            GitIgnoreSpec.from_lines([line])
            sound.append(line)
    return ((os.path.join(folder, ""), GitIgnoreSpec.from_lines(sound)),)


def _known_to_git(top: str, folder: str) -> dict[str, bool]:
    """A tracked file is never ignored, and git's settings can name more files of rules."""

    def listed(*flags: str) -> list[Path]:
        with suppress(InputError):
            names = Git(top).run("ls-files", "-z", "--exclude-standard", *flags, "--", folder)
            return [Path(top, os.fsdecode(name)) for name in names.split(b"\0") if name]
        return []

    kept = listed("--cached", "--others")
    kept += {way for parent in {path.parent for path in kept} for way in (parent, *parent.parents)}
    ignored = listed("--others", "--ignored", "--directory")
    return dict.fromkeys(map(str, ignored), True) | dict.fromkeys(map(str, kept), False)
