"""Moves indexed by old name. A table knows one hop; the resolver follows the chain."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from sphinx_compiler_links.findings import Finding
from sphinx_compiler_links.moves import wildcards
from sphinx_compiler_links.moves.names import LABEL, Move, Place, is_url, shown
from sphinx_compiler_links.moves.wildcards import Patterns


class Step(NamedTuple):
    """One hop: the move that applies, and its target with any `*` filled in."""

    move: Move
    target: str


class Table:
    """Moves of one kind of name: pages, URLs or labels. Each old name is there once."""

    def __init__(self, moves: dict[str, Move]) -> None:
        self.pages = {old: move for old, move in moves.items() if "#" not in old and "*" not in old}
        rest = [] if len(self.pages) == len(moves) else sorted(moves.keys() - self.pages.keys())
        self.anchors = {old: moves[old] for old in rest if "*" not in old}
        self.wildcards = [moves[old] for old in rest if "*" in old]
        self._page_patterns = Patterns((m.old, m) for m in self.wildcards if "#" not in m.old)
        self._anchor_patterns = Patterns((m.old, m) for m in self.wildcards if "#" in m.old)
        self.has_anchor_moves = bool(self.anchors or self._anchor_patterns)

    def __len__(self) -> int:
        return len(self.pages) + len(self.anchors) + len(self.wildcards)

    def moves(self) -> list[Move]:
        return [*self.pages.values(), *self.anchors.values(), *self.wildcards]

    def page_step(self, page: str) -> Step | None:
        move = self.pages.get(page)
        if move is None and page.endswith("/index"):
            move = _if_folder(self.pages.get(page.removesuffix("/index")))
        return Step(move, move.new) if move else _wildcard_step(self._page_patterns, page)

    def anchor_step(self, page: str, anchor: str) -> Step | None:
        move = self.anchors.get(f"{page}#{anchor}")
        if move is None and page.endswith("/index"):
            move = _if_folder(self.anchors.get(f"{page.removesuffix('/index')}#{anchor}"))
        if move:
            return Step(move, move.new)
        return _wildcard_step(self._anchor_patterns, f"{page}#{anchor}")


class MoveSet:
    """A list of moves, sorted by kind of name, with the conflicts among them."""

    def __init__(self, moves: Iterable[Move] = ()) -> None:
        pages: dict[str, Move] = {}
        urls: dict[str, Move] = {}
        labels: dict[str, Move] = {}
        rivals: dict[str, tuple[dict[str, Move], list[Move]]] = {}
        for move in moves:
            key, kind = move.old, pages
            if ":" in key or "/#" in key or key[-1] == "/" or "*" in key:
                kind = urls if is_url(key) else labels if key.startswith(LABEL) else pages
                if kind is pages:
                    key, move = _page_key(move)
            first = kind.setdefault(key, move)
            if first is not move:
                rivals.setdefault(key, (kind, [first]))[1].append(move)
        self.conflicts: list[Finding] = []
        for key, (kind, same_old) in rivals.items():
            # By name, not by position: the order of lines never decides.
            kind[key] = min(same_old, key=lambda move: (move.new, -len(move.old)))
            self.conflicts += _conflicts(kind[key], same_old)
        self.pages = Table(pages)
        self.urls = Table(urls)
        self.labels = Table(labels)

    def __len__(self) -> int:
        return len(self.pages) + len(self.urls) + len(self.labels)

    def moves(self) -> list[Move]:
        return [*self.pages.moves(), *self.urls.moves(), *self.labels.moves()]

    def overlaid_with(self, moves: Sequence[Move]) -> MoveSet:
        """These moves too, each in place of ours with the same old name."""
        replaced = {move.old for move in moves}
        return MoveSet([*(move for move in self.moves() if move.old not in replaced), *moves])


def names_folder(move: Move) -> bool:
    """Whether the old page was written `a/`, and so stands for `a` and `a/index`."""
    return move.old.partition("#")[0].endswith("/")


def _if_folder(move: Move | None) -> Move | None:
    return move if move and names_folder(move) else None


def _page_key(move: Move) -> tuple[str, Move]:
    key = _without_slash(move.old)
    if "*" not in key:
        return key, move
    new = move.new if "*" not in move.new or is_url(move.new) else _without_slash(move.new)
    return key, move._replace(old=key, new=new)


def _without_slash(name: str) -> str:
    page, anchor = Place.of(name)
    return str(Place(page.removesuffix("/"), anchor))


def _wildcard_step(patterns: Patterns[Move], name: str) -> Step | None:
    if patterns:
        for move, stem in patterns.matches(name):
            if target := wildcards.apply(move, name, stem):
                return Step(move, target)
    return None


def _conflicts(winner: Move, same_old: Sequence[Move]) -> list[Finding]:
    spellings = {winner.new, _without_slash(winner.new)}
    if winner.new.endswith("/"):
        spellings.add(f"{winner.new}index")
    losers = {
        move.new: move
        for move in same_old
        if move.new not in spellings and _without_slash(move.new) not in spellings
    }
    if not losers:
        return []
    # The report stands at the later line, which is the one just added, and names the others.
    *earlier, last = [move for move in same_old if move is winner or losers.get(move.new) is move]
    others = ", ".join(shown(move.new) + _position(move) for move in earlier[:5])
    message = (
        f"{shown(last.old)} moves to {shown(last.new)} here, but also to {others}; "
        f"keep one of them ({shown(winner.new)} is used for now)"
    )
    return [last.finding("conflict", message)]


def _position(move: Move) -> str:
    if not move.file:
        return ""
    return f" at {move.file}:{move.line}" if move.line else f" in {move.file}"
