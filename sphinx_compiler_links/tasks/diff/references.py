"""A line for each lost label and object, and the anchors and pages that those lines mend too."""

from __future__ import annotations

import os
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from posixpath import basename, dirname
from typing import Literal

from sphinx_compiler_links.findings import InputError
from sphinx_compiler_links.moves.derived import anchor_of, way_out
from sphinx_compiler_links.moves.names import (
    GONE,
    PYTHON,
    Kind,
    Origin,
    Place,
    bare,
    is_external,
    is_reference,
    kind_of,
    label_name,
    page_name,
    parse_move,
)
from sphinx_compiler_links.moves.nearest import nearest
from sphinx_compiler_links.moves.table import MoveSet
from sphinx_compiler_links.tasks.diff.listing import Listing
from sphinx_compiler_links.tasks.diff.losses import Outcomes, Serving, chain_ends
from sphinx_compiler_links.tasks.diff.objects import ApiEntries, ObjectMatcher, Successor
from sphinx_compiler_links.tasks.diff.outline import Outline, Part, is_automatic
from sphinx_compiler_links.tasks.diff.suggest import Advisor, Basis, Loss, LostName, spelled

# So many anchors that left a page with their objects are worth a wildcard. It puts each object
# that it matches into that page's script, so it may match only so many more.
_SEVERAL, _TIMES, _SPARE = 2, 10, 500
_COMPARED = 50


class ReferenceAdvisor:
    """Suggests a move for each lost label and object.

    Takes the `advisor`'s places as evidence, and has the last word on those of API entries.
    """

    def __init__(
        self,
        outcomes: Outcomes,
        listings: tuple[Listing, Listing],
        new: Serving,
        advisor: Advisor,
        outlines: tuple[Mapping[str, Outline], Mapping[str, Outline]],
    ) -> None:
        self._outcomes, self._serving, self._advisor = outcomes, new, advisor
        self._old, self._new = map(ApiEntries, listings, map(_parts, outlines))
        self._found: dict[str, Successor] = {}
        self._by_text: dict[Place, Loss] = {}

    def advise(
        self, names: Sequence[str], traced: Mapping[str, Successor], *, matches: bool = True
    ) -> list[LostName]:
        """`traced` is as for `ObjectMatcher`. Without `matches`, it alone places the objects."""
        old, references = self._old.listing, self._serving.catalog.references
        targets = {name: step.target for name in names if (step := references.page_step(name))}
        # An old name whose move still stands is mended by the line for what it leads to.
        ends = chain_ends(names, targets.get)
        places = set(self._outcomes.lost)
        waiting = {name for name, target in targets.items() if Place.of(target) in places}
        lost = [name for name in names if name not in ends and name not in waiting]
        objects = dict.fromkeys(name for name in lost if kind_of(name) is Kind.OBJECT)
        if not matches:
            wildcards = (name for name in traced if name not in old.places)
            known = {name: traced[name] for name in (*objects, *wildcards) if name in traced}
            for name, known_line in known.items():
                self._found[name] = known_line._replace(
                    by=known_line.by if known_line.by in known else name
                )
        elif objects:
            matcher = ObjectMatcher(self._old, self._new, references, self._advisor.find, traced)
            self._found = matcher.match(objects)
        self._advisor.overrule(dict(self._entries()))
        self._by_text = self._find_unnamed(lost)
        for name in filter(is_reference, lost):
            line = self._found.get(name)
            if line is None or (line.by == name and not old.is_entry(name)):
                self._found[name] = _surer(self._with_place(name), traced.get(name))
        self._advisor.overrule(dict(self._label_anchors(places)))
        self._found |= {name: self._found[end] for name, end in ends.items() if end in self._found}
        members = defaultdict(list)
        for name in names:
            if name in self._found and (by := self._found[name].by) != name:
                members[by].append(name)
        return [
            self._line(name, members[name])
            for name in sorted({*lost, *self._found})
            if name not in self._found or self._found[name].by == name
            if name in members or name in old.places
        ]

    def successors(self) -> dict[str, Successor]:
        return self._found

    def _find_unnamed(self, lost: Sequence[str]) -> dict[Place, Loss]:
        """Where the sections went that have a lost label, and only an id from a counter."""
        old, new = self._old.listing, self._new.listing
        places = filter(None, (_section(old.place(name), self._old) for name in lost))
        wanted = [at for at in places if is_automatic(at.anchor, old.site.pages.get(at.page))]
        kept = (name for name in old.places if wanted and name in new.places)
        pairs = [
            (_section(old.place(name), self._old), _section(new.place(name), self._new))
            for name in kept
        ]
        known = {a: b for a, b in pairs if a and b and a.anchor}
        return self._advisor.find_parts(wanted, known)

    def _label_anchors(self, lost: set[Place]) -> Iterator[tuple[Place, Loss]]:
        """The lost anchors that have no better place than where their labels go."""
        old, new = self._old.listing, self._new.listing
        for name, line in self._found.items():
            if kind_of(name) is Kind.LABEL and line.new in new.places:
                place, end = old.place(name), new.place(line.new)
                if place.anchor and place in lost and not self._is_automatic(end):
                    loss = self._advisor.find(place)
                    is_on_top = loss.new and not loss.new.anchor
                    if not loss.confident or (is_on_top and line.basis is Basis.SURE):
                        yield place, Loss(place, end, line.basis)

    def _entries(self) -> Iterator[tuple[Place, Loss]]:
        """The lost anchors and pages that go where their objects go."""
        old, new = self._old.listing, self._new.listing
        for place in self._outcomes.lost:
            if (name := old.entries.get(place)) is None:
                continue
            loss, line = self._advisor.find(place), self._found.get(name)
            target = line.new if line else name
            if not place.anchor and loss.confident and (not line or self._old.is_module(name)):
                continue
            if target not in new.places:
                if line:
                    yield place, self._advisor.nearest(place)
                continue
            end = self._serving.resolve(new.place(target)).place
            if loss.confident and loss.new and place.anchor and new.entries.get(loss.new) == target:
                end = loss.new  # It tells overloads apart.
            if not place.anchor and new.entries.get(Place(end.page)) == new.entries.get(end):
                end = Place(end.page)
            if end.page in new.site.pages or is_external(end.page):
                yield place, Loss(place, end, line.basis if line else Basis.SURE)

    def _with_place(self, name: str) -> Successor:
        """A label, an alias or a parameter goes where its place went."""
        old, new = self._old.listing, self._new.listing
        place, gone = old.place(name), Successor(GONE, Basis.NEAREST, name)
        if (entry := old.entries.get(place)) and kind_of(name) is Kind.OBJECT:
            line = self._found.get(entry, Successor(entry, Basis.SURE, name))
            if line.new == GONE:  # That line takes the anchor, and so covers this name.
                return line
            if line.new in new.places:
                # Only an old name that leads to a place is listed under every type.
                is_kin = new.kind(line.new) in ("", old.kind(entry))
                return Successor(line.new if is_kin else new.places[line.new], line.basis, name)
        page = self._advisor.find(Place(place.page))
        if page.new and page.basis is not Basis.NEAREST:
            for namesake in filter(new.places.__contains__, _on_page(name, place, page.new)):
                return Successor(namesake, page.basis, name)
        found = self._advisor.find(place)
        if found.new is None or found.new.page == GONE:
            return gone
        is_declared = found.confident and found.new.anchor != place.anchor
        if is_automatic(place.anchor, old.site.pages.get(place.page)) and not is_declared:
            return self._with_text(name, place, found.new) or gone
        if found.basis is Basis.NEAREST:
            return self._nearest_label(name, found.new.page) or gone
        return self._at(name, found.new, found.basis) or gone

    def _with_text(self, name: str, place: Place, by_id: Place) -> Successor | None:
        """For a label on an id from a counter, which may have passed to another section."""
        section = _section(place, self._old)
        if section is None:
            nearest = self._nearest_label(name, by_id.page)
            return nearest or (self._at(name, by_id, Basis.GUESS) if by_id.anchor else None)
        found = self._by_text.get(section) if section == place else self._advisor.find(section)
        if found and found.new and found.basis is not Basis.NEAREST:
            return self._at(name, found.new, found.basis)
        return self._nearest_label(name, by_id.page)

    def _at(self, name: str, end: Place, basis: Basis) -> Successor | None:
        """A label there is the best target, since it follows its section from then on."""
        labels = self._labels_at(end) if kind_of(name) is Kind.LABEL else []
        fresh = [label for label in labels if label not in self._old.listing.places]
        if self._is_automatic(end) and not fresh:
            if not labels:  # The line would follow the counter.
                basis = Basis.GUESS
            elif basis is Basis.GUESS:  # It is another label's section.
                return None
        if label := nearest(name, fresh or labels):
            return Successor(label, basis, name)
        if not end.anchor and (top := self._new.parts.get(end)) and top.ids:
            end = end._replace(anchor=top.ids[0])
        return Successor(page_name(str(end)), basis, name)

    def _is_automatic(self, place: Place) -> bool:
        return is_automatic(place.anchor, self._new.listing.site.pages.get(place.page))

    @cached_property
    def _labels(self) -> dict[Place, list[str]]:
        """The live ones, by their place, and under a page's place the new ones on it."""
        labels = defaultdict(list)
        for label, at in sorted(self._new.listing.site.labels.items()):
            place, name = Place.of(at), label_name(label)
            if place.anchor:
                labels[place].append(name)
                if name not in self._old.listing.places:
                    labels[Place(place.page)].append(name)
        return labels

    def _labels_at(self, place: Place) -> list[str]:
        """Those on the same heading too. Only its HTML shows which one an automatic id is on."""
        part, places = self._new.parts.get(place), [place] if place.anchor else []
        if part:
            ids = [a for a in part.ids if not self._is_automatic(Place(place.page, a))]
            ids += part.automatic_ids
            if place.anchor in (part.anchor, *ids):
                places += (Place(place.page, anchor) for anchor in ids if anchor != place.anchor)
        return [label for at in places for label in self._labels.get(at, ())]

    def _nearest_label(self, name: str, page: str) -> Successor | None:
        fresh = self._labels.get(Place(page), []) if kind_of(name) is Kind.LABEL else []
        # Without a page's name in front, which would make them all alike.
        endings = {label.rpartition(":")[2]: label for label in fresh[:_COMPARED]}
        # An inventory has no sections to say that the only new label is another's.
        is_only = len(fresh) == 1 and self._old.listing.site.source == "inventory"
        cutoff = 0 if is_only else 0.6
        own = name.rpartition(":")[2]
        longer = [ending for ending in endings if f" {own} " in f" {ending} "]
        found = longer[0] if longer else nearest(own, endings, cutoff)
        return None if found is None else Successor(endings[found], Basis.GUESS, name)

    def _line(self, name: str, members: list[str]) -> LostName:
        line = self._found.get(name)
        kind: Literal["label", "object"] = "label" if kind_of(name) is Kind.LABEL else "object"
        for new, basis in [line[:2], (GONE, Basis.NEAREST)] if line else []:
            with suppress(InputError):
                if parse_move(name, new)[:2] == (name, new):
                    return LostName(kind, name, new, basis, (name, new), members)
        # No move can name it, as with another extension's domain, but one can drop its anchor.
        place = self._old.listing.place(name)
        # A `-` for what still resolves would be shadowed, or conflict with the move that it has.
        anchor = None if self._serving.end_of(place) else spelled(place)
        return LostName(
            kind, name, None, Basis.NEAREST, (anchor, GONE) if anchor else None, members
        )

    def with_lines(self, losses: Sequence[Loss], names: Sequence[LostName]) -> list[Loss]:
        """Gives each loss the line of its object where that is enough, and lists those once."""
        lines = {name.old: name.line for name in names if name.line}
        entries, led_to = self._old.listing.entries, self._outcomes.led_to
        objects = {loss.old: entries.get(led_to.get(loss.old, loss.old), "") for loss in losses}
        objects |= self._former_places(losses)
        objects |= {loss.old: "" for loss in losses if _leaves_its_folder(loss)}
        objects |= {Place(way_out(old)): old for old, new in lines.values() if is_external(new)}
        if not any(objects.values()):
            return list(losses)
        pages = [loss for loss in losses if not loss.old.anchor and not objects[loss.old]]
        moves = dict(line for name, line in lines.items() if name == line[0])
        moves |= {page_name(p.old.page): page_name(str(p.new)) for p in pages if p.confident}
        catalog = self._serving.catalog
        catalog = replace(catalog, moves=catalog.moves.over(MoveSet.of(moves, Origin.LIST)))
        trial = catalog.resolver(self._serving.site.live())
        mended, left = {}, defaultdict(list)
        for loss in losses:
            place, found = loss.old, self._found.get(name := objects[loss.old])
            line = lines.get(found.by if found else name)
            if line and (line[1] == GONE or trial.resolve(*place).place == loss.new):
                if found or line[0] == spelled(place):
                    mended[place] = line
            elif loss.confident and name.startswith(PYTHON) and entries.get(place) and place.anchor:
                left[place.page].append(loss)
        taken = {loss.old.page for loss in pages if loss.anchors}
        for page, anchors in left.items():
            if line := self._wildcard(page, [objects[loss.old] for loss in anchors], page in taken):
                mended |= {loss.old: line for loss in anchors}
        first: dict[str, int] = {}
        listed: list[Loss] = []
        for loss in losses:
            found, line = self._found.get(objects[loss.old]), mended.get(loss.old)
            at = first.setdefault(f"{found.by} {line}", len(listed)) if found and line else None
            if at is None or at == len(listed):
                listed.append(replace(loss, line=line))
            else:
                listed[at] = replace(listed[at], anchors=listed[at].anchors + 1)
        return listed

    def _former_places(self, losses: Sequence[Loss]) -> dict[Place, str]:
        """The forwarded anchors and redirect pages that were those of a lost old name."""
        old, names = self._old.listing, {}
        for name in filter(old.places.__contains__, self._found):
            place = old.place(name)
            if (entry := old.entries.get(place, name)) != name:
                for former in (anchor_of(name, entry, place.anchor), bare(name)):
                    names[former, entry] = name
        found = {}
        for place in (loss.old for loss in losses if loss.old in self._outcomes.led_to):
            entry = old.entries.get(self._outcomes.led_to[place], "")
            if (key := (place.anchor or basename(place.page), entry)) in names:
                found[place] = names[key]
        return found

    def _wildcard(self, page: str, names: list[str], is_taken: bool) -> tuple[str, str] | None:
        """`api#* py:*`, or in a large site the same for a part of it."""
        if len(names) < _SEVERAL or not (old := spelled(Place(page))):
            return None
        if self._serving.catalog.moves.pages.anchor_step(page, bare(names[0])):
            return None  # Only an exact line is sure to beat that one.
        shared = os.path.commonprefix(list(map(bare, names)))  # noqa: RUF071 - not paths
        stems = [] if is_taken else [""]
        stems += filter(None, [shared[: shared.rfind(".") + 1], shared])
        for stem in stems:
            first, end = (bisect_left(self._sorted, PYTHON + stem + c) for c in ("", "\U0010ffff"))
            if end - first <= _TIMES * len(names) + _SPARE:
                return f"{old}#{stem}*", f"{PYTHON}{stem}*"
        return None

    @cached_property
    def _sorted(self) -> list[str]:
        return sorted(self._new.listing.places)


def _surer(own: Successor, traced: Successor | None) -> Successor:
    """A trace is made of small steps, so it beats an equal from one long step."""
    return traced if traced and traced.basis >= max(own.basis, Basis.GUESS) else own


def _leaves_its_folder(loss: Loss) -> bool:
    """An object's move redirects a page only to one beside it, so this page needs its own."""
    if loss.old.anchor or not loss.confident or loss.new is None:
        return False
    return bool(loss.new.anchor) or dirname(loss.old.page) != dirname(loss.new.page)


def _parts(outlines: Mapping[str, Outline]) -> dict[Place, Part]:
    return {
        Place(page, anchor): part
        for page, outline in outlines.items()
        for part in outline.parts
        for anchor in (part.anchor, *part.ids, *part.inner_ids, *part.automatic_ids)
    }


def _section(place: Place, site: ApiEntries) -> Place | None:
    """The part whose heading has this automatic id, if the HTML was read."""
    part = site.parts.get(place)
    return Place(place.page, part.anchor) if part and place.anchor in part.automatic_ids else None


def _on_page(label: str, old: Place, new: Place) -> Iterator[str]:
    """autosectionlabel and nbsphinx start a label with its page's name."""
    for form in ("{}:", "/{}."):
        start = label_name(form.format(old.page))
        if label.startswith(start):
            yield label_name(form.format(new.page)) + label.removeprefix(start)
