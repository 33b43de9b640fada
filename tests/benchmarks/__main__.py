"""Runs each `bench_*.py` here. Its `run(options)` yields whether each of its targets is met."""

import argparse
import os
import platform
import tempfile
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

from benchmarks.harness import Options, SkippedError

NAMES = sorted(
    path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*.py")
)


def main():
    parser = argparse.ArgumentParser(prog="tox -e benchmark --")
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of {', '.join(NAMES)}")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument(
        "--sites", type=Path, help="a folder of real sites, with old/ and new/ each"
    )
    parser.add_argument("--python-docs", type=Path, default="/usr/share/doc/python3.11/html")
    parser.add_argument(
        "--earlier", type=Path, help="a checkout of another release, to run beside this one"
    )
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(NAMES):
        parser.error(f"no benchmark named {', '.join(sorted(unknown))}")
    print(f"Python {platform.python_version()}, Sphinx {version('sphinx')}, {os.cpu_count()} cores")
    sites = arguments.sites and arguments.sites.resolve()
    earlier = arguments.earlier and arguments.earlier.resolve()
    met = []
    for name in arguments.names or NAMES:
        with tempfile.TemporaryDirectory(prefix="compiler-links-") as work:
            options = Options(Path(work), arguments.rounds, sites, arguments.python_docs, earlier)
            try:
                met += import_module(f"benchmarks.bench_{name}").run(options)
            except SkippedError as reason:
                print(f"\n{name}: skipped, since {reason}")
    print(f"\n{sum(met)} of {len(met)} targets met")
    return 0 if all(met) else 1


raise SystemExit(main())
