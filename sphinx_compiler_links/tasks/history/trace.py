"""Looks for the successor of each page and anchor that left the sources.

It looks in the step that lost it, then in the steps around that, and last in the working tree.
"""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace
from functools import cache, cached_property
from typing import NamedTuple

from sphinx_compiler_links.moves.names import Place, is_external
from sphinx_compiler_links.source.page import SourcePage
from sphinx_compiler_links.tasks.diff.anchors import match_anchors
from sphinx_compiler_links.tasks.diff.matching import Match
from sphinx_compiler_links.tasks.diff.outline import Outline
from sphinx_compiler_links.tasks.diff.pages import match_pages
from sphinx_compiler_links.tasks.diff.similarity import plain
from sphinx_compiler_links.tasks.diff.suggest import Basis, Loss, basis_of
from sphinx_compiler_links.tasks.history.exits import Exit, Exits
from sphinx_compiler_links.tasks.history.outlines import (
    changed_outline,
    is_short,
    label_places,
    listers,
    outlines,
    pointer,
)
from sphinx_compiler_links.tasks.history.tree import Pages, Tree

# A successor is looked for among this many steps on each side of a loss.
_WINDOW = 10


class Change(NamedTuple):
    """The pages that may differ between two ages, and some that do not."""

    age: int
    before: Pages
    after: Pages

    def only(self, names: Collection[str]) -> Change:
        before, after = ({n: side[n] for n in sorted(names) if n in side} for side in self[1:])
        return Change(self.age, before, after)


class Tracer:
    """Finds where each place went that left the sources. It takes the steps newest first."""

    def __init__(self, today: Tree) -> None:
        self._today = today
        self._exits = Exits(self._is_live)
        self._window: deque[tuple[Change, list[Exit]]] = deque(maxlen=2 * _WINDOW + 1)
        self._touched: set[str] = set()

    def add(self, step: Change, tree: Tree, renames: Callable[[], Mapping[str, str]]) -> None:
        """`tree` is at the step's age. `renames` gives those that git sees, by docname."""
        age, before, after = step
        self._touched.update(after)
        gone = [name for name in before if name not in after]
        pages = self._leave(map(Place, gone), step)
        copies = _copies(step, gone)
        for left in pages:
            if left.place.page in copies:
                left.offer(Place(copies[left.place.page]), Basis.SURE, age - 1)
        if any(left.is_open for left in pages):
            siblings = tree.pages(set(tree.siblings(gone)).difference(before, after))
            self._match_pages(Change(age, before | siblings, after | siblings), pages, age - 1)
            if unsure := [left for left in pages if left.is_open]:
                _follow_git(unsure, renames(), step, tree)
        pages += self._emptied(step)
        self._follow_stubs(pages, step, tree)
        anchors = self._leave(_lost_anchors(step), step)
        self._match_anchors(step, anchors, age - 1)
        unplaced = [left for left in pages if left.to is None]
        parents = listers(before, gone) if unplaced else {}
        for left in unplaced:
            if parent := parents.get(left.place.page):
                left.offer(Place(parent), Basis.NEAREST, age)
        self._window.append((step, [*pages, *anchors]))
        if len(self._window) > _WINDOW:
            self._look_around(len(self._window) - _WINDOW - 1)

    def add_aside(self, step: Change) -> None:
        """What a commit off the line had, and the line lacked where that branched off."""
        self._touched.update(step.after)
        places = [*(Place(n) for n in step.before if n not in step.after), *_lost_anchors(step)]
        self._leave([place for place in places if place not in self._exits], step)

    def finish(self, ages: Mapping[Place, int], *, is_whole: bool) -> dict[Place, Loss]:
        """As `Exits.ends`. `is_whole` if a page that no step touched could have gained a place."""
        for index in range(max(len(self._window) - _WINDOW, 0), len(self._window)):
            self._look_around(index)
        exits, gainers = self._exits.unsolved(), self._today.paths if is_whole else self._touched
        if pages := {left.place.page: left for left in exits if not left.place.anchor}:
            self._find_pages_today(pages, self._today.pages(gainers))
        if anchors := {left.place: left for left in exits if left.place.anchor}:
            self._find_anchors_today(anchors, self._today.pages(gainers))
        return self._exits.ends(ages)

    def _leave(self, places: Iterable[Place], step: Change) -> list[Exit]:
        return [self._exits.add(place, step.age, step.before[place.page]) for place in places]

    def _match_pages(self, step: Change, exits: list[Exit], arrival: int) -> None:
        wanted = {left.place.page: left for left in exits if left.is_open and not left.place.anchor}
        if not wanted:
            return
        ends = {n: self._exits.sure_place(Place(n), step.age, arrival) for n in step.before}
        settled = {n: end.page for n, end in ends.items() if end and n not in wanted}
        found = match_pages(outlines(step.before), outlines(step.after), settled, wanted)
        for name, best in found.items():
            wanted[name].offer(*_lasting(best, step.after), arrival)

    def _emptied(self, step: Change) -> list[Exit]:
        """A page that has become a stub lives on, but what led to it should lead further."""
        exits, labels = [], cache(lambda: label_places(step.after))
        for name, page in step.after.items():
            if name not in step.before or not is_short(page) or is_short(step.before[name]):
                continue
            ahead = pointer(name, page, step.after, labels())
            target = ahead.place.page if ahead else ""
            if ahead and target in step.after and (ahead.is_plain or target not in step.before):
                exits += self._leave([Place(name)], step)
                exits[-1].offer(_lasting_place(ahead.place, step.after), Basis.SURE, step.age - 1)
        return exits

    def _follow_stubs(self, exits: list[Exit], step: Change, tree: Tree) -> None:
        stubs = [left for left in exits if left.page and is_short(left.page)]
        has_labels = any("ref" in step.before[left.place.page].own_text for left in stubs)
        labels = self._labels | label_places(step.before) if has_labels else {}
        for left in stubs:
            name, stub = left.place.page, step.before[left.place.page]
            if not (ahead := pointer(name, stub, tree.paths, labels)):
                continue
            place, is_sure = ahead
            # A stub's link may have been mended to name a page that came later.
            there, age = (tree, step.age) if place.page in tree.paths else (self._today, 0)
            if pages := there.pages([place.page]):
                place = _lasting_place(place, pages)
                titles = {plain(page.sections[0].heading) for page in (stub, pages[place.page])}
                left.offer(place, Basis.SURE if is_sure or len(titles) == 1 else Basis.GUESS, age)
            elif is_external(place.page):
                left.offer(place, Basis.SURE if is_sure else Basis.GUESS, 0)

    @cached_property
    def _labels(self) -> dict[str, Place]:
        return label_places(self._today.pages(self._today.paths))

    def _match_anchors(self, step: Change, exits: list[Exit], arrival: int) -> None:
        age, before, after = step
        if not before or not any(left.is_open and left.place.anchor for left in exits):
            return
        went = {n: self._exits.sure_place(Place(n), age, arrival) for n in before}
        went = {n: end if end and end.page in after else None for n, end in went.items()}
        kept = {name: page.ids() for name, page in after.items()}
        wanted = {}
        for left in (left for left in exits if left.is_open and left.place.anchor):
            page, anchor = left.place
            ends = (end.page for end in (Place(page), went[page]) if end)
            if there := next((end for end in ends if anchor in kept.get(end, ())), None):
                left.offer(_lasting_place(Place(there, anchor), after), Basis.SURE, arrival)
            else:
                wanted[left.place] = left
        if not wanted:
            return
        came = {end.page: before[name] for name, end in went.items() if end and not end.anchor}
        old = {
            name: changed_outline(page, after[end.page] if (end := went[name]) else None)
            for name, page in before.items()
        }
        new = {name: changed_outline(page, came.get(name)) for name, page in after.items()}
        settled = {
            place: end
            for name, outline in old.items()
            for place in (Place(name, part.anchor) for part in outline.parts)
            if place not in wanted and (end := self._exits.sure_place(place, age, arrival))
        }
        for place, best in match_anchors(old, new, settled, wanted).items():
            wanted[place].offer(*_lasting(best, after), arrival)

    def _look_around(self, index: int) -> None:
        """A delete and its add may be in different commits."""
        exits = [left for left in self._window[index][1] if left.is_open]
        if not exits or len(self._window) == 1:
            return
        near = [step for step, _ in self._window][max(index - _WINDOW, 0) : index + _WINDOW + 1]
        before = _at_first([(step.before, step.after) for step in reversed(near)])
        after = _at_first([(step.after, step.before) for step in near])
        before |= {left.place.page: left.page for left in exits if left.page}
        wide, arrival = Change(near[-1].age, before, after), near[0].age - 1
        for left in exits:
            if not left.place.anchor and left.place.page in after:
                left.offer(left.place, Basis.SURE, arrival)
        self._match_pages(_without_bystanders(wide, exits), exits, arrival)
        self._match_anchors(_likely_holders(wide, exits), exits, arrival)

    def _find_pages_today(self, exits: Mapping[str, Exit], today: Pages) -> None:
        """Each of today's pages may be older than the loss, so only its text can make it sure."""
        old, new = (
            outlines({n: left.page for n, left in exits.items() if left.page}),
            outlines(today),
        )
        stand_ins = {name: _without_text(outline) for name, outline in new.items()}
        found = match_pages(stand_ins | old, new, {name: name for name in new}, exits)
        unsure = [name for name in exits if name not in found]
        for name, best in match_pages(old, new, {}, unsure).items():
            found[name] = best._replace(confident=False)
        for name, best in found.items():
            # Some section somewhere has any short page's title.
            if best.confident or not best.place.anchor:
                exits[name].offer(*_lasting(best, today), 0)

    def _find_anchors_today(self, exits: Mapping[Place, Exit], today: Pages) -> None:
        new = {name: changed_outline(page, None) for name, page in today.items()}
        old = {name: _without_text(outline) for name, outline in new.items()}
        kept = (Place(name, part.anchor) for name in new for part in new[name].parts)
        settled = {place: place for place in kept}
        for place, left in exits.items():
            _add_part(old, place, left.page)
        for place, best in match_anchors(old, new, settled, exits).items():
            exits[place].offer(*_lasting(best, today), 0)

    def _is_live(self, place: Place) -> bool:
        if place.page not in self._today.paths:
            return False
        return not place.anchor or place.anchor in self._today.page(place.page).ids()


def _follow_git(exits: list[Exit], renamed: Mapping[str, str], step: Change, tree: Tree) -> None:
    """Git sees inside a merged branch, but takes two pages from one template for a rename."""
    for left in exits:
        old, new = left.place.page, renamed.get(left.place.page, "")
        if new in step.after and new not in step.before:
            shared = _lines(step.before[old]) & _lines(step.after[new])
            common = (shared & _lines(page) for page in tree.pages(tree.siblings([old])).values())
            is_template = any(2 * len("".join(lines)) > len("".join(shared)) for lines in common)
            is_sure = not is_template and (left.to is None or left.to.page == new)
            left.offer(Place(new), Basis.SURE if is_sure else Basis.GUESS, step.age - 1)


def _lines(page: SourcePage) -> set[str]:
    return set(page.own_text.splitlines())


def _copies(step: Change, gone: list[str]) -> dict[str, str]:
    """The pages that have a new name and the very same file, where no other has that content."""

    def content(name: str, page: SourcePage) -> str:
        """A stub's one sentence will do, or else it would be taken for the page that it names."""
        is_stub = pointer(name, page, (), {})
        return max(page.own_text.splitlines(), key=len) if is_stub else page.own_text

    names: dict[str, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
    for name in gone:
        names[content(name, step.before[name])][0].append(name)
    for name in step.after.keys() - step.before.keys() if gone else ():
        names[content(name, step.after[name])][1].append(name)
    return {old[0]: new[0] for old, new in names.values() if len(old) == len(new) == 1}


def _at_first(sides: Iterable[tuple[Pages, Pages]]) -> Pages:
    """Each page as the first step that has it shows it, on the first of that step's sides."""
    pages, seen = Pages(), set[str]()
    for side, other in sides:
        pages |= {name: page for name, page in side.items() if name not in seen}
        seen.update(side, other)
    return pages


def _without_bystanders(step: Change, exits: list[Exit]) -> Change:
    """Leaves out the pages that stayed, gained little text, and did not name a lost page."""
    lost = {left.place.page: left.page for left in exits if left.page and not left.place.anchor}
    least = min((len(page.own_text) for page in lost.values()), default=0) / 4
    names = [name.rpartition("/")[2] for name in lost]
    bystanders = {
        name
        for name in (step.before.keys() & step.after.keys() if lost else ())
        if len("".join(_lines(step.after[name]) - _lines(step.before[name]))) < least
        if step.after[name].included == step.before[name].included
        if not any(map(step.before[name].own_text.__contains__, names))
    }
    return step.only({*step.before, *step.after} - bystanders)


def _likely_holders(step: Change, exits: list[Exit]) -> Change:
    """Many steps change much text, so an anchor is looked for only where its id or page went."""
    anchors = {left.place.anchor for left in exits if left.is_open} - {""}
    names = {left.to.page for left in exits if left.to and not left.place.anchor}
    for name, page in step.after.items() if anchors else ():
        had = step.before[name].ids() if name in step.before else ()
        if anchors.intersection(page.anchors()).difference(had):
            names.add(name)
    return step.only(names.union(left.place.page for left in exits) if names else ())


def _lost_anchors(step: Change) -> list[Place]:
    lost: list[Place] = []
    for name, page in step.before.items():
        now = step.after.get(name)
        kept = now.anchors() if now else ()
        lost += (Place(name, anchor) for anchor in page.anchors() if anchor not in kept)
    return lost


def _lasting(best: Match, pages: Pages) -> tuple[Place, Basis]:
    """The title's ids mean the page. An id from a counter gives way to its page, as a guess."""
    is_counted = best.place.anchor and best.place.anchor not in pages[best.place.page].ids()
    return _lasting_place(best.place, pages), Basis.GUESS if is_counted else basis_of(best)


def _lasting_place(place: Place, pages: Pages) -> Place:
    return place if place.anchor in pages[place.page].anchors() else Place(place.page)


def _without_text(outline: Outline) -> Outline:
    return Outline([replace(part, words=(), ids=[], inner_ids=[]) for part in outline.parts])


def _add_part(old: dict[str, Outline], place: Place, page: SourcePage | None) -> None:
    assert page
    parts = changed_outline(page, None).parts
    part = next(part for part in parts if place.anchor in (*part.ids, *part.inner_ids))
    own = old.setdefault(place.page, _without_text(Outline(parts[:1]))).parts
    if part.anchor not in {other.anchor for other in own}:
        own.append(part)
