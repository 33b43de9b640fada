"""A suggested move for each lost name: pages first, then the anchors that those moves leave."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import IntEnum, auto
from functools import cached_property
from typing import Literal

from sphinx_compiler_links.findings import InputError
from sphinx_compiler_links.moves.names import GONE, Place, is_external, label_name, parse_name
from sphinx_compiler_links.moves.resolver import Outcome, Resolver
from sphinx_compiler_links.site.content import is_spelled_from, looks_automatic
from sphinx_compiler_links.site.model import Site
from sphinx_compiler_links.tasks.diff.anchors import match_anchors
from sphinx_compiler_links.tasks.diff.losses import Outcomes, Serving
from sphinx_compiler_links.tasks.diff.matching import Match
from sphinx_compiler_links.tasks.diff.outline import Outline, is_automatic
from sphinx_compiler_links.tasks.diff.pages import HOME_PAGES, Indexes, match_pages


class Basis(IntEnum):
    """Why a place is suggested. A greater one is surer."""

    # There is no likely place, so it is the nearest index, or the anchor's page.
    NEAREST = auto()
    GUESS = auto()
    SURE = auto()


@dataclass(frozen=True)
class Loss:
    """A lost page or anchor, with the place suggested for it.

    `anchors` counts those that are lost with it, and not listed on their own.
    """

    old: Place
    new: Place | None
    basis: Basis
    anchors: int = 0
    # The move that mends it, if it needs none of its own.
    line: tuple[str, str] | None = None

    @property
    def confident(self) -> bool:
        return self.basis is Basis.SURE


@dataclass(frozen=True)
class LostName:
    """A lost label, object or file. `members` are lost with it, and its line mends them too."""

    kind: Literal["label", "object", "file"]
    old: str
    new: str | None
    basis: Basis
    line: tuple[str, str] | None
    members: Sequence[str] = ()

    @property
    def confident(self) -> bool:
        return self.basis is Basis.SURE


class Advisor:
    """Suggests a place for each lost page and anchor.

    `advice` may know moves that the new site does not serve, such as a preset's. `traced` has where
    places went by way of the versions between. A page that has no outline is placed by that alone.
    """

    def __init__(
        self,
        outcomes: Outcomes,
        old: Site,
        new: Serving,
        advice: Resolver,
        outlines: tuple[Mapping[str, Outline], Mapping[str, Outline]],
        traced: Mapping[Place, Loss],
    ) -> None:
        self._outcomes, self._old, self._new, self._traced = outcomes, old, new, traced
        self._advice = replace(new, resolver=advice)
        self._before, self._after = outlines
        self._went = {
            place: end.place
            for place, end in outcomes.ends.items()
            if place not in outcomes.led_to and end.page in self._after
        }
        self._losses: dict[Place, Loss] = {}
        # Made again once the lost pages are placed.
        self._indexes = Indexes({}, {}, {})
        content = [place for place in outcomes.lost if place not in outcomes.led_to]
        self._anchors = [place for place in content if place.anchor]
        self._place_pages([place for place in content if not place.anchor])
        self._place_anchors(self._anchors)

    def find(self, place: Place) -> Loss:
        """Where any place of the old site is now, also one that is no loss or was not compared."""
        if loss := self._losses.get(place):
            return loss
        if end := self._outcomes.ends.get(place) or self._new.end_of(place):
            return Loss(place, end.place, Basis.SURE)
        if place in self._outcomes.led_to:
            return self._follow_redirect(place)
        if is_external(place.page):
            return Loss(place, place, Basis.SURE)
        if not place.anchor:
            return Loss(place, None, Basis.NEAREST)
        page = self.find(Place(place.page))
        if page.new and page.basis is not Basis.NEAREST:
            if self._has(carried := page.new._replace(anchor=place.anchor)):
                return Loss(place, carried, page.basis)
            if self._is_on_title(place):
                return replace(page, old=place)
        return Loss(place, page.new, Basis.NEAREST)

    def find_parts(self, parts: Sequence[Place], known: Mapping[Place, Place]) -> dict[Place, Loss]:
        """By their text, for sections that have no lasting id. `known` are others of that kind."""
        found = match_anchors(self._before, self._after, {**self._went, **known}, parts)
        return {place: Loss(place, best.place, basis_of(best)) for place, best in found.items()}

    def _is_on_title(self, place: Place) -> bool:
        """For an id that was not compared. Where ids are known, an author's others all are."""
        page = self._old.pages.get(place.page)
        title, anchors = (page.title, page.anchors or ()) if page else ("", ())
        is_left_out = place.anchor in anchors and not looks_automatic(place.anchor, anchors)
        return is_left_out or is_spelled_from(place.anchor, title)

    def nearest(self, place: Place) -> Loss:
        """For a place that has no successor."""
        end = self._end_of(Place(place.page)) if place.anchor else self._nearest_index(place.page)
        return Loss(place, end, Basis.NEAREST)

    def overrule(self, losses: Mapping[Place, Loss]) -> None:
        """With better knowledge. The other anchors of such a page go along with it."""
        changed = {p.page for p in losses if not p.anchor and losses[p] != self._losses.get(p)}
        self._losses |= losses
        for place in self._anchors:
            if place.page in changed and (place not in losses or not losses[place].new):
                end = self._carried(place)
                self._losses[place] = Loss(place, end, Basis.SURE) if end else self.nearest(place)

    def losses(self) -> list[Loss]:
        for place in self._outcomes.lost:
            if place in self._outcomes.led_to:
                self._losses[place] = self._follow_redirect(place)
        listed = map(self._lasting, self._listed(self._anchors))
        return sorted(map(_writable, listed), key=lambda loss: loss.old)

    def _lasting(self, loss: Loss) -> Loss:
        """An automatic id may pass to another section, so the section around it stands in."""
        if not loss.new or not is_automatic(
            loss.new.anchor, self._new.site.pages.get(loss.new.page)
        ):
            return loss
        if loss.new.anchor == loss.old.anchor or self._advice.resolve(loss.old).place == loss.new:
            return loss
        page, anchor = loss.new
        outline = self._after.get(page)
        parents = outline.parents() if outline else {}
        while is_automatic(anchor, self._new.site.pages[page]):
            anchor = parents.get(anchor, "")
        basis = Basis.GUESS if loss.old.anchor and loss.confident else loss.basis
        return replace(loss, new=Place(page, anchor), basis=basis)

    def _note(self, place: Place, end: Place | None, basis: Basis) -> None:
        self._losses[place] = Loss(place, end, basis)
        if end and basis is Basis.SURE and end.page in self._after:
            self._went[place] = end

    def _place_pages(self, lost: list[Place]) -> None:
        for place in lost:
            if (end := self._advice.resolve(place)).moved:
                self._note(place, end.place, Basis.SURE)
        rest = [place.page for place in self._left_to_match(lost)]
        found = match_pages(self._before, self._after, self._pages(), rest)
        for page, best in found.items():
            self._note(Place(page), best.place, basis_of(best))
        self._indexes = Indexes(self._old.pages, self._after, self._pages(), self._before)
        for page, best in found.items():
            # A faint guess is better than the home page, but not than the index of its chapter.
            if best.faint and self._indexes.nearest(page) not in (*HOME_PAGES, best.place.page):
                del self._losses[Place(page)]
        self._fill_in(lost)

    def _left_to_match(self, lost: list[Place]) -> list[Place]:
        """The places that still need matching, once the confident traces are noted."""
        for place in lost:
            if place not in self._losses and (loss := self._traced.get(place)) and loss.confident:
                self._note(place, loss.new, Basis.SURE)
        return [place for place in lost if place not in self._losses and place.page in self._before]

    def _fill_in(self, lost: list[Place]) -> None:
        """A trace is made of small steps, so its guess beats that of one long step."""
        for place in lost:
            own, traced = self._losses.get(place), self._traced.get(place)
            if traced and not (own and (own.confident or traced.basis is Basis.NEAREST)):
                self._losses[place] = traced
            elif not own:
                self._losses[place] = self.nearest(place)

    def _pages(self) -> dict[str, str]:
        return {place.page: end.page for place, end in self._went.items() if not place.anchor}

    def _nearest_index(self, page: str) -> Place | None:
        index = self._indexes.nearest(page)
        return Place(index) if index else None

    def _place_anchors(self, lost: list[Place]) -> None:
        for place in lost:
            if end := self._declared(place) or self._carried(place):
                self._note(place, end, Basis.SURE)
            elif end := self._with_label(place):  # It says nothing of the section that it left.
                self._losses[place] = Loss(place, end, Basis.SURE)
        rest = self._left_to_match(lost)
        found = match_anchors(self._before, self._after, self._went, rest)
        self._follow_sections(rest, found)
        for place, best in found.items():
            self._note(place, best.place, basis_of(best))
        self._fill_in(lost)

    def _follow_sections(self, anchors: list[Place], found: Mapping[Place, Match]) -> None:
        """A page with no successor of its own probably went where most of its anchors did."""
        sizes = Counter(place.page for place in anchors)
        votes = Counter((a.page, best.place.page) for a, best in found.items() if best.confident)
        for (page, end), count in votes.items():
            loss = self._losses.get(Place(page))
            if loss and loss.basis is Basis.NEAREST and 2 * count > sizes[page]:
                self._note(Place(page), Place(end), Basis.GUESS)

    def _declared(self, place: Place) -> Place | None:
        end = self._advice.resolve(place)
        exists = not end.anchor or self._has(end.place)
        return end.place if end.moved and end.anchor_found and exists else None

    def _carried(self, place: Place) -> Place | None:
        """Where the confident move of its page takes an anchor, if it is there."""
        page = self._losses.get(Place(place.page))
        if page is None or page.new is None or not page.confident:
            return None
        end = Place(page.new.page, place.anchor)
        return end if self._has(end) else None

    def _with_label(self, place: Place) -> Place | None:
        """Where the label that was there is now, or where a move sends it."""
        site = self._new.site
        for label in self._labels.get(str(place), ()):
            at = site.labels.get(label) or self._new.catalog.references.place_of(label_name(label))
            end = self._new.resolve(Place.of(at)).place if at and "#" in at else None
            if end is None or not self._has(end) or not end.anchor:
                continue
            page = site.pages.get(end.page)
            if is_automatic(end.anchor, page):
                continue
            # autosectionlabel gives one name to all headings with one text.
            heading = page.sections.get(end.anchor, page.title) if page else ""
            if label not in site.labels or heading.lower() != label:
                return end
        return None

    @cached_property
    def _labels(self) -> dict[str, list[str]]:
        labels = defaultdict(list)
        for label, place in sorted(self._old.labels.items()):
            labels[place].append(label)
        return labels

    def _has(self, place: Place) -> bool:
        page = self._new.site.pages.get(place.page)
        return is_external(place.page) or bool(page and place.anchor in (page.anchors or ()))

    def _end_of(self, place: Place) -> Place | None:
        if loss := self._losses.get(place):
            return loss.new
        end = self._new.end_of(place)
        return end and end.place

    def _follow_redirect(self, place: Place) -> Loss:
        """An old redirect should lead to wherever its target is now."""
        target = self._outcomes.led_to[place]
        if not place.anchor and (end := self._advice.resolve(place)).moved:
            return Loss(place, end.place, Basis.SURE)
        if is_external(target.page):
            return Loss(place, target, Basis.SURE)
        for known in (target, Place(target.page)):
            if loss := self._losses.get(known):
                return Loss(place, loss.new, loss.basis)
            if found := self._new.end_of(known):
                is_sure = known == target and found.outcome is not Outcome.GONE
                return Loss(place, found.place, Basis.SURE if is_sure else Basis.GUESS)
        return Loss(place, self._nearest_index(place.page), Basis.NEAREST)

    def _listed(self, anchors: list[Place]) -> list[Loss]:
        """Leaves out the anchors that need no line beyond that of their lost page."""
        losses = dict(self._losses)
        by_page = defaultdict(list)
        for place in anchors:
            by_page[Place(place.page)].append(losses[place])
        for place, own in by_page.items():
            page = losses.get(place)
            if page is None or page.new is None or page.new.page == GONE:
                continue
            is_split = len({loss.new.page for loss in own if loss.new and loss.confident}) > 1
            unlisted = [loss for loss in own if self._goes_with(loss, page, is_split)]
            for loss in unlisted:
                del losses[loss.old]
            missing = sum(not self._has(Place(page.new.page, loss.old.anchor)) for loss in unlisted)
            losses[place] = replace(page, anchors=missing)
        return list(losses.values())

    def _goes_with(self, anchor: Loss, page: Loss, is_split: bool) -> bool:
        assert page.new is not None
        carried = Place(page.new.page, anchor.old.anchor)
        if page.confident:
            return anchor.new == carried
        if anchor.confident:
            return anchor.new == carried and not is_split
        return page.basis is Basis.NEAREST or anchor.basis is Basis.NEAREST or self._has(carried)


def spelled(place: Place) -> str | None:
    """A place as a moves file names it, or None if none can, as with a `*` in an id."""
    name = str(place)
    # A page whose own name ends in a suffix needs a second one, since the last is taken off.
    for text in (name, str(place._replace(page=f"{place.page}.html"))):
        with suppress(InputError):
            if "*" not in text and parse_name(text) == name:
                return text
    return None


def _writable(loss: Loss) -> Loss:
    if spelled(loss.old) and loss.new and spelled(loss.new):
        return loss
    return replace(loss, new=None, basis=Basis.NEAREST)


def basis_of(best: Match) -> Basis:
    return Basis.SURE if best.confident else Basis.GUESS
