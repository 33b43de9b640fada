"""Picks the subcommand, and turns whatever stops it into a message and an exit status."""

from __future__ import annotations

import argparse
import atexit
import gc
import io
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from itertools import pairwise
from typing import NoReturn

from sphinx_compiler_links import __version__
from sphinx_compiler_links.cli.options import FaultyMovesError, add_shared_options
from sphinx_compiler_links.cli.terminal import BAD_INPUT, Terminal
from sphinx_compiler_links.files import cause_of
from sphinx_compiler_links.findings import Finding, InputError

# Each is a module here, with `EXAMPLES`, `add_arguments(parser)` and `run(arguments, terminal)`.
COMMANDS = {
    "fix": "rewrite legacy links in text files, in place",
    "canonical": "set the canonical links in a folder of built versions",
    "versions": "add redirect pages for version switchers, and a 404 page, to built versions",
    "check": "find broken links, anchors, redirects and canonicals in a built site",
    "diff": "list the pages and anchors that a new build loses, each with a suggested move",
    "history": "list the pages and anchors that git's history had, each with a suggested move",
    "verify": "request every old URL from a deployed site, and see where it ends",
}
_EPILOG = """\
examples:
  compiler-links fix blog/
  compiler-links canonical site/ --base-url https://docs.example.org/
  compiler-links versions site/ --base-url https://docs.example.org/
  compiler-links check _build/html
  compiler-links diff published/ _build/html --write moves.txt
  compiler-links history docs --from origin/main --write docs/moves.txt
  compiler-links verify https://docs.example.org/stable/

exit status:
  0  nothing to report, or all is mended
  1  findings remain, or --check or --diff found work
  2  bad usage or input
"""
_INTERRUPTED = 130
_PIPE_CLOSED = 141

# Python would free the objects one by one as it exits, which takes a tenth of a short run.
atexit.register(gc.freeze)


def main(argv: Sequence[str] | None = None) -> int:
    # A command makes millions of small objects, and hardly a cycle.
    gc.set_threshold(100_000)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    words = list(sys.argv[1:] if argv is None else argv)
    try:
        try:
            return _run(words)
        finally:
            sys.stdout.flush()  # Also after --help, which ends by raising `SystemExit`.
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        _drop_output()
        return _PIPE_CLOSED
    except OSError as error:
        _drop_output()
        where = f"{error.filename}: " if error.filename else ""
        terminal = Terminal("github" if _asks_for_github(words) else "text")
        terminal.fail([Finding("invalid", where + cause_of(error))], has_stdout=False)
        return BAD_INPUT


def _drop_output() -> None:
    """Python flushes once more as it exits, and would complain then."""
    with suppress(OSError):
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _run(argv: list[str]) -> int:
    arguments = _parse(argv)
    terminal = Terminal(arguments.format)
    try:
        status: int = arguments.run(arguments, terminal)
    except InputError as error:
        terminal.fail([error.finding()])
        status = BAD_INPUT
    except FaultyMovesError as error:
        terminal.fail(error.findings)
        status = BAD_INPUT
    terminal.finish()
    return status


def _asks_for_github(argv: list[str]) -> bool:
    """For when the arguments cannot be parsed."""
    return "--format=github" in argv or ("--format", "github") in pairwise(argv)


class _AnnotatingParser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.print_usage(sys.stderr)
        Terminal("github").fail([Finding("invalid", f"{self.prog}: {message}")])
        self.exit(BAD_INPUT)


def _parse(argv: list[str]) -> argparse.Namespace:
    parser = (_AnnotatingParser if _asks_for_github(argv) else argparse.ArgumentParser)(
        prog="compiler-links",
        description="Mend and check the links of docs that have moved.",
        epilog=_EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(
            name,
            help=summary,
            description=f"{summary[0].upper()}{summary[1:]}.",
            formatter_class=argparse.RawDescriptionHelpFormatter,
            # An abbreviation that works today would break when a flag is added.
            allow_abbrev=False,
        )
        # Only the chosen command is imported, which keeps the start quick.
        if argv[:1] == [name]:
            module = import_module(f"{__package__}.{name}")
            command.epilog = module.EXAMPLES
            module.add_arguments(command)
            add_shared_options(command)
            command.set_defaults(run=module.run)
            # Paths may stand on both sides of options. Older Pythons lose a `--` that way.
            parse = command.parse_args if "--" in argv else command.parse_intermixed_args
            return parse(argv[1:])
    return parser.parse_args(argv)
