"""What one source file holds, and the rules that rST and MyST have in common."""

from __future__ import annotations

import posixpath
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

# The content of these is no markup. That of any other directive is taken to be.
CODE_DIRECTIVES = frozenset(
    {"code", "code-block", "code-cell", "sourcecode", "literalinclude", "raw", "math"}
    | {"doctest", "testcode", "testoutput", "testsetup", "testcleanup"}
    | {"graphviz", "graph", "digraph", "mermaid", "uml", "productionlist"}
)
REFERENCE_ROLES = ("doc", "ref", "numref", "any")

_TITLED = re.compile(r"(.+?)\s*(?<!\\)<([^<]*)>", re.DOTALL).fullmatch
_OPTION = re.compile(r"\s*:([\w-]+):(?:\s+(.*))?").fullmatch


class Heading(NamedTuple):
    """`id` is its section's in the HTML. Only MyST has `slug_text`, which leaves out roles."""

    id: str
    title: str
    level: int = 0
    slug_text: str | None = None


class Reference(NamedTuple):
    """`kind` is one of `REFERENCE_ROLES`, or `link` for a Markdown link."""

    kind: str
    target: str


class Toctree(NamedTuple):
    """Each entry comes with the index of its line in the file."""

    entries: list[tuple[int, str]]
    has_globs: bool


@dataclass
class SourceOutline:
    """What others can link to. `includes` are paths as written."""

    headings: list[Heading] = field(default_factory=list)
    ids: set[str] = field(default_factory=set)
    # The id of each label.
    labels: dict[str, str] = field(default_factory=dict)
    includes: list[str] = field(default_factory=list)


@dataclass
class Document(SourceOutline):
    references: list[Reference] = field(default_factory=list)
    toctrees: list[Toctree] = field(default_factory=list)

    def add_role(self, name: str, content: str) -> str:
        """Notes the role if it is a reference, and returns the text that it shows."""
        kind = name.lower().removeprefix("std:")
        if kind in REFERENCE_ROLES and not content.startswith("!"):
            self.references.append(Reference(kind, split_title(content)[1]))
        return role_text(name, content)

    def add_directive(self, name: str, directive: Directive) -> bool:
        """Notes a toctree or an include. True for any other whose content is markup."""
        if name == "toctree":
            lines = [(line, text.strip()) for line, text in directive.lines() if text.strip()]
            self.toctrees.append(Toctree(lines, "glob" in directive.options))
        elif name == "include" and not directive.options.keys() & {"literal", "code"}:
            self.includes.append(directive.argument)
        return name not in CODE_DIRECTIVES and name not in {"toctree", "include"}


class Directive(NamedTuple):
    """`body` starts at the line with the index `start`."""

    argument: str
    options: dict[str, str]
    body: Sequence[str]
    start: int

    def lines(self) -> enumerate[str]:
        return enumerate(self.body, self.start)

    def label(self, name: str) -> str | None:
        """An equation's `label` is no label to Sphinx."""
        return self.options.get("name") or (self.options.get("label") if name != "math" else None)


def take_options(lines: Sequence[str]) -> tuple[dict[str, str], int]:
    """The `:name: value` options that these lines start with, and the number of their lines."""
    options: dict[str, str] = {}
    count = 0
    for line in lines:
        if found := _OPTION(line):
            options[found[1]] = (found[2] or "").strip()
        elif not (options and line[:1].isspace() and line.strip()):
            break
        count += 1
    return options, count


def split_title(text: str) -> tuple[str | None, str]:
    """The two parts of `Title <target>`, or no title and the whole text."""
    titled = _TITLED(text) if text.endswith(">") else None
    return (titled[1], titled[2]) if titled else (None, text)


def role_text(name: str, content: str) -> str:
    """What a role shows before references are resolved, which is what a heading's id is made of."""
    if name in {"code", "literal", "math", "samp", "file", "kbd", "guilabel", "menuselection"}:
        return content
    if name == "abbr":
        return content.partition("(")[0]
    if name in {"pep", "rfc"}:
        return split_title(content)[0] or f"{name.upper()} {content}"
    title, target = split_title(content.lstrip("!"))
    return title or (target.rpartition(".")[2] if target.startswith("~") else target)


def docname_at(document: str, target: str) -> str:
    """The docname, or the file, that `target` means in `document`."""
    path = posixpath.join("/", posixpath.dirname(document), unicodedata.normalize("NFC", target))
    return posixpath.normpath(path).lstrip("/")
