"""The labels and objects that other projects can refer to in a site, and what stands for each."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Mapping
from functools import cached_property

from sphinx_compiler_links.moves.derived import anchor_of
from sphinx_compiler_links.moves.names import (
    INDEXES,
    PYTHON,
    Kind,
    Place,
    bare,
    kind_of,
    label_name,
    object_name,
)
from sphinx_compiler_links.site.content import letters_of
from sphinx_compiler_links.site.model import Site

_DOTTED = re.compile(r"\w+(?:\.\w+)+").fullmatch
# Every inventory has these, even where the page is not written.
_BUILT_IN = frozenset(map(label_name, [*INDEXES, *INDEXES.values()]))
# Types that one role finds, so that a reference by the old name still resolves.
_KIN = {
    "py:exception": "py:class",
    "py:property": "py:attribute",
    "py:classmethod": "py:method",
    "py:staticmethod": "py:method",
}


class Listing:
    """A site's labels and objects.

    `places` has each name, old ones included. `types` are as in an inventory.
    """

    def __init__(self, site: Site, places: Mapping[str, str], types: Mapping[str, str]) -> None:
        self.site, self.places, self.types = site, places, types

    @classmethod
    def from_anchors(cls, site: Site) -> Listing:
        """The Python objects that the ids suggest, for a site with no inventory."""
        places, types = {}, {}
        for name, page in site.pages.items():
            for anchor, heading in page.sections.items():
                if not heading and _DOTTED(anchor):
                    places[entry := object_name(PYTHON, anchor)] = str(Place(name, anchor))
                    is_in_class = anchor.split(".")[-2].lstrip("_")[:1].isupper()
                    types[entry] = "py:method" if is_in_class else "py:function"
        return cls(site, places, types)

    def over(self, older: Listing) -> Listing:
        """The names of both. An object that changed its page has an entry at each place."""
        both = Listing(self.site, {**older.places, **self.places}, {**older.types, **self.types})
        both.entries = older.entries | self.entries
        return both

    def place(self, name: str) -> Place:
        return Place.of(self.places[name])

    def kind(self, name: str) -> str:
        kind = self.types.get(name, "")
        return _KIN.get(kind, kind)

    def retyped(self, other: Listing) -> list[str]:
        """The other's objects that are here under a type which their old role does not find."""
        return [
            name
            for name, kind in other.types.items()
            if self.types.get(name, kind) != kind and self.kind(name) != other.kind(name)
            if self.is_entry(name) and other.is_entry(name)
        ]

    def retyped_by(self, moves: Mapping[str, str], other: Listing) -> list[str]:
        """The same for old names, which take the type of the object that they lead to."""
        return [
            old
            for old, new in moves.items()
            if old.startswith(PYTHON) and new.startswith(PYTHON) and old in other.types
            if new in self.types and self.kind(new) != other.kind(old)
        ]

    @cached_property
    def compared(self) -> list[str]:
        """All but parameters, which go with their function, and the labels of the indexes.

        A domain's index has one of its own name.
        """
        return [
            name
            for name, place in self.places.items()
            if name not in _BUILT_IN and ("#" in place or name != label_name(place))
            if not _is_parameter(name)
        ]

    def lacks(self, other: Listing) -> list[str]:
        """The other's names that intersphinx would not find here. A term's case does not count."""
        missing = [name for name in other.compared if name not in self.places]
        terms = {name.lower() for name in self.places if _is_term(name)} if missing else set()
        return [name for name in missing if not (_is_term(name) and name.lower() in terms)]

    @cached_property
    def entries(self) -> dict[Place, str]:
        """The object that each API entry is for, and each page that is named after one.

        Aliases and a function's parameters have its place too.
        """
        entries: dict[Place, str] = {}
        for name in self.places:
            page, anchor = place = self.place(name)
            if name.startswith(PYTHON):
                if anchor_of(name, name, anchor) == anchor:
                    entries[place] = name
                    if posixpath.basename(page) == bare(name):
                        entries[Place(page)] = name
            elif _may_be_entry(name) and anchor and not self._heading(place):
                rival = entries.setdefault(place, name)
                if rival != name and _rank(name, anchor) < _rank(rival, anchor):
                    entries[place] = name
        return self._more_ids(entries) | entries

    def is_entry(self, name: str) -> bool:
        return self.entries.get(self.place(name)) == name

    def _heading(self, place: Place) -> str:
        page = self.site.pages.get(place.page)
        return page.sections.get(place.anchor, "") if page else ""

    def _more_ids(self, entries: Mapping[Place, str]) -> dict[Place, str]:
        """Beside a C++ entry's listed id stand those of its overloads and of older manglings."""
        more: dict[Place, str] = {}
        pages = {place.page for place, name in entries.items() if name.startswith("cpp:")}
        for page in sorted(pages.intersection(self.site.pages)):
            sections = self.site.pages[page].sections
            places = [Place(page, anchor) for anchor, heading in sections.items() if not heading]
            # The listed overload need not be the first.
            for in_order in (reversed(places), places):
                name = ""
                for place in in_order:
                    name = entries.get(place, name)
                    if name.startswith("cpp:") and _is_mangled(name, place.anchor):
                        more[place] = name
        return more


def _is_term(name: str) -> bool:
    return name.startswith("std:term:")


def _may_be_entry(name: str) -> bool:
    return kind_of(name) is not Kind.LABEL and not _is_parameter(name)


def _is_parameter(name: str) -> bool:
    return name.startswith(("c:functionParam:", "cpp:functionParam:", "cpp:templateParam:"))


def _is_mangled(name: str, anchor: str) -> bool:
    """Whether it is spelled as `_CPPv4N2ns3runEi` or `ns::run__i` is for `ns::run`."""
    parts = bare(name).split("::")
    if anchor.startswith("_CPP"):
        return all(f"{len(part)}{part}" in anchor for part in parts if part.isidentifier())
    return anchor.partition("__")[0] == bare(name)


def _last_word(name: str) -> str:
    return letters_of(re.split("[.:]", name)[-1])


def _rank(name: str, anchor: str) -> tuple[bool, int, str]:
    return _last_word(name) not in letters_of(anchor), len(bare(name)), name
