"""A document's nodes, and what it leaves on the environment, which survives `-j` and rebuilds."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, TypeVar

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment

from sphinx_compiler_links.extension.compat.private_api import Message
from sphinx_compiler_links.source.redirect_from import OldName

# Each is an attribute of the environment, with a list of plain tuples for each docname.
_OLD_NAMES, _MESSAGES = "compiler_links_old_names", "compiler_links_messages"

_Node = TypeVar("_Node", bound=nodes.Node)


def nodes_in(root: nodes.Node, kinds: type[_Node] | tuple[type[_Node], ...]) -> list[_Node]:
    """In the document's order. `findall` is slower, with a generator for each node."""
    found, pending = [], [root]
    while pending:
        if isinstance(node := pending.pop(), kinds):
            found.append(node)
        if node.children:
            pending += node.children[::-1]
    return found


def declare_old_name(env: BuildEnvironment, name: OldName) -> None:
    _notes(env, _OLD_NAMES).setdefault(env.docname, []).append(tuple(name))


def old_names(env: BuildEnvironment) -> tuple[OldName, ...]:
    """Until all documents are read, some may be those of the last build."""
    return tuple(
        OldName(*row) for _, rows in sorted(_notes(env, _OLD_NAMES).items()) for row in rows
    )


def hold_messages(env: BuildEnvironment, messages: Iterable[Message]) -> None:
    """Until all documents are read. If this one is read again, they are void."""
    _notes(env, _MESSAGES).setdefault(env.docname, []).extend(map(tuple, messages))


def release_messages(env: BuildEnvironment) -> list[Message]:
    held = _notes(env, _MESSAGES)
    return [Message(*row) for document in sorted(held) for row in held.pop(document)]


def purge(app: Sphinx, env: BuildEnvironment, document: str) -> None:
    for name in (_OLD_NAMES, _MESSAGES):
        _notes(env, name).pop(document, None)


def merge(
    app: Sphinx, env: BuildEnvironment, documents: Iterable[str], other: BuildEnvironment
) -> None:
    for name in (_OLD_NAMES, _MESSAGES):
        theirs = _notes(other, name)
        _notes(env, name).update((page, theirs[page]) for page in documents if page in theirs)


def _notes(env: BuildEnvironment, name: str) -> dict[str, list[tuple[Any, ...]]]:
    notes: dict[str, list[tuple[Any, ...]]] = vars(env).setdefault(name, {})
    return notes
