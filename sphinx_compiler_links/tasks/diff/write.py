"""`--write`: confident moves as lines of a moves file, and the others as comments."""

from __future__ import annotations

import os
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from sphinx_compiler_links.files import decode, read_bytes
from sphinx_compiler_links.findings import Finding, InputError
from sphinx_compiler_links.moves.file import append_lines, format_move, parse_moves
from sphinx_compiler_links.moves.names import GONE, SUFFIXES, Move, Place, is_reference, parse_move
from sphinx_compiler_links.moves.table import MoveSet
from sphinx_compiler_links.site.addresses import OwnSite
from sphinx_compiler_links.site.open import looks_like_site
from sphinx_compiler_links.tasks.diff.compare import Comparison, some_of
from sphinx_compiler_links.tasks.diff.suggest import Basis, Loss, LostName, spelled

_REMARKS = {Basis.GUESS: "a guess", Basis.NEAREST: "no successor found"}
_OUR_REMARK = re.compile(r"""\s# (a guess|no successor found( for ['"].*)?)\s*$""")


class Added(NamedTuple):
    """What `--write` added.

    `left` counts the losses that got no move. `held_back`: the file has a line in the way.
    """

    moves: int
    comments: int
    left: int
    held_back: list[str]


class _Line(NamedTuple):
    """A move, or a comment that offers one.

    `page` is the old page that it stands under, and `anchors` those that a wildcard is for.
    """

    old: str
    new: str
    basis: Basis
    page: str
    anchors: Sequence[str] = ()

    def __str__(self) -> str:
        move = format_move(self.old, self.new)
        if self.basis is Basis.SURE:
            return move
        names = f" for {some_of(self.anchors)}" if self.anchors else ""
        return f"# {move}  # {_REMARKS[self.basis]}{names}"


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
        ours = set(filter(_OUR_REMARK.search, comments))
        # Any comment of two words reads as a move, so only ours speak for an old name alone.
        self._refused = {move[:2] for move in _moves_in(set(comments) - ours, site)}
        self._offered = {move.old for move in _moves_in(ours, site)}
        self._open = self._offered.difference(self.moves.pages.by_old)

    def add(self, comparison: Comparison) -> Added:
        """Nothing is said twice, and a move that someone has commented out stays so."""
        lines = _lines_of(comparison)
        moves = [line for line in lines if line.basis is Basis.SURE]
        held_back = {line.old: None for line in moves if self._is_in_the_way(line)}
        moves = [line for line in moves if line.old not in held_back]
        undecided = [line for line in lines if line.basis is not Basis.SURE and self._is_new(line)]
        comments = self._by_page(undecided, {line.old for line in moves}, comparison)
        # `conf.py` is about to name the file, so it must be there even if it is empty.
        if moves or comments or not os.path.exists(self.path):
            append_lines(self.path, list(map(str, (*moves, *comments))))
        left = len(held_back) + sum(not loss.confident for loss in comparison.suggestions())
        return Added(len(moves), len(comments), left, list(held_back))

    def _by_page(self, lines: list[_Line], moved: set[str], comparison: Comparison) -> list[_Line]:
        """A page's line, its guesses, and last one line for all its anchors with no successor."""
        rest, unplaced = {}, defaultdict(list)
        for line in lines:
            is_anchor = "#" in line.old and not is_reference(line.old) and "*" not in line.new
            is_wildcard = line.old.endswith("#*")
            if is_anchor and line.new != GONE and (is_wildcard or line.basis is Basis.NEAREST):
                unplaced[line.page, line.new].append(line)
            else:
                rest[line.old] = line
        carrying, taken = _pages_that_carry(comparison), {*moved, *rest}
        sizes = Counter(page for page, _ in unplaced)
        for (page, new), own in unplaced.items():
            at_start = own[0]._replace(old=f"{Place.of(own[0].old).page}#*")
            is_page = "#" not in new and new in comparison.new.pages
            at_end = [at_start._replace(old=f"{new}#*")] if is_page else []
            if any(map(self._is_said, [at_start, *at_end])):
                continue
            # `old#* new` would also take the anchors that `new` still has. `new#* new` does not.
            is_needed = any(line.old == at_start.old for line in own)
            is_harmful = (page in carrying or sizes[page] > 1) and (at_end or not is_needed)
            wildcards = at_end if is_harmful else [at_start]
            free = (w for w in wildcards if w.old not in taken and not self._is_in_the_way(w))
            if (len(own) > 1 or is_needed) and (wildcard := next(free, None)):
                names = [other.old for other in own if "*" not in other.old]
                earlier = rest.get(wildcard.old, wildcard)
                rest[wildcard.old] = earlier._replace(anchors=[*earlier.anchors, *names])
            else:
                rest |= {line.old: line for line in own}
        return sorted(rest.values(), key=lambda line: line.page)

    def _is_new(self, line: _Line) -> bool:
        return not (self._is_waiting(line) or self._is_said(line) or self._is_in_the_way(line))

    def _is_waiting(self, line: _Line) -> bool:
        """An anchor waits while an earlier comment for its page, or for a wildcard, is open."""
        page, anchor = Place.of(self._as_read(line).old)
        step = self.moves.pages.page_step(page)
        names = page, f"{page}#*", f"{step.target if step else page}#*"
        return bool(anchor) and not self._open.isdisjoint(names)

    def _is_said(self, line: _Line) -> bool:
        """Whether the file has the line as a comment, be it ours or the user's."""
        move = self._as_read(line)
        return move.old in self._offered or move[:2] in self._refused

    def _is_in_the_way(self, line: _Line) -> bool:
        """Whether the file has a move or a user's comment against it. An earlier guess is none."""
        move = self._as_read(line)
        return move[:2] in self._refused or self._has_exact_move(move.old)

    def _as_read(self, line: _Line) -> Move:
        move = parse_move(line.old, line.new)
        if line.old.endswith(SUFFIXES):  # A file keeps the suffix that a page loses.
            return next(iter(_moves_in([format_move(line.old, line.new)], self._site)), move)
        return move

    def _has_exact_move(self, name: str) -> bool:
        if is_reference(name):
            return name in self.moves.references.by_old
        page, anchor = Place.of(name)
        table = self.moves.pages
        step = table.anchor_step(page, anchor) if anchor else table.page_step(page)
        return step is not None and step.move.old.count("*") == name.count("*")


def confident_moves(comparison: Comparison) -> MoveSet:
    """The moves that `--write` would add to an empty file."""
    lines = [str(line) for line in _lines_of(comparison) if line.basis is Basis.SURE]
    return MoveSet(_moves_in(lines, OwnSite()))


def _moves_in(lines: Collection[str], site: OwnSite) -> list[Move]:
    return site.read_addresses(parse_moves("\n".join(lines).encode(), "", site=site)).moves


def _lines_of(comparison: Comparison) -> list[_Line]:
    """One line for each old name."""
    places = comparison.listings[0].places if comparison.listings else {}
    lines: dict[str, _Line] = {}
    for loss in comparison.suggestions():
        at = loss.old if isinstance(loss, Loss) else Place.of(places.get(loss.old, loss.old))
        for old, new in _lines_for(loss):
            # A label or an object comes after its anchor, and its line says more.
            if new != GONE or old not in lines or lines[old].basis is not Basis.SURE:
                lines[old] = _Line(old, new, loss.basis, at.page)
    return list(lines.values())


def _pages_that_carry(comparison: Comparison) -> set[str]:
    """The old pages whose moves take an anchor along to its successor."""
    outcomes = comparison.outcomes
    anchors = Counter(place.page for place in (*outcomes.ends, *outcomes.lost) if place.anchor)
    for loss in comparison.losses:
        anchors[loss.old.page] -= 1 if loss.old.anchor else loss.anchors
    nearest = (loss.old for loss in comparison.losses if loss.basis is Basis.NEAREST)
    return set(+anchors).difference(place.page for place in nearest if not place.anchor)


def _lines_for(loss: Loss | LostName) -> Iterator[tuple[str, str]]:
    if loss.line or isinstance(loss, LostName):
        yield from filter(None, [loss.line])
        return
    old, new = spelled(loss.old), spelled(loss.new) if loss.new else GONE
    if old and new:
        yield old, new
        if loss.anchors:
            yield f"{old}#*", new
