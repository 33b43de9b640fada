"""`compiler-links canonical`."""

from __future__ import annotations

import argparse

from sphinx_compiler_links.cli.options import read_shared_options
from sphinx_compiler_links.cli.rewriting import add_dry_run_options, carry_out
from sphinx_compiler_links.cli.terminal import Terminal
from sphinx_compiler_links.findings import InputError
from sphinx_compiler_links.moves.catalog import Catalog
from sphinx_compiler_links.site.url import base_url
from sphinx_compiler_links.tasks.canonical.choice import rewrite_pages
from sphinx_compiler_links.tasks.exclude import Excludes
from sphinx_compiler_links.tasks.versions.builds import VersionSet, read_version_set

EXAMPLES = """\
examples:
  site/ holds 1.0/, 2.0/, main/ and stable/, and is published at --base-url:
    compiler-links canonical site/ --base-url https://docs.example.org/ --diff
    compiler-links canonical site/ --base-url https://docs.example.org/

  Index 2.0, and follow moves that have no redirect page:
    compiler-links canonical site/ --base-url https://docs.example.org/ \\
        --stable 2.0 --moves docs/moves.txt
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "root", metavar="ROOT", help="a folder with a built site for each version; needs --base-url"
    )
    parser.add_argument(
        "--stable",
        metavar="NAME",
        default="stable",
        help="the subfolder that search engines should index (default: stable)",
    )
    add_dry_run_options(parser)


def run(arguments: argparse.Namespace, terminal: Terminal) -> int:
    stable = arguments.stable.rstrip("/\\") or "stable"
    versions, catalog, excludes = read_root("canonical", stable, arguments, terminal)
    if versions.stable_release is None and versions.releases:
        terminal.note(f"Nothing says which release {stable} is, so it is taken to be the newest.")
    rewrites = rewrite_pages(versions, catalog, excludes, terminal.progress)
    return carry_out(rewrites, "canonical link", arguments, terminal)


def read_root(
    command: str, stable: str, arguments: argparse.Namespace, terminal: Terminal
) -> tuple[VersionSet, Catalog, Excludes]:
    if not arguments.base_url:
        raise InputError(f"{command} needs --base-url, the URL that ROOT is published at")
    shared = read_shared_options(arguments)
    base, excludes = base_url(arguments.base_url), shared.excludes.below(arguments.root)
    versions = read_version_set(arguments.root, base, stable, terminal.progress)
    if others := [name for name in versions.passed_over() if not excludes.match(name)]:
        terminal.note(f"Not taken for versions, and left alone: {', '.join(others)}.")
    return versions, shared.catalog, excludes
