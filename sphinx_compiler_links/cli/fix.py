"""`compiler-links fix`."""

from __future__ import annotations

import argparse

from sphinx_compiler_links.cli.options import read_shared_options
from sphinx_compiler_links.cli.rewriting import add_dry_run_options, carry_out
from sphinx_compiler_links.cli.terminal import Terminal
from sphinx_compiler_links.cores import all_cores
from sphinx_compiler_links.tasks.fix.fixer import Fixer, read_root
from sphinx_compiler_links.tasks.fix.inventories import read_inventories
from sphinx_compiler_links.tasks.fix.selection import select_files

EXAMPLES = """\
examples:
  Mend links to PyTorch's moved pages, after a look at the changes:
    compiler-links fix blog/ README.md --diff
    compiler-links fix blog/ README.md

  Mend links to your own site:
    compiler-links fix blog/ --moves docs/moves.txt --base-url https://docs.example.org/

  Mend links into any other Sphinx site, and list the dead ones:
    compiler-links fix blog/ --inventory https://docs.python.org/3/

  Also mend :doc:, :ref:, toctree entries and MyST links:
    compiler-links fix docs/ --root docs/ --moves docs/moves.txt
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH", help="a file, or a folder to search")
    parser.add_argument(
        "--root",
        metavar="DIR",
        help="the root of the sources or of the built site: it says what is live, "
        "and relative links in the files below it are mended too",
    )
    parser.add_argument(
        "--inventory",
        metavar="LOCATION",
        action="append",
        help="hold links into another Sphinx site to its objects.inv or site record: "
        "its URL, BASE=PATH, or a path with --base-url; repeatable",
    )
    add_dry_run_options(parser)


def run(arguments: argparse.Namespace, terminal: Terminal) -> int:
    shared = read_shared_options(arguments)
    others, inventories = read_inventories(arguments.inventory or [], arguments.base_url)
    with all_cores() as spread:
        root = read_root(arguments.root, shared.catalog, shared.record, spread)
        fixer = Fixer(shared.catalog, shared.record, root, others)
        if fixer.lacks_base_url:
            terminal.note("Absolute links to your own pages are mended only with --base-url.")
        files = select_files(arguments.paths, shared.excludes, (*shared.moves_files, *inventories))
        return carry_out(
            fixer.rewrites(files, terminal.progress, spread), "link", arguments, terminal
        )
