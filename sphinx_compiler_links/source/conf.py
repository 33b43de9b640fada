"""The settings that change how sources are read, as far as `conf.py` shows them without running."""

from __future__ import annotations

import ast
import os
import re
import warnings
from contextlib import suppress
from typing import Any, NamedTuple

from sphinx_compiler_links.files import read_bytes
from sphinx_compiler_links.findings import InputError

_DEEPEST_HEADING = 6
# A list that is added to itself again and again would fill the memory.
_LONGEST_LIST = 100_000
_ADDS_NAMES = re.compile("intersphinx|autosectionlabel|autoapi|apidoc|gallery").search
_NOT_MYST = re.compile("recommonmark|CommonMarkParser|m2r").match
_READERS = {
    ".md": re.compile(r"(?i)myst|commonmark|m2r|markdown|^\.md$").search,
    ".ipynb": re.compile(r"nbsphinx|myst.nb|^\.ipynb$").search,
}


class SourceSettings(NamedTuple):
    """The values from `conf.py`.

    The defaults are for a setting that is computed, and for a folder with no `conf.py`.
    """

    root_doc: str | None = None
    exclude_patterns: tuple[str, ...] = ()
    myst_extensions: tuple[str, ...] = ()
    # Headings down to this level have MyST's default slugs.
    slug_depth: int = _DEEPEST_HEADING
    # Each of `source_suffix`, with whether it is for Markdown.
    suffixes: tuple[tuple[str, bool], ...] = ()
    # MyST takes every link for a URL.
    links_are_external: bool = False
    additional_pages: tuple[str, ...] = ()
    extra_paths: tuple[str, ...] = ()
    static_paths: tuple[str, ...] = ()
    primary_domain: str = "py"
    default_role: str = ""
    rst_prolog: str = ""
    # An extension may add labels or objects for which no directive stands.
    adds_names: bool = False
    template_paths: tuple[str, ...] = ("_templates",)
    # The suffixes that need an extension, where it names none that reads them.
    unread_suffixes: tuple[str, ...] = ()
    include_patterns: tuple[str, ...] = ()


def syntax_of(conf: str) -> list[ast.AST]:
    """Every node of a `conf.py`. Empty if it cannot be read or parsed."""
    with suppress(InputError):
        return _nodes(read_bytes(conf))
    return []


def read_source_settings(folder: str) -> SourceSettings:
    return _settings(syntax_of(os.path.join(folder, "conf.py")))


def parse_source_settings(conf: bytes) -> SourceSettings | None:
    """None if it is empty or cannot be parsed, as one for Python 2 may not."""
    nodes = _nodes(conf)
    return _settings(nodes) if len(nodes) > 1 else None


def _nodes(conf: bytes) -> list[ast.AST]:
    # Python's parser says that it is out of memory where its stack is full.
    with suppress(SyntaxError, ValueError, RecursionError, MemoryError), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return list(ast.walk(ast.parse(conf)))
    return []


def _values(nodes: list[ast.AST]) -> dict[str, Any]:
    """What is added to a list counts only at the top level, where no condition guards it."""
    values: dict[str, Any] = {}

    def value_of(node: ast.expr) -> Any:
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add):
            return [*_items(value_of(node.left)), *_items(value_of(node.right))]
        return values[node.id] if isinstance(node, ast.Name) else ast.literal_eval(node)

    top = set(ast.iter_child_nodes(nodes[0])) if nodes else set()
    for node in nodes:
        with suppress(ValueError, TypeError, KeyError, RecursionError):
            match node:
                case ast.Assign([name, *_], value) | ast.AnnAssign(name, _, ast.expr() as value):
                    values[ast.unparse(name)] = value_of(value)
                case ast.AugAssign(ast.Name(key), ast.Add(), more) if node in top:
                    values[key] = [*_items(values[key]), *_items(value_of(more))]
                case ast.Expr(ast.Call(ast.Attribute(ast.Name(key), how), [more])) if node in top:
                    added = {"append": [value_of(more)], "extend": value_of(more)}[how]
                    values[key] = [*_items(values[key]), *_items(added)]
    return values


def _items(value: object) -> list[object] | tuple[object, ...]:
    if isinstance(value, list | tuple) and len(value) <= _LONGEST_LIST:
        return value
    raise TypeError


def _settings(nodes: list[ast.AST]) -> SourceSettings:
    values = _values(nodes)

    def texts(name: str) -> tuple[str, ...]:
        value = values.get(name)
        return tuple(map(str, value)) if isinstance(value, list | tuple | set | dict) else ()

    words = (getattr(node, key, None) for node in nodes for key in ("id", "name", "attr", "value"))
    names = {word for word in words if isinstance(word, str)}
    # With `import *` or `exec`, a setting may come from another file.
    is_open = "exec" in names or any(getattr(node, "name", "") == "*" for node in nodes)
    has_parser = {"myst_parser", "myst_nb"} & {*texts("extensions")} or any(map(_NOT_MYST, names))
    is_whole = has_parser and not is_open
    depth = values.get("myst_heading_anchors")
    if "myst_heading_slug_func" in names or (is_whole and "myst_heading_anchors" not in names):
        depth = 0
    unread = [
        suffix for suffix, names_reader in _READERS.items() if not any(map(names_reader, names))
    ]
    root = values.get("root_doc", values.get("master_doc"))
    written = values.get("source_suffix")
    suffixes = (written,) if isinstance(written, str) else texts("source_suffix")
    kinds = written if isinstance(written, dict) else {}
    return SourceSettings(
        root if isinstance(root, str) else None,
        texts("exclude_patterns"),
        texts("myst_enable_extensions"),
        depth if isinstance(depth, int) else _DEEPEST_HEADING,
        tuple((suffix, kinds.get(suffix) == "markdown") for suffix in suffixes),
        values.get("myst_all_links_external") is True,
        texts("html_additional_pages"),
        texts("html_extra_path"),
        texts("html_static_path"),
        str(values.get("primary_domain", "py") or ""),
        str(values.get("default_role") or "").lower(),
        str(values.get("rst_prolog") or ""),
        is_open or any(map(_ADDS_NAMES, names)),
        texts("templates_path") or ("_templates",),
        tuple(unread if names and not is_open else ()),
        texts("include_patterns"),
    )
