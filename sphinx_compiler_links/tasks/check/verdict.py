"""Judges the visit to a link or a canonical URL, in words that suit every link to one target."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import NamedTuple
from urllib.parse import unquote

from sphinx_compiler_links.moves.names import shown
from sphinx_compiler_links.site.folder import FolderStore
from sphinx_compiler_links.site.page import Page
from sphinx_compiler_links.site.url import Url
from sphinx_compiler_links.site.visit import Trouble, Visit, visit

BROKEN_LINK = "broken_link"
BROKEN_ANCHOR = "broken_anchor"
BROKEN_REDIRECT = "broken_redirect"
BAD_CANONICAL = "bad_canonical"
REDIRECTED = "redirected"

_ABOVE = "is outside the folder; check the folder above, or say where this one is with --base-url"


class Destination(NamedTuple):
    """What to link to instead: a decoded path in the folder, or else an external URL."""

    path: str
    fragment: str = ""
    title: str = ""
    is_external: bool = False

    def __str__(self) -> str:
        if self.is_external:
            return self.path
        return (self.path or "./") + (f"#{unquote(self.fragment)}" if self.fragment else "")


class Verdict(NamedTuple):
    """Findings with the same verdict make one group."""

    code: str
    target: str
    message: str
    instead: Destination | None = None


class LinkJudge:
    """Gives the verdict on a visit.

    `aliases` maps each folder of redirect pages to the version that it stands for.
    """

    def __init__(self, store: FolderStore, aliases: Mapping[str, str]) -> None:
        self._store, self._urls = store, store.urls
        self._aliases = aliases
        self._aliases_to_note = dict(aliases)

    def link(self, visited: Visit) -> Verdict | None:
        """None if a link to the visit's start is as good as can be, or is not ours to check."""
        start = self.destination(visited.stops[0].url)
        path = str(start if start.is_external else start._replace(fragment=""))
        if failure := self._failure(visited):
            if visited.is_redirected or visited.trouble:
                return Verdict(BROKEN_REDIRECT, str(start), f"{start} {failure}")
            return Verdict(BROKEN_LINK, path, f"{path} {failure}")
        end, dropped = self.end_of(visited), visited.dropped_fragment
        # The link is still meant to reach its anchor, even if a redirect has dropped it.
        for fragment in (dropped, end.fragment):
            if (page := visited.end.page) and not page.has(fragment):
                onward = f"{start} redirects to {end._replace(fragment='')}, which"
                subject = onward if visited.is_redirected else path
                message = f"{subject} has no anchor {shown(unquote(fragment))}"
                return Verdict(BROKEN_ANCHOR, str(start), message)
        if not self.hops(visited) and not dropped:
            return None
        end = end._replace(fragment=dropped) if dropped and visited.end.page else end
        loss = ", but the browser loses the fragment on the way" if dropped else ""
        return Verdict(REDIRECTED, str(start), f"{start} redirects to {end}{loss}", end)

    def canonicals(self, file: str, page: Page) -> Iterator[tuple[int, str, Verdict]]:
        """A canonical link must name a real page that is its own canonical.

        Each verdict comes with the line and the link that it is about.
        """
        line, link = page.canonicals[0]
        for other_line, other in page.canonicals[1:]:
            if other != link:
                message = f"{file} has more than one canonical link, and they differ"
                yield other_line, other, Verdict(BAD_CANONICAL, file, message)
        url = self._canonical_of(file, page)
        if url is None or (named := self.destination(url)).is_external:
            return
        cause, instead = self._canonical_fault(visit(self._store, url), page)
        folder = named.path.partition("/")[0]
        if cause:
            message = f"the canonical {named} {cause}"
            yield line, link, Verdict(BAD_CANONICAL, str(named), message, instead)
        elif version := self._aliases_to_note.pop(folder, None):
            message = (
                f"canonical links name {folder}/, an alias folder that redirects to {version}/; "
                "this is the first of them"
            )
            yield line, link, Verdict(REDIRECTED, f"{folder}/", message)

    def destination(self, url: Url) -> Destination:
        if (path := self._urls.path_of(url)) is not None:
            return Destination(unquote(path, errors="surrogateescape"), url.fragment)
        rest = str(url).removeprefix(url.without_query)
        return Destination(self._urls.link_from_root(url) + rest, is_external=True)

    def end_of(self, visited: Visit) -> Destination:
        page = visited.end.page
        return self.destination(visited.end.url)._replace(title=page.title if page else "")

    def hops(self, visited: Visit) -> int:
        """Leaves out those that only lead out of an alias folder."""
        ends = [self.destination(stop.url) for stop in visited.stops]
        folders = [None if end.is_external else end.path.partition("/")[0] for end in ends]
        return sum(a not in self._aliases or b in {a, None} for a, b in pairwise(folders))

    def _failure(self, visited: Visit) -> str | None:
        """Why a visit reaches no file, to follow the name of its start."""
        if visited.trouble is Trouble.LOOP:
            names = (str(self.destination(stop.url)) for stop in visited.stops)
            return f"{visited.trouble.value}: {' -> '.join(names)}"
        if visited.trouble:
            return str(visited.trouble.value)
        is_above = self._urls.link_from_root(visited.end.url).startswith("../")
        if not is_above and not visited.end.is_dead:
            return None
        end = self.destination(visited.end.url)._replace(fragment="")
        onward = f"redirects to {end}, which " if visited.is_redirected else ""
        return onward + (_ABOVE if is_above else "does not exist")

    def _canonical_of(self, file: str, page: Page) -> Url | None:
        url = Url.parse(page.canonicals[0][1], page.base_at(self._urls.of_file(file)))
        return url and url._replace(fragment="")

    def _canonical_fault(
        self, visited: Visit, source: Page
    ) -> tuple[str | None, Destination | None]:
        start, end = visited.stops[0], visited.end
        if failure := self._failure(visited):
            return failure, None
        if source.is_redirect:
            return None, None  # It repeats its target, which is checked as a redirect.
        if self.hops(visited):
            instead = self.end_of(visited)._replace(fragment="")
            return f"is a redirect to {instead}", instead
        if end.page and end.page.is_redirect:
            return "is a redirect page", None
        if self._urls.base_of(start.url) != self._urls.root:
            return "has a legacy base URL", self.destination(start.url)
        if onward := self._next_on_chain(visited):
            return f"starts a chain: its own canonical is {onward}", onward
        return None, None

    def _next_on_chain(self, visited: Visit) -> Destination | None:
        page, file = visited.end.page, visited.end.response and visited.end.response.file
        url = self._canonical_of(file, page) if file and page and page.canonicals else None
        if url is None:
            return None
        if (response := self._store.get(url)) is None:
            # With no base URL, an absolute one may well be the page's own.
            return self.destination(url) if self._urls.is_known else None
        is_own = any(response == stop.response for stop in (visited.stops[0], visited.end))
        return None if is_own else self.destination(url)
