"""What moves of labels and objects mean for pages and anchors, and the other way round.

They become plain moves, so that redirect pages, links and commands need to know nothing of them.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator, Mapping
from itertools import chain
from urllib.parse import quote

from sphinx_compiler_links.moves.names import (
    GONE,
    PYTHON,
    Kind,
    Move,
    Origin,
    Place,
    bare,
    is_external,
    is_reference,
    is_safe_page,
    kind_of,
    object_name,
    page_name,
)
from sphinx_compiler_links.moves.old_names import OldAnchors, check_limit, old_pages_within_limit
from sphinx_compiler_links.moves.references import ReferenceResolver
from sphinx_compiler_links.moves.resolver import Live, Resolver
from sphinx_compiler_links.moves.table import MoveSet, Table
from sphinx_compiler_links.moves.wildcards import Patterns

_MODULE, _OPTION = "module-", "cmdoption-"
_IS_OWN_ID = re.compile(r"[A-Za-z][\w.]*", re.ASCII).fullmatch
_DOTTED = re.compile(r"[^\W\d]\w*(?:\.[^\W\d]\w*)+").fullmatch
_WAY_OUT = "_moved/"


def needs_places(moves: MoveSet) -> bool:
    """Whether it matters to these moves where labels and objects are."""
    return bool(moves.references or to_references(moves.pages) or _may_imply(moves.pages))


def to_references(table: Table) -> list[Move]:
    return [move for move in table.by_old.values() if ":" in move.new and is_reference(move.new)]


def with_places(written: Table, references: ReferenceResolver) -> tuple[Table, dict[str, Move]]:
    """The page moves in force, and those of them that were not written so. Raises `InputError`.

    A move to a name that has no place stays as it is.
    """
    symbolic = to_references(written)
    if not symbolic and not references.old_names:
        return written, {}
    derived = dict(_with_objects(references))
    kept = dict(written.by_old)
    wildcards = [move for move in symbolic if "*" in move.new]
    for key, move in _expanded(wildcards, written, references):
        derived[key] = move
        check_limit(derived)
    derived = {key: move for key, move in derived.items() if key not in kept}
    for key, move in written.by_old.items() if symbolic else ():
        if not is_reference(move.new):
            continue
        if "*" in move.new:
            del kept[key]
        elif place := references.place_of(move.new):
            derived[key] = move._replace(new=place)
    return Table(kept | derived), derived


def way_out(name: str) -> str:
    """The redirect page for a reference that left the site: an inventory cannot hold a URL."""
    return _WAY_OUT + "/".join(quote(part, safe="").replace("%", "~") for part in name.split(":"))


def is_way_out(page: str) -> bool:
    return page.startswith(_WAY_OUT)


def anchor_of(name: str, like: str, anchor: str) -> str | None:
    """The id that Sphinx gave `name`, if the same kind of reference `like` has `anchor`."""
    text = bare(name)
    if name.startswith(PYTHON):
        if anchor.startswith(_MODULE):
            return _id(_MODULE + text)
        return text if _IS_OWN_ID(text) else _id(text)
    if kind_of(name) is Kind.LABEL:
        return re.sub("[._-]+", "-", _id(text)).strip("-")
    # Other domains put a prefix in front, but C++ mangles the whole signature.
    ending = _id(f"x-{bare(like)}").removeprefix("x-")
    is_spelled = ending and anchor.endswith(ending) and not name.startswith("cpp:")
    if is_spelled:
        return _id(anchor.removesuffix(ending) + text)
    # Each spelling of an option is listed at the id of the first.
    return _id(_OPTION + text) if anchor.startswith(_OPTION) and name != like else None


def implied_moves(written: Table, places: Mapping[str, str]) -> Table:
    """The objects' moves that anchor moves such as `api#pkg.Old api#pkg.New` amount to."""
    implied: dict[str, Move] = {}
    if not _may_imply(written):
        return Table(implied)
    anchors: dict[str, set[str]] = {}
    for name, place in places.items():
        if name.startswith(PYTHON):
            page, anchor = Place.of(place)
            anchors.setdefault(page, set()).add(anchor)
    resolver = Resolver([written], Live(anchors))
    named = OldAnchors(resolver, old_pages_within_limit(resolver)).by_page if anchors else {}
    for page, anchor in sorted((name, id_) for name, ids in named.items() for id_ in ids):
        old, step = object_at(anchor), written.anchor_step(page, anchor)
        if not step or not _DOTTED(bare(old)) or old in places:
            continue
        end = resolver.resolve(page, anchor)
        new = end.page if is_reference(end.page) else object_at(end.anchor)
        is_there = end.moved and places.get(new) == page_name(str(end.place))
        if new != old and new.startswith(PYTHON) and (is_there or new == end.page):
            implied.setdefault(old, step.move._replace(old=old, new=new, origin=Origin.ALIAS))
    return Table(implied)


def _may_imply(table: Table) -> bool:
    olds = chain(table.anchors, (move.old for move in table.wildcards))
    return any("." in old.partition("#")[2] for old in olds)


def object_at(anchor: str) -> str:
    """The Python object that would have this id."""
    return object_name(PYTHON, anchor.removeprefix(_MODULE))


def _with_objects(references: ReferenceResolver) -> Iterator[tuple[str, Move]]:
    """What goes with an object: its anchor, and a page that is named after it."""
    places = references.places
    for old, new in references.old_names.items():
        place, names = places.get(new, new), []
        if is_external(place):
            names.append((way_out(old), place))
        elif new in places and kind_of(old) is Kind.OBJECT:
            page, anchor = Place.of(place)
            if (former := anchor_of(old, new, anchor)) and former != anchor:
                names.append((f"{page}#{former}", place))
            folder, slash, last = page.rpartition("/")
            if new.endswith(last) and last == bare(new) != bare(old) and "#" not in bare(old):
                names.append((folder + slash + bare(old), page_name(page)))
        for name, target in names:
            step = references.page_step(old)
            if step and "*" not in name and ("#" in name or is_safe_page(name)):
                where = step.move.file, step.move.line
                yield name, Move(page_name(name), target, Origin.ALIAS, *where)


def _expanded(
    wildcards: list[Move], written: Table, references: ReferenceResolver
) -> Iterator[tuple[str, Move]]:
    """An exact move for each live or old name that a wildcard such as `api#* py:*` leads to."""
    patterns, places = Patterns((move.new, move) for move in wildcards), references.places
    for name in chain(places, references.old_names) if patterns else ():
        for move, stem in patterns.matches(name):
            page, anchor = Place.of(move.old.replace("*", stem))
            step = written.anchor_step(page, anchor) if anchor else written.page_step(page)
            if not step or step.move is not move or not is_safe_page(page):
                continue
            end = references.old_names.get(name, name)
            place = places.get(end, end)
            for former in _spellings(name, anchor, end, place):
                if (old := str(Place(page, former))) != place:
                    yield old, Move(page_name(old), place, Origin.ALIAS, move.file, move.line)


def _spellings(name: str, anchor: str, end: str, place: str) -> set[str]:
    """Where a `*` stands for the whole of a name, it means that name's id too."""
    if anchor != bare(name):
        return {anchor}
    is_placed = place != GONE and is_reference(end)
    own_id = anchor_of(name, end, Place.of(place).anchor if is_placed else "")
    return {former for former in (anchor, own_id) if former and " " not in former}


def _id(text: str) -> str:
    if not text.isascii():
        # docutils spells out letters such as `ß`. Imported late, since few names have any.
        from docutils.nodes import make_id

        text = "".join(make_id(f"x{c}")[1:] if c > "z" and c.islower() else c for c in text)
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    return re.sub(r"(?:\.(?=-)|[^A-Za-z0-9._])+", "-", plain).lstrip("-0123456789._").rstrip("-")
