"""`--exclude`, with one meaning in every command."""

from __future__ import annotations

import fnmatch
import os
import re
from collections.abc import Iterable


class Excludes:
    """A glob leaves out a path if it matches any run of its parts. `*` matches `/` too.

    Paths start below the folder `top`. A glob may start with it, but cannot leave it out.
    """

    def __init__(self, globs: Iterable[str] = (), top: str = "") -> None:
        cleaned = [glob.replace("\\", "/").removeprefix("./").strip("/") for glob in globs]
        self._globs = cleaned + [glob.removeprefix("**/") for glob in cleaned]
        self._anywhere = _pattern(self._globs)
        self._at_top = _pattern([rest for glob in self._globs for rest in _after(top, glob)])

    def __bool__(self) -> bool:
        return bool(self._globs)

    def below(self, top: str) -> Excludes:
        return Excludes(self._globs, top)

    def match(self, path: str) -> bool:
        if not self._globs:
            return False
        parts = path.replace("\\", "/").split("/")
        return any(
            pattern.match("/".join(parts[start:end]))
            for pattern, starts in ((self._anywhere, len(parts)), (self._at_top, 1))
            for start in range(starts)
            for end in range(start + 1, len(parts) + 1)
        )


def _pattern(globs: list[str]) -> re.Pattern[str]:
    return re.compile("|".join(map(fnmatch.translate, globs)) or "(?!)")


def _after(top: str, glob: str) -> list[str]:
    """What is left of the glob, for each way in which it starts with the last folders of `top`."""
    folders = [] if (top := os.path.normpath(top)) == "." else top.split(os.sep)
    parts = glob.split("/")
    return [
        "/".join(parts[count:])
        for count in range(1, min(len(folders) + 1, len(parts)))
        if all(map(fnmatch.fnmatchcase, folders[-count:], parts))
    ]
