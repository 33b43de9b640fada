"""`compiler-links history`."""

from __future__ import annotations

import argparse
from contextlib import closing
from dataclasses import replace

from sphinx_compiler_links.cli.losses import (
    add_output_arguments,
    open_moves_file,
    own_urls,
    present,
)
from sphinx_compiler_links.cli.options import FaultyMovesError, Shared, read_shared_options
from sphinx_compiler_links.cli.terminal import Terminal
from sphinx_compiler_links.moves.table import MoveSet
from sphinx_compiler_links.report.diff import notes
from sphinx_compiler_links.site.model import Site
from sphinx_compiler_links.site.open import open_site
from sphinx_compiler_links.source.redirect_from import with_old_names
from sphinx_compiler_links.tasks.diff.builds import require_pages
from sphinx_compiler_links.tasks.diff.compare import some_of
from sphinx_compiler_links.tasks.history.repository import Repository
from sphinx_compiler_links.tasks.history.run import History, open_sources

EXAMPLES = """\
examples:
  compiler-links history docs --from origin/main --write docs/moves.txt
  compiler-links history docs --from 'v*' --site docs/_build/html --write docs/moves.txt
  compiler-links history docs --html history.html
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("docs", metavar="DOCS", help="the folder of the sources, in a git checkout")
    parser.add_argument(
        "--from",
        dest="revisions",
        metavar="REV",
        action="append",
        help="count only the names that this branch, tag or glob of tags had; repeatable",
    )
    parser.add_argument(
        "--site",
        metavar="DIR",
        help="a build of the sources as they are now, for generated pages and ids, and its moves",
    )
    add_output_arguments(parser)


def run(arguments: argparse.Namespace, terminal: Terminal) -> int:
    sources = open_sources(arguments.docs)
    shared = read_shared_options(arguments)
    file = open_moves_file(arguments, shared)
    lists = replace(
        shared.catalog, moves=shared.catalog.moves.over(file.moves if file else MoveSet())
    )
    declared, faults = with_old_names(lists, sources.old_names(), sources.suffixes, shared.site)
    if faults:
        raise FaultyMovesError(faults)
    built, revisions = _open_build(arguments, shared), arguments.revisions or ()
    with closing(Repository(arguments.docs)) as repository:
        history = History(repository, sources, revisions, progress=terminal.progress)
        comparison = history.compare(declared, built, shared.excludes)
    remarks = notes(comparison, "", arguments.site or "")
    if built and (missing := history.not_built(built)):
        remarks.append(
            f"{arguments.site} lacks {some_of(missing)}; a build that is older than the sources "
            "hides what they have lost since"
        )
    subject = f"{', '.join(revisions) or 'All commits'} → {arguments.docs}"
    return present(
        comparison, subject, remarks, file, arguments, terminal, lambda: sources, shared.moves_files
    )


def _open_build(arguments: argparse.Namespace, shared: Shared) -> Site | None:
    if not arguments.site:
        return None
    site = open_site(arguments.site, urls=own_urls(arguments, shared), with_unrecorded=False)
    return require_pages(site, arguments.site, shared.excludes)
