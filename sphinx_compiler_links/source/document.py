"""What one source file holds, and the rules that rST and MyST have in common."""

from __future__ import annotations

import csv
import posixpath
import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from sphinx_compiler_links.source.objects import OBJECT_ROLES, Block
from sphinx_compiler_links.source.redirect_from import DIRECTIVE_NAME as REDIRECT_FROM

# The content of these is no markup. That of any other directive is taken to be.
CODE_DIRECTIVES = frozenset(
    {"code", "code-block", "code-cell", "sourcecode", "literalinclude", "raw", "math"}
    | {"doctest", "testcode", "testoutput", "testsetup", "testcleanup"}
    | {"jupyter-execute", "ipython", "autosummary", REDIRECT_FROM}
    | {"graphviz", "graph", "digraph", "mermaid", "uml", "productionlist"}
)
_NO_DOCUMENTS = frozenset({"toctree", "include", "csv-table", "parsed-literal"})
# These make no id but from a `name` option. Any other directive may, as autodoc's do.
NO_IDS = frozenset(
    (CODE_DIRECTIVES - {"raw", "productionlist", "autosummary"})
    | _NO_DOCUMENTS
    | {"admonition", "attention", "caution", "danger", "error", "hint", "important", "note"}
    | {"tip", "warning", "seealso", "versionadded", "versionchanged", "deprecated"}
    | {"image", "figure", "table", "list-table", "topic", "sidebar", "rubric", "container"}
    | {"only", "highlight", "currentmodule", "index", "meta", "replace", "role", "hlist"}
)
# Python would split a line at these, and the two parsers would not agree.
FALSE_LINE_ENDS = "\v\f\x1c\x1d\x1e\x85\u2028\u2029"
REFERENCE_ROLES = ("doc", "ref", "numref", "any")

_TITLED = re.compile(r"(.+)(?<!\\)<([^<]*)>", re.DOTALL).fullmatch
_HAS_ID = re.compile(r"\s(?:id|name)\s*=", re.IGNORECASE).search
_OPTION = re.compile(r"\s*:([\w-]+):(?:\s+(.*))?").fullmatch
_YAML_OPTION = re.compile(r"^([\w-]+):(.*)", re.MULTILINE)


class Heading(NamedTuple):
    """`id` is its section's in the HTML. Only MyST has `slug_text`, which leaves out roles."""

    id: str
    title: str
    level: int = 0
    slug_text: str | None = None
    # The same without inline code, which MyST's extensions leave alone.
    prose: str = ""


class Reference(NamedTuple):
    """`kind` is a role's name, which is empty for the default role, or `link` for Markdown's."""

    kind: str
    target: str


class Toctree(NamedTuple):
    """Each entry comes with the index of its line in the file."""

    entries: list[tuple[int, str]]
    has_globs: bool


class Include(NamedTuple):
    """`path` is as written. `suffix` says which parser reads the file."""

    path: str
    suffix: str
    # MyST is to read some of the file's links from the file's own folder.
    rewrites_links: bool = False


class Placed(NamedTuple):
    """An `include` or a `redirect-from`, with the id of the file's last section before it."""

    name: str
    # Its names or its path, each with the index of its line and whether that is the first.
    entries: list[tuple[str, int, bool]]
    section: str


@dataclass
class SourceOutline:
    """What others can link to."""

    headings: list[Heading] = field(default_factory=list)
    ids: set[str] = field(default_factory=set)
    # The id of each label.
    labels: dict[str, str] = field(default_factory=dict)
    includes: list[Include] = field(default_factory=list)
    # Only the scanner has these: the names of the directives, and on request the directives.
    directives: set[str] = field(default_factory=set)
    blocks: list[Block] = field(default_factory=list)

    def add_include(self, name: str, directive: Directive, language: str) -> Include | None:
        """`language` is the suffix for the markup that the directive is written in."""
        if name != "include" or directive.options.keys() & {"literal", "code"}:
            return None
        parser = directive.options.get("parser")
        suffix = (".md" if re.search("myst|mark", parser) else ".rst") if parser else language
        self.includes.append(
            Include(directive.argument, suffix, "relative-docs" in directive.options)
        )
        return self.includes[-1]


@dataclass
class Document(SourceOutline):
    """All that a parser finds in one file."""

    references: list[Reference] = field(default_factory=list)
    toctrees: list[Toctree] = field(default_factory=list)
    placed: list[Placed] = field(default_factory=list)
    # Globs for the pages that `autosummary` puts into a toctree of its own.
    summarized: list[str] = field(default_factory=list)
    # The text of directives, whose real syntax is in code that we do not run; and the text that
    # is code or a comment wherever it stands.
    in_directives: list[str] = field(default_factory=list)
    code: list[str] = field(default_factory=list)
    # The directives and the HTML that may make ids which only a build shows.
    id_makers: list[str] = field(default_factory=list)
    # The labels that stand before a heading, so that a link with no text can name them.
    titled: set[str] = field(default_factory=set)
    # Every node's kind and text, in order. Two texts with one shape look the same to a reader.
    shape: list[str] = field(default_factory=list)
    # The targets of the hyperlinks that are no references, and the number of docutils' warnings.
    urls: list[str] = field(default_factory=list)
    problems: int = 0
    # The URLs that each name of a hyperlink stands for.
    named_urls: dict[str, set[str]] = field(default_factory=dict)

    def targets(self) -> list[str]:
        """Those of objects are left out, since such a role may hold any text."""
        kinds = (*REFERENCE_ROLES, "link")
        return [*(target for kind, target in self.references if kind in kinds), *self.urls]

    def add_role(self, name: str, content: str) -> str:
        """Notes the role if it is a reference, and returns the text that it shows."""
        kind = name.lower().removeprefix("std:")
        may_refer = not kind or kind in REFERENCE_ROLES or kind in OBJECT_ROLES
        if may_refer and not content.startswith("!"):
            self.references.append(Reference(kind, split_title(content)[1]))
        elif name:
            self.code.append(content)
            self.add_raw(content)
        return role_text(name, content)

    def add_raw(self, text: str) -> None:
        """For text that may reach the page as HTML."""
        if _HAS_ID(text):
            self.id_makers.append(text)

    def add_directive(self, name: str, directive: Directive, language: str) -> bool:
        """Notes a toctree or an include. True for a directive whose content is a document."""
        lines = [(line, text.strip()) for line, text in directive.lines() if text.strip()]
        self.add_include(name, directive, language)
        self.in_directives += (directive.argument, *directive.options.values(), *directive.body)
        if name in CODE_DIRECTIVES:
            self.code += (directive.argument, *directive.body)
        if name not in NO_IDS:
            listed = directive.body if name in CODE_DIRECTIVES else directive.options.values()
            self.id_makers += (name, directive.argument, *listed)
        if name == "toctree":
            self.toctrees.append(Toctree(lines, "glob" in directive.options))
        elif name == "autosummary" and "toctree" in directive.options:
            folder = directive.options["toctree"]
            # The current module goes in front of each name.
            names = (start + text.lstrip("~") for _, text in lines for start in ("", "*."))
            self.summarized += (posixpath.join(folder, name) for name in names)
        return name not in CODE_DIRECTIVES and name not in _NO_DOCUMENTS


class Directive(NamedTuple):
    """`body` starts at the line with the index `start`."""

    argument: str
    options: dict[str, str]
    body: Sequence[str]
    start: int

    def lines(self) -> enumerate[str]:
        return enumerate(self.body, self.start)

    def label(self, name: str) -> str | None:
        """The label that its options give it. An equation's `label` is none to Sphinx."""
        return self.options.get("name") or (self.options.get("label") if name != "math" else None)


def take_options(lines: Sequence[str], *, may_wrap: bool = True) -> tuple[dict[str, str], int]:
    """The `:name: value` options that these lines start with, and the number of their lines."""
    options: dict[str, str] = {}
    name, count = "", 0
    for line in lines:
        if found := _OPTION(line):
            options[name := found[1]] = (found[2] or "").strip()
        elif may_wrap and name and line[:1].isspace() and line.strip():
            options[name] += f" {line.strip()}"
        else:
            break
        count += 1
    return options, count


def take_myst_options(lines: Sequence[str]) -> tuple[dict[str, str], int]:
    """The same for MyST, which also takes a block of YAML."""
    if not lines or not lines[0].startswith("---"):
        return take_options(lines, may_wrap=False)
    ends = (n for n, line in enumerate(lines) if n and line.startswith("---"))
    count = next(ends, len(lines)) + 1
    pairs = _YAML_OPTION.findall("\n".join(lines[1:count]))
    return {name: value.strip(" \"'") for name, value in pairs}, count


def inline_texts(name: str, directive: Directive) -> Iterator[str]:
    """What may hold roles but no blocks: options such as `caption`, and a parsed literal."""
    yield from directive.options.values()
    if name == "parsed-literal":
        yield "\n".join(line.strip() for line in directive.body)


def csv_cells(name: str, directive: Directive) -> list[str]:
    """Each cell of a `csv-table` is a small document."""
    if name != "csv-table":
        return []
    delimiter = directive.options.get("delim", ",").strip("\"'")
    delimiter = {"tab": "\t", "space": " "}.get(delimiter, delimiter)
    lines = [f"{line}\n" for line in (directive.options.get("header", ""), *directive.body)]
    with suppress(csv.Error, TypeError, ValueError):
        rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        return [cell for row in rows for cell in row]
    return []


def split_title(text: str) -> tuple[str | None, str]:
    """The two parts of `Title <target>`, or no title and the whole text."""
    titled = _TITLED(text) if text.endswith(">") else None
    return (titled[1].rstrip(), titled[2]) if titled else (None, text)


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
