"""`compiler-links verify`."""

from __future__ import annotations

import argparse
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from functools import partial
from typing import TypeVar

from sphinx_compiler_links.cli.options import read_shared_options
from sphinx_compiler_links.cli.terminal import CLEAN, FINDINGS, Terminal
from sphinx_compiler_links.findings import counted
from sphinx_compiler_links.site.http import Client
from sphinx_compiler_links.site.model import Site
from sphinx_compiler_links.site.open import parse_site
from sphinx_compiler_links.site.pace import READ_THE_DOCS_RATE, Pace
from sphinx_compiler_links.site.url import without_credentials
from sphinx_compiler_links.tasks.verify.deployed import read_deployed, store_at
from sphinx_compiler_links.tasks.verify.run import Request, Verified, verify

N = TypeVar("N", int, float)

EXAMPLES = """\
examples:
  compiler-links verify https://docs.example.org/stable/
  compiler-links verify https://docs.example.org/ --moves moves.txt
  compiler-links verify http://localhost:8000/ --moves _build/html/compiler-links.json
  compiler-links verify https://docs.example.org/ --external --rate 5
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "url", metavar="URL", help="the top folder of the deployed site, or of its versions"
    )
    parser.add_argument(
        "--jobs",
        metavar="N",
        type=_between(int, 1, 256),
        default=8,
        help="requests at a time (default: 8)",
    )
    parser.add_argument(
        "--rate",
        metavar="N",
        type=_between(float, 0.01, 10000),
        help="at most this many requests a second, retries included "
        f"(default: {READ_THE_DOCS_RATE} for Read the Docs, and no limit for other hosts)",
    )
    parser.add_argument(
        "--timeout",
        metavar="SECONDS",
        type=_between(float, 0.01, 3600),
        default=15.0,
        help="for one request, to its last byte (default: 15)",
    )
    parser.add_argument(
        "--retries",
        metavar="N",
        type=_between(int, 0, 20),
        default=2,
        help="after a time-out, a lost connection, a 429 or a 5xx (default: 2)",
    )
    parser.add_argument(
        "--external",
        action="store_true",
        help="also request the targets and canonical URLs that lie on other hosts",
    )


def run(arguments: argparse.Namespace, terminal: Terminal) -> int:
    client = Client(
        silence_seconds=arguments.timeout,
        total_seconds=arguments.timeout,
        retries=arguments.retries,
        jobs=arguments.jobs,
        retries_timeouts=True,
        pace=Pace(arguments.rate),
    )
    shared = read_shared_options(
        arguments, partial(_deployed_site, arguments.url, client), partial(_record_at, client.pace)
    )
    request = Request(
        url=arguments.url,
        catalog=shared.catalog,
        record=shared.record,
        has_moves=bool(arguments.moves),
        excludes=shared.excludes,
        client=client,
        external=arguments.external,
    )
    verified = verify(request, terminal.progress)
    terminal.findings(verified.findings)
    for host in sorted(client.pace.read_the_docs):
        terminal.note(
            f"Kept to {READ_THE_DOCS_RATE} requests a second for {host}, since Read the Docs "
            "serves it and asks for under 4; --rate sets another limit."
        )
    for note in _notes(verified):
        terminal.note(note)
    return FINDINGS if verified.findings else CLEAN


def _deployed_site(url: str, client: Client) -> Site | None:
    with closing(store_at(url, client, external=False)) as store:
        return read_deployed(store).site


def _record_at(pace: Pace, url: str) -> Site:
    return parse_site(Client(pace=pace).download(url), without_credentials(url))


def _notes(verified: Verified) -> Iterator[str]:
    if verified.unanswered:
        yield f"Went on without a list of the site's pages: {verified.unanswered}."
    if verified.unlisted_wildcards:
        yield (
            f"Not checked: {counted(verified.unlisted_wildcards, 'wildcard move')}, "
            "whose old names cannot be listed."
        )
    if verified.url_moves:
        yield f"Not checked: {counted(verified.url_moves, 'move')} whose old name is a URL."
    if verified.temporary:
        yield f"Temporary, not 301 or 308: {counted(verified.temporary, 'redirect')} by the server."
    if verified.unasked:
        yield (
            f"Not requested: {counted(verified.unasked, 'target')} on other hosts; "
            "add --external for that."
        )
    where = f" in {counted(verified.versions, 'version')}" if verified.versions else ""
    yield (
        f"{counted(verified.urls, 'old URL')} checked{where} ({verified.by_server:,} redirected by "
        f"the server): {counted(len(verified.findings), 'finding')}."
    )


def _between(kind: Callable[[str], N], lowest: N, highest: N) -> Callable[[str], N]:
    def convert(text: str) -> N:
        with suppress(ValueError):
            if lowest <= (number := kind(text)) <= highest:
                return number
        raise argparse.ArgumentTypeError(f"{text!r} is not a number from {lowest} to {highest}")

    return convert
