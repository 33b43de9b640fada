"""`--write`: confident moves as lines of a moves file, and the others as comments."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sphinx_compiler_links.files import decode, read_bytes
from sphinx_compiler_links.findings import Finding, InputError
from sphinx_compiler_links.moves.file import append_lines, format_move, parse_moves
from sphinx_compiler_links.moves.names import GONE, SUFFIXES, Move, Place, is_reference, parse_move
from sphinx_compiler_links.moves.table import MoveSet
from sphinx_compiler_links.site.addresses import OwnSite
from sphinx_compiler_links.site.open import looks_like_site
from sphinx_compiler_links.tasks.diff.suggest import Basis, Loss, LostName, spelled

_REMARKS = {Basis.GUESS: "a guess", Basis.NEAREST: "no successor found"}


class Added(NamedTuple):
    """`left` counts the losses that got no move. `held_back`: the file has a line in the way."""

    moves: int
    comments: int
    left: int
    held_back: list[str]


class MovesFile:
    """What a moves file already says. It need not exist. Raises `InputError`."""

    def __init__(self, path: str, site: OwnSite | None = None) -> None:
        self.path = path
        content = read_bytes(path) if os.path.exists(path) else b""
        if looks_like_site(content):
            raise InputError(f"{path} is a site record or an inventory, not a moves file", path)
        site = self._site = site or OwnSite()
        declared = site.read_addresses(parse_moves(content, path, site=site))
        self.moves = MoveSet(declared.moves)
        self.problems: list[Finding] = [*declared.findings, *self.moves.conflicts]
        lines = (line.lstrip("\ufeff \t") for line in decode(content, path).splitlines())
        comments = [line.lstrip("#") for line in lines if line.startswith("#")]
        ours = [line for line in comments if line.endswith(tuple(_REMARKS.values()))]
        # Any comment of two words reads as a move, so only ours speak for an old name alone.
        self._commented = {move[:2] for move in _moves_in(comments, site)}
        self._guessed = {move.old for move in _moves_in(ours, site)}

    def add(self, losses: Sequence[Loss | LostName]) -> Added:
        """Nothing is said twice, and a move that someone has commented out stays so."""
        moves, comments, held_back = [], [], []
        lines: dict[str, tuple[str, Basis]] = {}
        for loss in losses:
            for old, new in _lines_for(loss):
                # A label or an object comes after its anchor, and its line says more.
                if new != GONE or lines.get(old, ("", None))[1] is not Basis.SURE:
                    lines[old] = new, loss.basis
        for old, (new, basis) in lines.items():
            move = parse_move(old, new)
            if old.endswith(SUFFIXES):  # A file keeps the suffix that a page loses.
                move = next(iter(_moves_in([format_move(old, new)], self._site)), move)
            if move[:2] in self._commented or self._has_exact_move(move.old):
                held_back += [old] if basis is Basis.SURE else []
            elif basis is Basis.SURE:
                moves.append(format_move(old, new))
            elif move.old not in self._guessed:
                comments.append(f"# {format_move(old, new)}  # {_REMARKS[basis]}")
        if moves or comments:
            append_lines(self.path, [*moves, *comments])
        left = len(held_back) + sum(not loss.confident for loss in losses)
        return Added(len(moves), len(comments), left, held_back)

    def _has_exact_move(self, name: str) -> bool:
        if is_reference(name):
            return name in self.moves.references.by_old
        page, anchor = Place.of(name)
        table = self.moves.pages
        step = table.anchor_step(page, anchor) if anchor else table.page_step(page)
        return step is not None and step.move.old.count("*") == name.count("*")


def _moves_in(lines: Sequence[str], site: OwnSite) -> list[Move]:
    return site.read_addresses(parse_moves("\n".join(lines).encode(), "", site=site)).moves


def _lines_for(loss: Loss | LostName) -> Iterator[tuple[str, str]]:
    if loss.line or isinstance(loss, LostName):
        yield from filter(None, [loss.line])
        return
    old, new = spelled(loss.old), spelled(loss.new) if loss.new else GONE
    if old and new:
        yield old, new
        if loss.anchors:
            yield f"{old}#*", new
