"""`compiler-links diff`."""

from __future__ import annotations

import argparse
from functools import partial

from sphinx_compiler_links.cli.losses import (
    add_output_arguments,
    open_moves_file,
    own_urls,
    present,
)
from sphinx_compiler_links.cli.options import Shared, read_shared_options
from sphinx_compiler_links.cli.terminal import Terminal
from sphinx_compiler_links.cores import Spread, all_cores
from sphinx_compiler_links.moves.names import is_external
from sphinx_compiler_links.moves.table import MoveSet
from sphinx_compiler_links.report.diff import notes
from sphinx_compiler_links.site.url import SiteUrls
from sphinx_compiler_links.source.discover import sources_of
from sphinx_compiler_links.tasks.diff.assets import files_of
from sphinx_compiler_links.tasks.diff.builds import display_name, read_builds
from sphinx_compiler_links.tasks.diff.compare import Comparison, serve
from sphinx_compiler_links.tasks.diff.releases import compare_releases

EXAMPLES = """\
examples:
  compiler-links diff published/ _build/html
  compiler-links diff published/ _build/html --write moves.txt --html diff.html
  compiler-links diff v1.0/ v1.1/ v2.0/ _build/html
  compiler-links diff all-versions/ _build/html
  compiler-links diff published/ _build/html --files '_downloads/*' --files '*.pdf'
  compiler-links diff https://docs.example.org/stable/compiler-links.json _build/html
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "old",
        metavar="OLD",
        nargs="+",
        help="a published build: a folder, or the path or URL of a site record or an objects.inv; "
        "or a folder of versions",
    )
    parser.add_argument("new", metavar="NEW", help="the folder of the new build")
    parser.add_argument(
        "--files",
        metavar="GLOB",
        action="append",
        help="also compare the files that match, such as '_downloads/*'; repeatable",
    )
    add_output_arguments(parser)


def run(arguments: argparse.Namespace, terminal: Terminal) -> int:
    shared = read_shared_options(arguments)
    file = open_moves_file(arguments, shared)
    with all_cores() as spread:
        comparison = _compare(
            arguments, shared, file.moves if file else MoveSet(), terminal, spread
        )
    old, new, hints = ", ".join(comparison.releases), display_name(arguments.new), []
    ends = comparison.outcomes.ends.values()
    if not arguments.base_url and any(is_external(end.page) for end in ends):
        hints.append("Absolute redirects into the site are followed only with --base-url.")
    if shared.catalog.moves or (file and file.moves):
        hints.append(f"The given moves count as if {new} had been built with them.")
    remarks = notes(comparison, old, new)
    subject, sources = f"{old} → {new}", partial(sources_of, arguments.new)
    return present(
        comparison, subject, remarks, file, arguments, terminal, sources, shared.moves_files, hints
    )


def _compare(
    arguments: argparse.Namespace,
    shared: Shared,
    written: MoveSet,
    terminal: Terminal,
    spread: Spread,
) -> Comparison:
    urls = own_urls(arguments, shared)
    olds, new = read_builds(arguments.old, arguments.new, urls, shared.excludes, spread)
    if arguments.files and new.assets is None:
        new.assets = files_of(new)
    serving, advice = serve(new, shared.catalog, written, SiteUrls(urls[0], urls) if urls else None)
    return compare_releases(
        olds,
        serving,
        advice=advice,
        excludes=shared.excludes,
        files=arguments.files or (),
        progress=terminal.progress,
        spread=spread,
    )
