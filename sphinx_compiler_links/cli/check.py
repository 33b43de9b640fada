"""`compiler-links check`."""

from __future__ import annotations

import argparse
from itertools import zip_longest

from sphinx_compiler_links.cli.html_report import write_html_report
from sphinx_compiler_links.cli.options import read_shared_options
from sphinx_compiler_links.cli.terminal import BAD_INPUT, CLEAN, FINDINGS, Terminal
from sphinx_compiler_links.cores import all_cores
from sphinx_compiler_links.findings import Finding
from sphinx_compiler_links.report.check import caveats, check_report, origin, summary
from sphinx_compiler_links.report.text import location
from sphinx_compiler_links.site.url import base_url
from sphinx_compiler_links.tasks.check.run import check_site
from sphinx_compiler_links.tasks.check.verdict import REDIRECTED, Verdict

EXAMPLES = """\
examples:
  compiler-links check _build/html
  compiler-links check _build/html --html links.html
  compiler-links check public/ --root docs/ --format github
  compiler-links check site/ --base-url https://docs.example.org/ --exclude 'genindex*'

It reads files only, and requests no link. --exclude leaves out the pages that match, and
the links to them. A link that works through a redirect is listed, but does not fail the check.
"""
_PLACES_SHOWN = 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "site", metavar="SITE", help="a built site, or a folder with one for each version"
    )
    parser.add_argument(
        "--root",
        metavar="DIR",
        help="the folder of the sources, for the line that made each link "
        "(default: the one near SITE or the working directory that SITE was built from)",
    )
    parser.add_argument("--html", metavar="FILE", help="also write a report, as one HTML page")


def run(arguments: argparse.Namespace, terminal: Terminal) -> int:
    shared = read_shared_options(arguments)
    # A site record's bases will not do: they may be those of another version, such as stable.
    base = base_url(arguments.base_url) if arguments.base_url else None
    site, sources = arguments.site, arguments.root
    catalog, excludes = shared.catalog, shared.excludes
    traces = bool(arguments.html) or not terminal.as_json  # The JSON has no source lines.
    with all_cores() as spread:
        checked = check_site(
            site, base, catalog, excludes, terminal.progress, sources, spread, traces=traces
        )
    if arguments.html:
        write_html_report(arguments.html, check_report(checked, arguments.site))
    if terminal.as_json:
        terminal.findings([*checked.findings, *checked.unreadable])
    elif not terminal.as_text:
        terminal.fail(checked.unreadable)
        # GitHub shows only the first few, and one fault in a footer must not take them all.
        rounds = zip_longest(*checked.groups.values())
        terminal.findings([finding for each in rounds for finding in each if finding])
    else:
        for verdict, findings in checked.groups.items():
            _print_group(terminal, verdict, findings)
        terminal.fail(checked.unreadable)
    for note in [*caveats(checked), summary(checked)]:
        terminal.note(note)
    if checked.unreadable:
        return BAD_INPUT
    return FINDINGS if any(verdict.code != REDIRECTED for verdict in checked.groups) else CLEAN


def _print_group(terminal: Terminal, verdict: Verdict, findings: list[Finding]) -> None:
    colour = "yellow" if verdict.code == REDIRECTED else "bold red"
    terminal.line((verdict.code, colour), f": {verdict.message}")
    for finding in findings[:_PLACES_SHOWN]:
        terminal.line("  ", (f"{location(finding)}:", "bold"), f" {finding.link}{origin(finding)}")
    if rest := findings[_PLACES_SHOWN:]:
        terminal.line(f"  and {len(rest):,} more; --format json lists all")
