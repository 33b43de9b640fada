"""What a document leaves on the environment as it is read, so it survives `-j` and rebuilds."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment

from sphinx_compiler_links.extension.compat.private_api import Message
from sphinx_compiler_links.moves.names import Move, Origin

# Each is an attribute of the environment, with a list of plain tuples for each docname.
_MOVES, _MESSAGES = "compiler_links_moves", "compiler_links_messages"


def declare_move(env: BuildEnvironment, move: Move) -> None:
    """The way in for a directive that declares a move. The move goes when the directive does."""
    row = move.old, move.new, move.file, move.line, move.written
    _notes(env, _MOVES).setdefault(env.docname, []).append(row)


def declared_moves(env: BuildEnvironment) -> tuple[Move, ...]:
    """Until all documents are read, some may be those of the last build."""
    rows = (row for _, rows in sorted(_notes(env, _MOVES).items()) for row in rows)
    return tuple(Move(old, new, Origin.DOCUMENT, *place) for old, new, *place in rows)


def hold_messages(env: BuildEnvironment, messages: Iterable[Message]) -> None:
    """Until all documents are read. If this one is read again, they are void."""
    _notes(env, _MESSAGES).setdefault(env.docname, []).extend(map(tuple, messages))


def release_messages(env: BuildEnvironment) -> list[Message]:
    held = _notes(env, _MESSAGES)
    return [Message(*row) for document in sorted(held) for row in held.pop(document)]


def purge(app: Sphinx, env: BuildEnvironment, document: str) -> None:
    for name in (_MOVES, _MESSAGES):
        _notes(env, name).pop(document, None)


def merge(
    app: Sphinx, env: BuildEnvironment, documents: Iterable[str], other: BuildEnvironment
) -> None:
    for name in (_MOVES, _MESSAGES):
        theirs = _notes(other, name)
        _notes(env, name).update((page, theirs[page]) for page in documents if page in theirs)


def _notes(env: BuildEnvironment, name: str) -> dict[str, list[tuple[Any, ...]]]:
    notes: dict[str, list[tuple[Any, ...]]] = vars(env).setdefault(name, {})
    return notes
