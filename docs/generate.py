"""Writes the reference of settings, warnings and flags from the code: `python docs/generate.py`.

The text stands in the sources, so that it can be read without a build. A test holds it to the code.
"""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

from sphinx_compiler_links.cli.main import COMMANDS
from sphinx_compiler_links.cli.options import add_shared_options
from sphinx_compiler_links.extension.public import SETTINGS, SUBTYPES
from sphinx_compiler_links.extension.settings import PREFIX

_START, _END = ".. From here on, generate.py writes this page.", ".. End of the generated text."
_PAGES = {"versions": "switchers"}


def _entry(term: str, *paragraphs: str) -> str:
    options: dict[str, Any] = {"initial_indent": "   ", "subsequent_indent": "   "}
    texts = (textwrap.fill(text, 100, break_on_hyphens=False, **options) for text in paragraphs)
    return f"``{term}``\n" + "\n\n".join(texts)


def _heading(text: str) -> str:
    return f"{text}\n{'-' * len(text)}"


class _Flags:
    """Stands in for a parser, and notes what is added to it."""

    def __init__(self) -> None:
        self.entries: list[str] = []
        self.operands: list[str] = []

    def add_argument_group(self, title: str) -> _Flags:
        return self

    def add_argument(self, name: str, *, help: str, **options: Any) -> None:
        value = options.get("metavar") or "|".join(options.get("choices", ()))
        term = f"{name} {value}".strip()
        if not name.startswith("-"):
            self.operands.append(term := value + "..." * (options.get("nargs") == "+"))
        text = re.sub(r"(?<![\w-])--[\w-]+|'\S*\*\S*'", r"``\g<0>``", help)
        self.entries.append(_entry(term, f"{text[0].upper()}{text[1:]}."))


def _flags() -> Iterator[str]:
    add_shared_options(flags := _Flags())  # type: ignore[arg-type]
    yield from (_heading("Every command"), *flags.entries)
    for name, summary in COMMANDS.items():
        import_module(f"sphinx_compiler_links.cli.{name}").add_arguments(flags := _Flags())
        usage = " ".join(["compiler-links", name, *flags.operands])
        text = f"``{usage}``: {summary}. See :doc:`{_PAGES.get(name, name)}`."
        yield from (
            _heading(name),
            textwrap.fill(text, 100, break_on_hyphens=False),
            *flags.entries,
        )


def _settings() -> Iterator[str]:
    for name, (default, meaning) in SETTINGS.items():
        yield _entry(f"{PREFIX}{name} = {default!r}".replace("'", '"'), meaning)


def pages() -> dict[Path, str]:
    """Each page as it should be."""
    warnings = (_entry(code, f"{when} {cure}") for code, (when, cure) in SUBTYPES.items())
    parts = {"settings.rst": _settings(), "warnings.rst": warnings, "flags.rst": _flags()}
    found = {}
    for name, blocks in parts.items():
        path = Path(__file__).with_name(name)
        before, _, rest = path.read_text(encoding="utf-8").partition(_START)
        found[path] = before + "\n\n".join([_START, *blocks, _END]) + rest.partition(_END)[2]
    return found


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
