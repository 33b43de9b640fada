"""What each page asks about names as it is written, so that a later build can ask again."""

from __future__ import annotations

import zlib
from collections.abc import Callable, Collection
from dataclasses import replace
from functools import cached_property, wraps
from itertools import count
from typing import Any, TypeVar, cast

from sphinx.environment import BuildEnvironment
from sphinx.util.nodes import clean_astext

from sphinx_compiler_links.extension.canonical import Canonicals
from sphinx_compiler_links.extension.compat import private_api
from sphinx_compiler_links.extension.link import Links
from sphinx_compiler_links.extension.objects import Defined, NamesByEnding, OldObjects, Role
from sphinx_compiler_links.extension.saved import SavedState, digest
from sphinx_compiler_links.moves.names import GONE, Place, is_external
from sphinx_compiler_links.moves.resolver import Live, Resolution, Resolver
from sphinx_compiler_links.site.links import Unsettled

# A lookup's name and its arguments.
_Question = tuple[str, ...]
_Lookup = TypeVar("_Lookup", bound=Callable[..., object])


def _noted(lookup: _Lookup) -> _Lookup:
    """Its arguments must be text, and equal answers must have one `repr` in every process."""

    @wraps(lookup)
    def note(self: Lookups, *arguments: str) -> object:
        question = (lookup.__name__, *arguments)
        self._of_this_page.add(question)
        if question not in self._answers:
            self._answers[question] = lookup(self, *arguments)
        return self._answers[question]

    return cast("_Lookup", note)


class Lookups:
    """A page's links must depend on the moves only through these, or a rebuild would miss it."""

    def __init__(self, env: BuildEnvironment, links: Links, canonicals: Canonicals) -> None:
        self._env = env
        self._links = links
        self._canonicals = canonicals
        self._other_projects: dict[str, Resolver] = {}
        self._answers: dict[_Question, object] = {}
        self._asked: dict[str, set[_Question]] = {}
        self._of_this_page: set[_Question] = set()
        # What still holds of the last build's state.
        self._kept_answers: dict[str, list[Any]] = {}
        self._kept_pages: dict[str, str] = {}

    def start(self, page: str) -> None:
        """The lookups that follow are for this page."""
        self._of_this_page = self._asked.setdefault(page, set())

    def ask_again(self, saved: SavedState, pages: Collection[str]) -> set[str]:
        """Returns those of the `pages` that get another answer. The rest keep their questions."""
        asked = {page: numbers for page, numbers in saved.asked.items() if page in pages}
        if not asked:
            return set()
        has_same_names = saved.names == self._digest_of_names
        self._kept_answers = {
            number: row
            for number, row in saved.answers.items()
            if (has_same_names and row[1] == "namesakes") or self._checksum(*row[1:]) == row[0]
        }
        changed = saved.answers.keys() - self._kept_answers.keys()
        outdated = {page for page in asked if changed and changed.intersection(asked[page].split())}
        self._kept_pages = {page: asked[page] for page in asked.keys() - outdated}
        return outdated

    def added_to(self, state: SavedState) -> SavedState:
        """A question that no page asks any more stays until its answer changes."""
        answers, asked = dict(self._kept_answers), dict(self._kept_pages)
        fresh = {page: own for page, own in self._asked.items() if own and page in state.pages}
        numbers = {tuple(row[1:]): number for number, row in answers.items()} if fresh else {}
        free = (number for number in map(str, count()) if number not in answers)
        for question in sorted(set().union(*fresh.values()) - numbers.keys()):
            numbers[question] = next(free)
            answers[numbers[question]] = [self._checksum(*question), *question]
        for page, own in fresh.items():
            both = {*asked.get(page, "").split(), *(numbers[question] for question in own)}
            asked[page] = " ".join(sorted(both))
        names = self._digest_of_names if asked else ""
        return replace(state, names=names, answers=answers, asked=asked)

    def _checksum(self, lookup: str, *arguments: str) -> int:
        self._of_this_page = set()
        return zlib.crc32(ascii(getattr(self, lookup)(*arguments)).encode())

    @cached_property
    def defined(self) -> Defined:
        return self._links.defined or Defined(self._env)

    @_noted
    def page(self, name: str) -> Resolution:
        return self._links.resolver.resolve(name)

    @_noted
    def myst_page(self, path: str, document: str) -> str:
        return self._links.myst.page_at(path, document)

    @_noted
    def myst_section(self, page: str, slug: str) -> Resolution:
        return self._links.myst.resolve(page, slug)

    @_noted
    def reaches(self, page: str, anchor: str) -> bool:
        return (self._links.resolver.live or Live()).reaches(Place(page, anchor))

    @_noted
    def title(self, page: str, anchor: str) -> str:
        if page not in self._env.titles:
            is_url = is_external(page)
            return self._links.project.layout.address(Place(page, anchor)) if is_url else page
        heading = (self._links.anchors[page] or {}).get(anchor)
        return heading or clean_astext(self._env.titles[page])

    @_noted
    def moved_reference(self, name: str) -> Place | None:
        """The name or the place that an old label or object has now."""
        end = self._links.references.resolve(name)
        return end.place if end.moved else None

    @_noted
    def place_of(self, name: str) -> Place | None:
        """Where an old label or object is, unless that is nowhere."""
        end = self._links.resolver.follow(self._links.references.place_of(name) or GONE)
        return end.place if end.moved else None

    @_noted
    def old_object(self, *role: str) -> str | None:
        return self._old_objects.meant_by(Role(*role)) if self._links.defined else None

    @_noted
    def namesakes(self, target: str) -> list[tuple[str, str]]:
        """All that a role may mean. Sphinx resolves a live one, but never notices that it moves."""
        return self._by_ending.matching(target)

    @_noted
    def in_other_projects(self, page: str, *projects: str) -> str | None:
        """The new name of a page in their docs, if a preset knows this one to be old."""
        resolvers = list(map(self._resolver_of, projects))
        if any(page in resolver.pages for resolver in resolvers):
            return None
        ends = (resolver.resolve(page) for resolver in resolvers)
        return next((end.page for end in ends if end.moved), None)

    @_noted
    def url(self, url: str) -> tuple[str, Unsettled | None]:
        return self._links.urls.new_url(url), self._links.urls.unsettled(url)

    def note_canonical(self, link: str, page: str) -> None:
        """The finished page is mended in place, so only a new writing brings its choice back."""
        self.start(page)
        self._chosen_canonical(link, page)

    @_noted
    def _chosen_canonical(self, link: str, page: str) -> tuple[str | None, str | None]:
        canonicals, site = self._canonicals, self._links.resolver
        url = canonicals.mended(link, page, self._links.urls, site)
        return url, url and canonicals.past_this_version(url, page, site.pages)

    @cached_property
    def _old_objects(self) -> OldObjects:
        return OldObjects(self._env, self._links.references, self.defined.objects[1])

    @cached_property
    def _by_ending(self) -> NamesByEnding:
        return NamesByEnding(self._names)

    @cached_property
    def _names(self) -> dict[str, str]:
        return self._links.references.old_names | self.defined.places()

    @cached_property
    def _digest_of_names(self) -> str:
        return digest(sorted(map(" ".join, self._names.items())))

    def _resolver_of(self, project: str) -> Resolver:
        if project not in self._other_projects:
            names = private_api.intersphinx_projects(self._env).get(project, {})
            pages = dict.fromkeys(names.get("std:doc", ()))
            bases = list(filter(None, [private_api.intersphinx_base(self._env, project)]))
            tables = [site.table for site in self._links.catalog.presets if site.owns(bases, pages)]
            self._other_projects[project] = Resolver(tables, Live(pages))
        return self._other_projects[project]
