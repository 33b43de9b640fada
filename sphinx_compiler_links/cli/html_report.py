"""`--html FILE`, which `check` and `diff` share."""

from __future__ import annotations

import os

from sphinx_compiler_links.files import cause_of, write_atomically
from sphinx_compiler_links.findings import InputError
from sphinx_compiler_links.report.html import Report, as_html, is_report


def write_html_report(path: str, report: Report) -> None:
    """Raises `InputError`, so call it before printing: `--format json` is one document."""
    try:
        real = os.path.realpath(path)
        _refuse_to_replace(path, real)
        os.makedirs(os.path.dirname(real), exist_ok=True)
        write_atomically(real, as_html(report).encode())
    except OSError as error:
        raise InputError(f"cannot write {path}: {cause_of(error)}", path) from None


def _refuse_to_replace(path: str, real: str) -> None:
    """A slip such as `--html site/index.html` must not cost a page."""
    if os.path.isdir(real) or path.endswith(("/", os.sep)):
        raise InputError(f"cannot write {path}: it is a folder; give --html a file's name", path)
    if not os.path.exists(path):
        return
    if not os.path.isfile(real):
        raise InputError(f"cannot write {path}: it is not a regular file", path)
    with open(real, "rb") as file:
        start = file.read(1024)
    if start and not is_report(start):
        raise InputError(
            f"{path} exists and is no earlier report; delete it, or give --html another name", path
        )
