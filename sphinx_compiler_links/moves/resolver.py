"""The one resolver: where is this name now?"""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property
from typing import NamedTuple
from urllib.parse import quote

from sphinx_compiler_links.moves.layout import (
    FILE_FOLDERS,
    docnames,
    download_of,
    files_named,
    finds_fragment,
    is_file_pair,
    other_docname,
    quote_fragment,
    without_slash,
)
from sphinx_compiler_links.moves.names import (
    DIRECTIVE,
    GONE,
    MAX_NAME_BYTES,
    Kind,
    Move,
    Origin,
    Place,
    href_name,
    is_external,
    is_reference,
    split_directive,
)
from sphinx_compiler_links.moves.table import Step, Table


@dataclass(frozen=True)
class Live:
    """What exists: each page with its anchors (None if unknown), and files that are not pages."""

    pages: Mapping[str, Collection[str] | None] = field(default_factory=dict)
    files: Collection[str] = ()
    # Under `dirhtml`, `a` and `a/index` are one URL, so a target may be spelled either way.
    folders: bool = False
    # The site also answers at the URLs of the other builder.
    has_both_layouts: bool = False

    def page_named(self, name: str) -> str | None:
        """The live page that a name stands for."""
        return next((page for page in docnames(name, self.folders) if page in self.pages), None)

    def reaches(self, place: Place) -> bool:
        """Whether a link to this place finds it, as far as the page's anchors are known."""
        anchors = self.pages.get(place.page)
        return anchors is None or finds_fragment(quote_fragment(place.anchor), anchors)


class Outcome(Enum):
    LIVE = "the page exists, and no move applies"
    UNKNOWN = "no move applies, and the page is not known to exist"
    MOVED = "moves lead to a live page or an external URL"
    GONE = "gone on purpose"
    DANGLING = "moves lead to a page that does not exist"
    UNPLACED = "moves lead to a label or an object, and nothing says where that is"
    CYCLE = "moves lead round in a loop"
    ENDLESS = "wildcards feed each other ever new names"


class Resolution(NamedTuple):
    """Where a name ends, and how it got there."""

    outcome: Outcome
    page: str
    anchor: str = ""
    # The anchor that was asked for exists there, or an anchor move accounts for it.
    anchor_found: bool = False
    # A wildcard applied, with nothing to say what is live.
    guessed: bool = False
    loop: tuple[Move, ...] = ()
    # The `:~:text=...` of a move's target, which only a browser has a use for.
    directive: str = ""

    @property
    def moved(self) -> bool:
        return self.outcome is Outcome.MOVED

    @property
    def place(self) -> Place:
        return Place(self.page, self.anchor)

    @property
    def kind(self) -> Kind:
        return self.place.kind


# A search yields each place that it needs resolved, with the move that leads there.
Search = Generator[tuple[Place, Move], Resolution, Resolution]


class Resolver:
    """Follows moves to the first live place. Earlier tables beat later ones.

    With `live=None` nothing is known to exist, and a chain is followed to its end.
    """

    def __init__(self, tables: Sequence[Table], live: Live | None) -> None:
        self.tables = [table for table in tables if table] or list(tables[:1])
        self.live = live
        self.pages = live.pages if live else {}
        # Every site has some, so none means that they are not known.
        self.files = live.files if live else ()
        self.has_anchor_moves = any(table.has_anchor_moves for table in self.tables)
        self._known: dict[tuple[str, str], Resolution] = {}
        # No chain that ends is this long, unless it comes back to a wildcard again and again.
        self._longest_chain = 4 * sum(map(len, self.tables)) + MAX_NAME_BYTES

    def resolve(self, page: str, anchor: str = "") -> Resolution:
        if not anchor and page in self.pages:  # Most links are such, and need no search.
            return Resolution(Outcome.LIVE, page)
        return self._known.get((page, anchor)) or self._run(Place(page, anchor))

    def resolve_any(self, pages: Sequence[str], anchor: str = "") -> Resolution:
        """Resolve a URL that may stand for several docnames: whichever is live, or else moved."""
        for page in pages:
            if page in self.pages:
                return self.resolve(page, anchor)
        ends = [self.resolve(page, anchor) for page in pages]
        return min(
            ends, key=lambda end: (not end.moved, end.outcome is Outcome.UNKNOWN, end.guessed)
        )

    def follow(self, target: str) -> Resolution:
        """Where a move to this target would end, such as that of an object which became a page."""
        place = self.target_of(step := Step(Move(GONE, target, Origin.ALIAS), target))
        if place.page == GONE:
            return Resolution(Outcome.GONE, GONE)
        is_outside = is_external(place.page)
        end = Resolution(Outcome.MOVED, *place) if is_outside else self.resolve(*place)
        return self._arrived(end, step)

    def page_step(self, page: str) -> Step | None:
        """The page move that applies to `page` if it is not live."""
        for table in self.tables:
            if step := self._page_step(table, page):
                return step
        return None

    def target_of(self, step: Step) -> Place:
        """The place that a step names, with `a/` settled as `a` or `a/index`."""
        page, anchor = Place.of(step.target)
        if DIRECTIVE in anchor and not is_external(page):
            anchor = split_directive(anchor)[0]
        if page in self.pages or page == GONE or is_external(page):
            return Place(page, anchor)
        if file := self._file_named(page, step.move):
            return Place(href_name(quote(file)), anchor)
        if page.endswith("/") or (self.live and self.live.folders):
            page = self._live_or_moved(without_slash(page), step.move)
        return Place(page, anchor)

    def _file_named(self, target: str, move: Move) -> str | None:
        if self.files:
            for file in files_named(target):
                if file in self.files:
                    return file
            if target.rpartition("/")[2] in self._download_names:
                return file if (file := download_of(target)) in self.files else None
        elif target.startswith(FILE_FOLDERS) and "*" not in move.old and "." in target:
            # No page lies there, so the move is taken at its word.
            is_end = is_file_pair(move.old, target) and not self.page_step(target)
            return target if is_end else None
        return None

    @cached_property
    def _download_names(self) -> set[str]:
        """They spare a hash for each other target."""
        return {file.rpartition("/")[2] for file in self.files if file.startswith("_downloads/")}

    def _live_or_moved(self, page: str, leading_here: Move) -> str:
        def rank(name: str) -> int:
            if name in self.pages:
                return 0
            step = self.page_step(name)
            if step is None or step.move is leading_here:
                return 4
            return 1 if "*" not in step.move.old else 2 if step.target in self.pages else 3

        return min(docnames(page, folders=True), key=rank)

    def _page_step(self, table: Table, page: str) -> Step | None:
        step = table.page_step(page)
        if step and self.pages and step.move.names_folder and other_docname(page) in self.pages:
            # `a/` named the live one of the two, unless it leads there, as in `a/ a/index`.
            return step if step.target == other_docname(page) else None
        return step

    def _anchor_step(self, table: Table, page: str, anchor: str) -> Step | None:
        step = table.anchor_step(page, anchor)
        if step and page in self.pages and step.move.origin is Origin.PRESET:
            # There, `page#*` goes with the page's own move, which lies ahead of this release.
            return None if step.move.old.endswith("#*") else step
        if step is None and self.live and self.live.folders and page in self.pages:
            other = other_docname(page)
            return None if other in self.pages else table.anchor_step(other, anchor)
        return step

    def _run(self, start: Place) -> Resolution:
        """Drive searches on a stack of our own, since a chain may be far deeper than Python's."""
        stack = [self._search(*start)]
        route: dict[Place, Move | None] = {start: None}
        longest_name = len(start.page) + len(start.anchor) + MAX_NAME_BYTES
        answer: Resolution | None = None
        while stack:
            try:
                place, move = stack[-1].send(answer)  # type: ignore[arg-type]
            except StopIteration as finished:
                stack.pop()
                answer = self._known[route.popitem()[0]] = finished.value
                continue
            answer = self._known.get(place)
            if answer is None and place in route:
                answer = _cycle(route, place, move)
            elif answer is None and "*" in move.old:
                if len(place.page) + len(place.anchor) > longest_name:
                    return _endless(route, start)
                if len(route) > self._longest_chain:
                    return _endless(route, start)
            if answer is None:
                stack.append(self._search(*place))
                route[place] = move
            elif answer.loop:
                self._known.update(dict.fromkeys(route, answer))
                break
        assert answer is not None
        return answer

    def _search(self, page: str, anchor: str) -> Search:
        is_live = page in self.pages
        if is_live and (not anchor or anchor in (self.pages[page] or ())):
            return Resolution(Outcome.LIVE, page, anchor, anchor_found=bool(anchor))
        moved = None if is_live else self.page_step(page)
        for table in self._anchor_tables(page, moved) if anchor else ():
            if step := self._anchor_step(table, page, anchor):
                end = yield from self._follow(step, "")
                # An anchor move that ends nowhere must not take the visitor off the page's route.
                if end.outcome is not Outcome.DANGLING:
                    return end._replace(anchor_found=True)
        if moved:
            end = yield from self._follow(moved, anchor)
            # A live file stays, as a live page does.
            if not (page in self.files and end.kind is Kind.HREF and is_file_pair(page, end.page)):
                return end
        return Resolution(Outcome.LIVE if is_live else Outcome.UNKNOWN, page, anchor)

    def _anchor_tables(self, page: str, moved: Step | None) -> Iterator[Table]:
        """A page's move silences the anchor moves of weaker tables, unless they have it too."""
        is_taken = False
        for table in self.tables:
            step = moved and self._page_step(table, page)
            if not is_taken or (step and moved and step.target == moved.target):
                yield table
            is_taken = is_taken or bool(step)

    def _follow(self, step: Step, carried: str) -> Search:
        """Take one hop with the visitor's anchor, and resolve the rest."""
        if is_reference(step.move.new):  # The catalog has put a place for each that it knows.
            return Resolution(Outcome.UNPLACED, step.target)
        page, own = self.target_of(step)
        if page == GONE:
            end = Resolution(Outcome.GONE, GONE)
        elif is_external(page) and step.move.kind is not Kind.URL:
            end = Resolution(Outcome.MOVED, page, own or carried)
        else:
            end = yield Place(page, carried or own), step.move
            if own and not (carried and end.anchor_found and end.outcome is not Outcome.GONE):
                end = (yield Place(page, own), step.move)._replace(anchor_found=False)
        keeps_own_anchor = carried and (end.anchor_found or not own)
        if DIRECTIVE in step.target and not (keeps_own_anchor or DIRECTIVE in own):
            end = end._replace(directive=split_directive(Place.of(step.target).anchor)[1])
        return self._arrived(end, step)

    def _arrived(self, end: Resolution, step: Step) -> Resolution:
        """What the end of a step's target means for the name that the step starts at."""
        if end.outcome is Outcome.LIVE:
            end = end._replace(outcome=Outcome.MOVED)
        elif end.outcome is Outcome.UNKNOWN:
            end = end._replace(outcome=Outcome.DANGLING if self.live else Outcome.MOVED)
        if self.live is None and "*" in step.move.old:
            end = end._replace(guessed=True)
        return end


def _cycle(route: dict[Place, Move | None], again: Place, closing: Move) -> Resolution:
    inside = list(route.values())[list(route).index(again) + 1 :]
    loop = tuple(dict.fromkeys(move for move in (*inside, closing) if move))
    return Resolution(Outcome.CYCLE, *again, loop=loop)


def _endless(route: dict[Place, Move | None], start: Place) -> Resolution:
    uses = Counter(move for move in route.values() if move)
    repeated = tuple(move for move, count in uses.items() if count > 1)
    return Resolution(Outcome.ENDLESS, *start, loop=repeated or tuple(uses))
