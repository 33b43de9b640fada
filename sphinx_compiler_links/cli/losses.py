"""What `diff` and `history` do with the losses that they found."""

from __future__ import annotations

import argparse
import os
from collections.abc import Callable, Sequence

from sphinx_compiler_links.cli.html_report import write_html_report
from sphinx_compiler_links.cli.options import FaultyMovesError, Shared
from sphinx_compiler_links.cli.terminal import CLEAN, FINDINGS, Terminal
from sphinx_compiler_links.findings import counted
from sphinx_compiler_links.moves.names import shown
from sphinx_compiler_links.report.diff import as_report, summary
from sphinx_compiler_links.source.folder import SourceFolder
from sphinx_compiler_links.tasks.diff.compare import Comparison
from sphinx_compiler_links.tasks.diff.origins import with_sources
from sphinx_compiler_links.tasks.diff.write import MovesFile


def add_output_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--write",
        metavar="FILE",
        help="add the confident moves to this moves file, and the others as comments",
    )
    parser.add_argument("--html", metavar="FILE", help="write a report to open in a browser")


def open_moves_file(arguments: argparse.Namespace, shared: Shared) -> MovesFile | None:
    """That of `--write`. Raises `InputError` or `FaultyMovesError`."""
    file = MovesFile(arguments.write, shared.site) if arguments.write else None
    if file and file.problems:
        raise FaultyMovesError(file.problems)
    return file


def own_urls(arguments: argparse.Namespace, shared: Shared) -> list[str]:
    """A site record's bases will not do: they may be those of another version, such as stable."""
    bases = shared.catalog.bases
    return [*bases.current[:1], *bases.legacy] if arguments.base_url else []


def present(
    comparison: Comparison,
    subject: str,
    notes: Sequence[str],
    file: MovesFile | None,
    arguments: argparse.Namespace,
    terminal: Terminal,
    find_sources: Callable[[], SourceFolder | None],
    moves_files: Sequence[str],
    hints: Sequence[str] = (),
) -> int:
    """Returns the exit status. `notes` go into the report too, and `hints` do not."""
    if arguments.html:
        write_html_report(arguments.html, as_report(comparison, subject, notes))
    written = file.add(comparison) if file else None
    findings = comparison.findings()
    if findings and not terminal.as_text:
        lists = (path for path in (arguments.write, *moves_files) if path and os.path.isfile(path))
        findings = with_sources(findings, comparison, find_sources(), next(lists, None))
    is_open = written is None or bool(written.left or comparison.respelled or comparison.unlisted)
    terminal.findings(findings, are_settled=not is_open)
    for line in (*(f"Note: {note}." for note in notes), *hints, summary(comparison)):
        terminal.note(line)
    if written is None:
        return FINDINGS if findings else CLEAN
    added = f"{counted(written.moves, 'move')} and {counted(written.comments, 'comment')}"
    terminal.note(f"Added {added} to {arguments.write}.")
    for name in written.held_back:
        cause = f"{arguments.write} has a line or a comment for {shown(name)}"
        terminal.note(f"Not added: {cause}. If that is out of date, delete it and run this again.")
    return FINDINGS if is_open else CLEAN
