"""`--exclude`, with one meaning in every command."""

from __future__ import annotations

import fnmatch
import re
from collections.abc import Iterable


class Excludes:
    """A glob leaves out a path if it matches any run of its parts. `*` matches `/` too."""

    def __init__(self, globs: Iterable[str] = ()) -> None:
        cleaned = [glob.replace("\\", "/").removeprefix("./").strip("/") for glob in globs]
        cleaned += [glob.removeprefix("**/") for glob in cleaned]
        self._pattern = re.compile("|".join(map(fnmatch.translate, cleaned))) if cleaned else None

    def __bool__(self) -> bool:
        return self._pattern is not None

    def match(self, path: str) -> bool:
        if self._pattern is None:
            return False
        parts = path.replace("\\", "/").split("/")
        return any(
            self._pattern.match("/".join(parts[start:end]))
            for start in range(len(parts))
            for end in range(start + 1, len(parts) + 1)
        )
