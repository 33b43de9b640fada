"""`compiler-links diff`."""

from __future__ import annotations

import argparse

from sphinx_compiler_links.cli.html_report import write_html_report
from sphinx_compiler_links.cli.options import FaultyMovesError, Shared, read_shared_options
from sphinx_compiler_links.cli.terminal import CLEAN, FINDINGS, Terminal
from sphinx_compiler_links.findings import counted
from sphinx_compiler_links.moves.names import is_external, shown
from sphinx_compiler_links.moves.table import MoveSet
from sphinx_compiler_links.report.diff import as_report, notes, summary
from sphinx_compiler_links.site.url import SiteUrls
from sphinx_compiler_links.tasks.diff.assets import files_of
from sphinx_compiler_links.tasks.diff.builds import display_name, read_builds
from sphinx_compiler_links.tasks.diff.compare import Comparison, compare, serve
from sphinx_compiler_links.tasks.diff.write import MovesFile

EXAMPLES = """\
examples:
  compiler-links diff published/ _build/html
  compiler-links diff published/ _build/html --write moves.txt --html diff.html
  compiler-links diff published/ _build/html --files '_downloads/*' --files '*.pdf'
  compiler-links diff https://docs.example.org/stable/compiler-links.json _build/html
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "old",
        metavar="OLD",
        help="the published build: a folder, or the path or URL of a site record or an objects.inv",
    )
    parser.add_argument("new", metavar="NEW", help="the folder of the new build")
    parser.add_argument(
        "--write",
        metavar="FILE",
        help="add the confident moves to this moves file, and the others as comments",
    )
    parser.add_argument(
        "--files",
        metavar="GLOB",
        action="append",
        help="also compare the files that match, such as '_downloads/*'; repeatable",
    )
    parser.add_argument("--html", metavar="FILE", help="write a report to open in a browser")


def run(arguments: argparse.Namespace, terminal: Terminal) -> int:
    shared = read_shared_options(arguments)
    file = MovesFile(arguments.write, shared.site) if arguments.write else None
    if file and file.problems:
        raise FaultyMovesError(file.problems)
    comparison = _compare(arguments, shared, file.moves if file else MoveSet(), terminal)
    names = display_name(arguments.old), display_name(arguments.new)
    if arguments.html:
        write_html_report(arguments.html, as_report(comparison, *names))
    written = file.add(comparison.suggestions()) if file else None
    findings = comparison.findings()
    terminal.findings(findings)
    for note in notes(comparison, *names):
        terminal.note(f"Note: {note}.")
    ends = comparison.outcomes.ends.values()
    if not arguments.base_url and any(is_external(end.page) for end in ends):
        terminal.note("Absolute redirects into the site are followed only with --base-url.")
    if shared.catalog.moves or (file and file.moves):
        terminal.note(f"The given moves count as if {names[1]} had been built with them.")
    terminal.note(summary(comparison))
    if written is None:
        return FINDINGS if findings else CLEAN
    added = f"{counted(written.moves, 'move')} and {counted(written.comments, 'comment')}"
    terminal.note(f"Added {added} to {arguments.write}.")
    for name in written.held_back:
        terminal.note(f"Not added: {arguments.write} has a line or a comment for {shown(name)}.")
    return FINDINGS if written.left or comparison.respelled or comparison.unlisted else CLEAN


def _compare(
    arguments: argparse.Namespace, shared: Shared, written: MoveSet, terminal: Terminal
) -> Comparison:
    # A site record's bases will not do: they may be those of another version, such as stable.
    bases = shared.catalog.bases
    urls = [*bases.current[:1], *bases.legacy] if arguments.base_url else []
    old, new = read_builds(arguments.old, arguments.new, urls, shared.excludes)
    if arguments.files and new.assets is None:
        new.assets = files_of(new)
    serving, advice = serve(new, shared.catalog, written, SiteUrls(urls[0], urls) if urls else None)
    return compare(
        old,
        serving,
        advice=advice,
        excludes=shared.excludes,
        files=arguments.files or (),
        progress=terminal.progress,
    )
