"""Printing: findings on standard output; errors, summaries and progress on standard error."""

from __future__ import annotations

import os
import re
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from typing import TextIO, TypeVar

from sphinx_compiler_links.findings import Finding
from sphinx_compiler_links.report.github import ERROR, NOTICE, Annotations, as_plain_line
from sphinx_compiler_links.report.json import as_json
from sphinx_compiler_links.report.text import location, printable

T = TypeVar("T")

CLEAN, FINDINGS, BAD_INPUT = 0, 1, 2

_PATCH_STYLES = {"-": "red", "+": "green", "@": "cyan"}
_REDRAW_SECONDS = 0.1


class Terminal:
    """Prints in the chosen format.

    rich is imported only on a terminal, so that scripts and hooks start quickly.
    """

    def __init__(self, form: str = "text") -> None:
        self.as_json, self.as_text = form == "json", form == "text"
        self._annotations = Annotations() if form == "github" else None

    def findings(self, findings: Sequence[Finding], *, are_settled: bool = False) -> None:
        """One JSON document, or a line for each finding. Settled ones need no more work."""
        if self.as_json:
            sys.stdout.write(as_json(findings))
            return
        if self._annotations:
            for finding in findings:
                print(self._annotations.line(finding, NOTICE if are_settled else None))
            return
        for finding in findings:
            self.line(*_parts(finding, finding.code, "yellow"))

    def fail(self, findings: Sequence[Finding], *, has_stdout: bool = True) -> None:
        """Bad input. With `--format json`, scripts get it as findings too."""
        if self._annotations:
            stream = sys.stdout if has_stdout else sys.stderr
            for finding in findings:
                print(self._annotations.line(finding, ERROR), file=stream)
            return
        sys.stdout.flush()
        for finding in findings:
            _write(sys.stderr, _parts(finding, "error", "red"))
        if self.as_json and has_stdout:
            sys.stdout.write(as_json(findings))

    def remarks(self, findings: Sequence[Finding]) -> None:
        """Findings on standard error, for when standard output holds a patch."""
        for finding in findings:
            _write(sys.stderr, _parts(finding, finding.code, "yellow"))

    def patch(self, lines: Iterable[bytes]) -> None:
        """Byte for byte into a pipe or a file, and as safe text on a terminal."""
        if not sys.stdout.isatty():
            sys.stdout.flush()
            sys.stdout.buffer.writelines(lines)
            return
        for line in lines:
            text = line.rstrip(b"\r\n").decode(errors="backslashreplace")
            self.line((text, _PATCH_STYLES.get(text[:1], "")))

    def line(self, *parts: str | tuple[str, str]) -> None:
        """A line of text output. A part is text, or text with a style such as `"bold red"`."""
        _write(sys.stdout, parts)

    def note(self, text: str) -> None:
        """A summary or a remark, which is no finding."""
        sys.stdout.flush()  # In a log with both streams, a summary must come last.
        _write(sys.stderr, [as_plain_line(text) if self._annotations else text])

    def finish(self) -> None:
        if self._annotations and (left_out := self._annotations.left_out()):
            self.note(left_out)

    def progress(self, items: Iterable[T], description: str, total: int | None) -> Iterator[T]:
        if not sys.stderr.isatty():
            return iter(items)
        return _with_bar(items, description, total)


def _parts(finding: Finding, label: str, colour: str) -> list[str | tuple[str, str]]:
    where = location(finding)
    is_repeated = not where or (not finding.line and _names(finding.message, where))
    prefix = "" if is_repeated else f"{where}: "
    return [(prefix, "bold"), (label, colour), f": {finding.message}"]


def _names(message: str, file: str) -> bool:
    """Whether the file stands there by itself, and not as the end of a URL."""
    return file in message and bool(
        re.search(rf"(?<![^\s'])({re.escape(file)})(?![^\s':;,])", message)
    )


def _write(stream: TextIO, parts: Iterable[str | tuple[str, str]]) -> None:
    coloured = (
        stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    )
    pairs = ((part, "") if isinstance(part, str) else part for part in parts)
    texts = (
        _styled(printable(text), style) if coloured else printable(text) for text, style in pairs
    )
    stream.write("".join(texts) + "\n")


def _styled(text: str, style: str) -> str:
    from rich.style import Style

    return Style.parse(style).render(text) if style else text


def _with_bar(items: Iterable[T], description: str, total: int | None) -> Iterator[T]:
    from rich.console import Console
    from rich.progress import Progress

    # With no thread to draw it, since a process that has one must not fork its workers.
    with Progress(
        console=Console(stderr=True), auto_refresh=False, transient=True, redirect_stdout=False
    ) as progress:
        task, due = progress.add_task(description, total=total), 0.0
        for done, item in enumerate(items):
            if time.monotonic() >= due:
                progress.update(task, completed=done, refresh=True)
                due = time.monotonic() + _REDRAW_SECONDS
            yield item
