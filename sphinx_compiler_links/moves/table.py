"""Moves indexed by old name. A table knows one hop; the resolver follows the chain."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from sphinx_compiler_links.findings import Finding
from sphinx_compiler_links.moves import wildcards
from sphinx_compiler_links.moves.layout import docnames, folder_of, without_slash
from sphinx_compiler_links.moves.names import Kind, Move, Origin, Place, kind_of, page_name, shown
from sphinx_compiler_links.moves.wildcards import Patterns


class Step(NamedTuple):
    """One hop: the move that applies, and its target with any `*` filled in."""

    move: Move
    target: str


class Table:
    """Moves of one kind of name: pages, URLs or references. Each old name is there once."""

    def __init__(self, moves: dict[str, Move]) -> None:
        self.by_old = moves
        self.pages = {old: move for old, move in moves.items() if "#" not in old and "*" not in old}
        rest = [] if len(self.pages) == len(moves) else sorted(moves.keys() - self.pages.keys())
        self.anchors = {old: moves[old] for old in rest if "*" not in old}
        self.wildcards = [moves[old] for old in rest if "*" in old]
        patterns = [(old, moves[old]) for old in rest if "*" in old]
        self._page_patterns = Patterns(entry for entry in patterns if "#" not in entry[0])
        self._anchor_patterns = Patterns(entry for entry in patterns if "#" in entry[0])
        self.has_anchor_moves = bool(self.anchors or self._anchor_patterns)

    def __len__(self) -> int:
        return len(self.pages) + len(self.anchors) + len(self.wildcards)

    def moves(self) -> list[Move]:
        return [*self.pages.values(), *self.anchors.values(), *self.wildcards]

    def page_step(self, page: str) -> Step | None:
        move = self.pages.get(page)
        if move is None and (folder := folder_of(page)):
            move = _if_folder(self.pages.get(folder))
        return Step(move, move.new) if move else _wildcard_step(self._page_patterns, page)

    def anchor_step(self, page: str, anchor: str) -> Step | None:
        move = self.anchors.get(f"{page}#{anchor}")
        if move is None and (folder := folder_of(page)):
            move = _if_folder(self.anchors.get(f"{folder}#{anchor}"))
        if move:
            return Step(move, move.new)
        return _wildcard_step(self._anchor_patterns, f"{page}#{anchor}")


class MoveSet:
    """Moves of equal rank, with a table for each kind of old name, and the conflicts among them."""

    def __init__(self, moves: Iterable[Move] = ()) -> None:
        pages: dict[str, Move] = {}
        urls: dict[str, Move] = {}
        references: dict[str, Move] = {}
        by_kind = {
            Kind.PAGE: pages,
            Kind.URL: urls,
            Kind.LABEL: references,
            Kind.OBJECT: references,
        }
        rivals: dict[str, list[Move]] = {}
        for move in moves:
            key, table = move.old, pages
            if ":" in key or "/#" in key or key[-1] == "/" or "*" in key:
                table = by_kind[move.kind]
                if table is pages:
                    key, move = _page_key(move)
            first = table.setdefault(key, move)
            if first is not move:
                rivals.setdefault(key, [first]).append(move)
        self.conflicts: list[Finding] = []
        for key, same_old in rivals.items():
            # By name, not by position: the order of lines never decides.
            winner = min(same_old, key=lambda move: (move.new, -len(move.old)))
            by_kind[winner.kind][key] = winner
            self.conflicts += _conflicts(winner, same_old)
        self._tables = self.pages, self.urls, self.references = (
            Table(pages),
            Table(urls),
            Table(references),
        )

    @classmethod
    def of(cls, pairs: Mapping[str, str], origin: Origin) -> MoveSet:
        return cls(Move(old, new, origin) for old, new in pairs.items())

    def __len__(self) -> int:
        return sum(map(len, self._tables))

    def moves(self) -> list[Move]:
        return [move for table in self._tables for move in table.moves()]

    def pairs(self) -> dict[str, str]:
        return {move.old: move.new for move in self.moves()}

    def over(self, weaker: MoveSet) -> MoveSet:
        """The moves of both. For an old name that both have, ours counts, and it is no conflict."""
        if not weaker or not self:
            return self or weaker
        taken = {_without_last_slash(move.old) for move in self.moves()}
        rest = (move for move in weaker.moves() if _without_last_slash(move.old) not in taken)
        return MoveSet([*rest, *self.moves()])


def _if_folder(move: Move | None) -> Move | None:
    return move if move and move.names_folder else None


def _page_key(move: Move) -> tuple[str, Move]:
    key = key_of(move.old)
    if "*" not in key:
        return key, move
    is_fixed = "*" not in Place.of(move.new).page or kind_of(move.new) is Kind.URL
    new = move.new if is_fixed else _without_last_slash(move.new)
    return key, move._replace(old=page_name(key), new=new)


def _without_last_slash(name: str) -> str:
    page, mark, anchor = name.partition("#")
    return without_slash(page) + mark + anchor


def key_of(name: str) -> str:
    """What tells two old names apart: all but a last `/`."""
    page, anchor = Place.of(name)
    return str(Place(without_slash(page), anchor))


def _wildcard_step(patterns: Patterns[Move], name: str) -> Step | None:
    if patterns:
        for move, stem in patterns.matches(name):
            if target := wildcards.apply(move, name, stem):
                return Step(move, target)
    return None


def _conflicts(winner: Move, same_old: Sequence[Move]) -> list[Finding]:
    spellings = {winner.new, key_of(winner.new)}
    if winner.new.endswith("/"):
        spellings.update(docnames(winner.new))
    losers = {
        move.new: move
        for move in same_old
        if move.new not in spellings and key_of(move.new) not in spellings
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
