"""Findings as GitHub Actions annotations. No text from a site or a file can start a command."""

from __future__ import annotations

import os
import re
from collections import Counter
from functools import cache
from pathlib import Path

from sphinx_compiler_links.findings import Finding, SourceLine, counted
from sphinx_compiler_links.report.text import location, printable

ERROR, WARNING, NOTICE = "error", "warning", "notice"

# Any other code is something broken, or work that `--check` has found.
_LEVELS = {"fixed": NOTICE, "redirected": NOTICE, "uncertain": WARNING, "server_limit": WARNING}
_SHOWN_OF_A_LEVEL = 10
# The runner takes `::` after white space, and the older `##[` anywhere in a line.
_COMMAND_START = re.compile(r"^\W*?:(?=:)|##(?=\[)")


class Annotations:
    """The annotations of one run, which GitHub counts together."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._repository_of = cache(_repository_of)

    def line(self, finding: Finding, level: str | None = None) -> str:
        level = level or _LEVELS.get(finding.code, ERROR)
        self._counts[level] += 1
        file, line = finding.source or (finding.file, finding.line)
        path = file and self._from_root(file)
        properties = {
            "file": path,
            "line": path and line,
            "title": f"compiler-links {finding.code}",
        }
        listed = ",".join(f"{key}={_property(str(v))}" for key, v in properties.items() if v)
        # The log shows only the message, and is all there is for those that GitHub leaves out.
        where = str(SourceLine(path or file, line)) if file else ""
        built = f" (in {location(finding)})" if finding.source and finding.file else ""
        message = f"{where}: {finding.message}{built}" if where else finding.message
        return f"::{level} {listed}::{_data(message)}"

    def left_out(self) -> str | None:
        rest = sum(max(0, count - _SHOWN_OF_A_LEVEL) for count in self._counts.values())
        if not rest:
            return None
        return (
            f"GitHub shows {_SHOWN_OF_A_LEVEL} annotations of each level, and will leave out "
            f"{rest:,} of {counted(self._counts.total(), 'finding')}; this log has them all."
        )

    def _from_root(self, file: str) -> str | None:
        """None for a URL, and for a file that no checkout holds."""
        if "://" in file or "\0" in file:
            return None
        path, here = Path(os.path.realpath(file)), Path(os.path.realpath("."))
        workspace = Path(os.path.realpath(os.environ.get("GITHUB_WORKSPACE") or here))
        for root in (self._repository_of(here), self._repository_of(path.parent), workspace):
            if root and root in path.parents:
                return path.relative_to(root).as_posix()
        return None


def as_plain_line(text: str) -> str:
    return _COMMAND_START.sub(r"\g<0>\\", printable(text))


def _repository_of(folder: Path) -> Path | None:
    return next((one for one in (folder, *folder.parents) if os.path.exists(one / ".git")), None)


def _data(text: str) -> str:
    return as_plain_line(text).replace("%", "%25")


def _property(text: str) -> str:
    return _data(text).replace(":", "%3A").replace(",", "%2C")
