"""Compares where a visitor ends with where the moves say, and puts the difference into words."""

from __future__ import annotations

import secrets
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple
from urllib.parse import quote, unquote

from sphinx_compiler_links.findings import Finding
from sphinx_compiler_links.moves.layout import Layout, decoded, download_of, other_docname
from sphinx_compiler_links.moves.names import Kind, Place, href_name, is_external
from sphinx_compiler_links.site.url import Url, as_served
from sphinx_compiler_links.site.visit import Stop, Store, Trouble, Visit, visit


class Fault(NamedTuple):
    """`text` follows the URL that was visited."""

    code: str
    text: str


@dataclass(frozen=True)
class PromiseJudge:
    """Visits old URLs, and says where one fails its move."""

    store: Store
    layout: Layout
    # The base URL that this deployment stands in for, if it is a preview.
    published: Url | None
    # The pages that are known to be live.
    pages: Collection[str] = ()
    # Takes an external URL through its own moves.
    latest: Callable[[str], str] = field(default=str)
    made_up_name: str = field(default_factory=lambda: f"no-such-page-{secrets.token_hex(8)}")

    def url_of(self, place: Place) -> Url:
        address, root = self.layout.address(place), self.store.urls.root
        return Url.parse(address if is_external(place.page) else f"./{address}", root) or root

    def follow(self, url: Url, new: Place | None) -> tuple[Visit, Fault | None]:
        """Visit an old URL that should end at `new`."""
        if new and is_external(new.page):
            return self._follow_outside(url, new)
        visited = self._visit(url)
        fault, end = self.dead_end(visited), visited.end
        if fault or new is None:
            return visited, fault
        if not visited.is_redirected and end.has_id:
            return visited, None  # What is live beats a move.
        if self._is_page(end.url, new.page) or self._is_respelled(end, new.page):
            return visited, _lost_anchor(end, end, new.anchor) or _extra_hops(visited)
        if visited.is_redirected and end.url.address == self._unknown_path().end.url.address:
            text = f"leads to {end.url.address}, as any unknown path does"
            return visited, Fault("soft_404", text)
        return visited, _wrong_target(visited, self.url_of(new))

    def follow_file(self, url: Url, new: Place) -> tuple[Visit, Fault | None]:
        """Visit an old file, which should lead to `new` or be a copy of it."""
        visited = self._visit(url)
        if _hops(visited) or self.dead_end(visited):
            return self._follow_outside(url, new)
        target = self._visit(self.url_of(new))
        if fault := self.dead_end(target):
            text = f"should be a copy of {self.url_of(new)}, but that {fault.text}"
            return visited, fault._replace(text=text)
        ends = visited.end.response, target.end.response
        digests = {end and end.text_digest for end in ends}
        is_page = [bool(end and end.page) for end in ends]
        if is_page == [True, False] or (len(digests) > 1 and None not in digests):
            text = f"is no copy of {self.url_of(new)}, and does not lead there"
            return visited, Fault("wrong_target", text)
        return visited, None

    def file_named(self, name: str) -> Place | None:
        """The file that a target stands for, if the host has one."""
        for file in (name, download_of(name)):
            visited = self._visit(self.url_of(place := Place(href_name(quote(file)))))
            if not self.dead_end(visited) and visited.end.response and not visited.end.page:
                return place
        return None

    def finds(self, page: str) -> bool:
        """Whether the host knows this page's URL, wherever it may lead."""
        visited = self._visit(self.url_of(Place(page)))
        return visited.is_redirected or self.dead_end(visited) is None

    def serves(self, page: str) -> bool:
        """Whether a real page answers at this page's URL."""
        visited = self._visit(self.url_of(Place(page)))
        return self.dead_end(visited) is None and not _hops(visited)

    def dead_end(self, visited: Visit) -> Fault | None:
        """Why the visit reaches no real page."""
        end, response = visited.end, visited.end.response
        if visited.trouble:
            is_loop = visited.trouble is not Trouble.NO_ADDRESS
            code = "redirect_loop" if is_loop else "broken_redirect"
            return Fault(code, f"{visited.trouble.value}: {_route(visited)}")
        if response is None:
            return None
        via = f"leads to {end.url.address}, which " if visited.is_redirected else ""
        if response.failure:
            return Fault(response.failure.code, via + response.failure.cause)
        if end.is_dead:
            return Fault("broken_redirect", f"{via}answers {response.status}")
        if self._is_soft_404(end):
            text = f"{via}answers 200, but with the page that any unknown path gets"
            return Fault("soft_404", text)
        if response.is_empty:
            return Fault("broken_redirect", f"{via}answers with nothing to see")
        if response.media_type and self._should_be_html(visited):
            return Fault("broken_redirect", f"{via}answers with {response.media_type}, not a page")
        return None

    def canonical_findings(self, visited: Visit) -> Iterator[Finding]:
        """For the redirect pages on the way, and the page at the end."""
        for stop in visited.stops:
            page = stop.page
            if not page or not page.canonicals or self.store.urls.path_of(stop.url) is None:
                continue
            link = page.canonicals[0][1]
            url = Url.parse(link, page.base_at(stop.url))
            if fault := self._canonical_fault(url, stop):
                message = f"the canonical URL of {stop.url.address}, {url or link}, {fault.text}"
                yield Finding(fault.code, message, link=str(url or link))

    def _visit(self, url: Url, is_outside: Callable[[Url], bool] = lambda url: False) -> Visit:
        """`is_outside` picks URLs that are not the site's, though they lie under its base."""
        return visit(self.store, url, lambda hop: hop if is_outside(hop) else self._in_preview(hop))

    def _in_preview(self, url: Url) -> Url:
        """A URL of the published site as a URL of this deployment. Any other stays as it is."""
        path = url.below(self.published) if self.published else None
        if path is None or url.is_on_host_of(self.store.urls.root):
            return url
        return self.store.urls.at(path, url.fragment)._replace(query=url.query)

    def _canonical_fault(self, url: Url | None, stop: Stop) -> Fault | None:
        if url is None:
            return Fault("bad_canonical", "is no web address")
        redirect = stop.page and stop.page.redirect
        target = (
            redirect.url_of(redirect.target, stop.url) if redirect and redirect.target else None
        )
        if target and (url.is_same_page(target) or self._in_preview(url).is_same_page(stop.url)):
            return None  # The redirect is judged already.
        visited = self._visit(url._replace(fragment=""))
        if fault := self.dead_end(visited):
            is_unknown = visited.end.response and visited.end.response.failure
            return fault if is_unknown else Fault("bad_canonical", fault.text)
        return Fault("bad_canonical", f"redirects to {visited.end.url}") if _hops(visited) else None

    def _follow_outside(self, url: Url, new: Place) -> tuple[Visit, Fault | None]:
        """The site's part ends at the target. What another site does from there is no extra hop."""
        wanted = self._latest(self.url_of(new))

        def is_target(found: Url) -> bool:
            is_respelled = new.kind is Kind.HREF and found.is_same_page(wanted)
            return is_respelled or _plain(self._latest(found)) == _plain(wanted)

        visited = self._visit(url, is_target)
        fault = self.dead_end(visited)
        arrival = next((n for n, stop in enumerate(visited.stops) if n and is_target(stop.url)), 0)
        if fault or not arrival:
            return visited, fault or _wrong_target(visited, self.url_of(new))
        own_part = Visit(visited.stops[: arrival + 1])
        lost = _lost_anchor(own_part.end, visited.end, wanted.anchor)
        return visited, lost or _extra_hops(own_part)

    def _latest(self, url: Url) -> Url:
        return Url.parse(self.latest(str(url))) or url

    def _is_page(self, url: Url, page: str) -> bool:
        path = self.store.urls.path_of(url)
        found = () if path is None else self.layout.pages_at(path)
        # Some hosts serve `a.html` as `a/`.
        other = other_docname(page)
        return page in found or (url.path[-1] == "/" and other in found and other not in self.pages)

    def _is_respelled(self, end: Stop, page: str) -> bool:
        """Whether the host takes this URL for the page's own, as some do in another letter case."""
        wanted = self.url_of(Place(page))
        if not _folded(end.url).is_same_page(_folded(wanted)):
            return False
        own = self._visit(wanted).end
        digests = [stop.response and stop.response.text_digest for stop in (own, end)]
        return own.url.address == end.url.address or bool(digests[0] and digests[0] == digests[1])

    def _should_be_html(self, visited: Visit) -> bool:
        """Whether the last URL, or one that the host respelled to it, is a page's and no file's."""
        end = visited.end.url
        urls = (stop.url for stop in visited.stops if stop.url.is_same_page(end))
        if any(url.path.endswith(("/", ".html", ".htm")) for url in urls):
            return True
        if (path := self.store.urls.path_of(end)) is None:
            return False
        if self.pages:
            return any(page in self.pages for page in self.layout.pages_at(path))
        return "." not in path.rpartition("/")[2]

    def _is_soft_404(self, end: Stop) -> bool:
        """The home page is what such hosts answer with, so it cannot be told from itself."""
        if self.store.urls.path_of(end.url) is None or self._is_page(end.url, "index"):
            return False
        unknown = self._unknown_path().end
        digest = end.response and end.response.text_digest
        if not digest or not unknown.response or end.url.is_same_page(unknown.url):
            return False
        return digest == unknown.response.text_digest

    def _unknown_path(self) -> Visit:
        return self._visit(self.url_of(Place(self.made_up_name)))


def _plain(url: Url) -> str:
    return unquote(url.address).removesuffix("/")


def _hops(visited: Visit) -> int:
    """Leaves out a host's respelling of one page's URL, which no maintainer can avoid."""
    return sum(not _respells(stop, onward.url) for stop, onward in pairwise(visited.stops))


def _respells(stop: Stop, onward: Url) -> bool:
    """A redirect page between two letter cases is a move, and no respelling."""
    if stop.response and stop.response.location:
        is_folder = onward.address == f"{stop.url.address}/"
        return is_folder or _folded(stop.url).is_same_page(_folded(onward))
    return stop.url.is_same_page(onward)


def _folded(url: Url) -> Url:
    """Without what only some hosts tell apart: letter case, Unicode forms and doubled slashes."""
    return url._replace(path=decoded(as_served(url.path)).lower())


def _route(visited: Visit) -> str:
    urls = [str(stop.url) for stop in visited.stops]
    return " -> ".join(urls if len(urls) <= 6 else [*urls[:4], "...", urls[-1]])


def _wrong_target(visited: Visit, wanted: Url) -> Fault:
    if not visited.is_redirected:
        return Fault("wrong_target", f"answers with a page of its own, and should lead to {wanted}")
    return Fault("wrong_target", f"leads to {visited.end.url}, and should lead to {wanted}")


def _lost_anchor(arrival: Stop, end: Stop, anchor: str) -> Fault | None:
    if not anchor:
        return None
    if arrival.url.anchor != anchor:
        return Fault("broken_anchor", f"ends at {arrival.url}, and should end at #{anchor} there")
    if end.page and not (end.url.fragment and end.has_anchor):
        return Fault("broken_anchor", f"leads to {end.url.address}, which has no anchor #{anchor}")
    return None


def _is_forwarded_after_server(visited: Visit) -> bool:
    """A server sees no fragment, so the live page that it leads to must send that on."""
    return any(
        (before.response and before.response.location)
        and (stop.page and stop.page.redirect and stop.page.redirect.is_live)
        and not _respells(stop, after.url)
        for (before, stop), after in zip(pairwise(visited.stops), visited.stops[2:], strict=False)
    )


def _extra_hops(visited: Visit) -> Fault | None:
    hops = _hops(visited) - _is_forwarded_after_server(visited)
    return Fault("extra_hops", f"takes {hops} hops: {_route(visited)}") if hops > 1 else None
