"""`compiler-links versions`."""

from __future__ import annotations

import argparse

from sphinx_compiler_links.cli.canonical import read_root
from sphinx_compiler_links.cli.rewriting import add_dry_run_options, carry_out
from sphinx_compiler_links.cli.terminal import Terminal
from sphinx_compiler_links.findings import InputError
from sphinx_compiler_links.publish.servers.dialects import SERVERS, one_for_each_file
from sphinx_compiler_links.tasks.versions.run import Finisher

EXAMPLES = """\
examples:
  site/ holds 1.0/, 2.0/, main/ and stable/, and is published at --base-url:
    compiler-links versions site/ --base-url https://docs.example.org/ --check
    compiler-links versions site/ --base-url https://docs.example.org/ --server-files netlify

  For versions that were built without the extension:
    compiler-links versions site/ --base-url https://docs.example.org/ --moves docs/moves.txt
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "root", metavar="ROOT", help="a folder with a built site for each version; needs --base-url"
    )
    parser.add_argument(
        "--server-files",
        metavar="HOST",
        action="append",
        choices=list(SERVERS),
        help=f"also write one rules file for all versions: {', '.join(SERVERS)}; repeatable",
    )
    parser.add_argument(
        "--stable",
        metavar="NAME",
        default="",
        help="the version that lends the 404 page its theme, and whose rules come first "
        "(default: stable, or else the newest release)",
    )
    add_dry_run_options(parser)


def run(arguments: argparse.Namespace, terminal: Terminal) -> int:
    servers, conflicts = one_for_each_file(arguments.server_files or ())
    if conflicts:
        raise InputError(f"{conflicts[0]}; keep one of them")
    stable = arguments.stable.rstrip("/\\")
    versions, catalog, excludes = read_root("versions", stable, arguments, terminal)
    is_dry_run = arguments.check or arguments.diff
    finisher = Finisher(versions, catalog, excludes, servers, is_dry_run)
    rewrites = finisher.rewrites(terminal.progress, terminal.note)
    return carry_out(rewrites, "", arguments, terminal, finisher.save)
