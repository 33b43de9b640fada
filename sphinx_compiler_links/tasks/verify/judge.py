"""Compares where a visitor ends with where the moves say, and puts the difference into words."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple
from urllib.parse import unquote, urljoin

from sphinx_compiler_links.findings import Finding
from sphinx_compiler_links.moves.layout import Layout
from sphinx_compiler_links.moves.names import HREF, Place, is_external, twin
from sphinx_compiler_links.tasks.verify.address import absolute, same_page
from sphinx_compiler_links.tasks.verify.visitor import Stop, Trouble, Visit, Visitor


class Fault(NamedTuple):
    """`text` follows the URL that was visited."""

    code: str
    text: str


class Judge:
    """`pages` are those known to be live. `latest` takes an external URL through its own moves."""

    def __init__(
        self, visitor: Visitor, layout: Layout, pages: Collection[str], latest: Callable[[str], str]
    ) -> None:
        self.layout = layout
        self._visitor = visitor
        self._address = visitor.address
        self._pages = pages
        self._latest = latest

    def url_of(self, place: Place) -> str:
        address = self.layout.address(place)
        if is_external(place.page):
            return urljoin(self._address.root, address)
        return self._address.root + address

    def follow(self, url: str, new: Place | None) -> tuple[Visit, Fault | None]:
        """Visit an old URL that should end at `new`."""
        if new and is_external(new.page):
            return self._follow_outside(url, new)
        visit = self._visitor.visit(url)
        fault = self.dead_end(visit)
        if fault or new is None:
            return visit, fault
        if len(visit.stops) == 1 and _has_anchor(visit.end):
            return visit, None  # What is live beats a move.
        if not self._is_page(visit.end.url, new.page):
            if len(visit.stops) > 1 and visit.end.url == self._unknown_path().end.url:
                return visit, Fault(
                    "soft_404", f"leads to {visit.end.url}, as any unknown path does"
                )
            return visit, _wrong_target(visit, self.url_of(new))
        return visit, _lost_anchor(visit.end, visit.end, new.anchor) or _extra_hops(visit)

    def finds(self, page: str) -> bool:
        """Whether the host knows this page's URL, wherever it may lead."""
        visit = self._visitor.visit(self.url_of(Place(page)))
        return len(visit.stops) > 1 or self.dead_end(visit) is None

    def dead_end(self, visit: Visit) -> Fault | None:
        """Why the visit reaches no real page."""
        end, answer = visit.end, visit.end.answer
        if visit.trouble:
            is_loop = visit.trouble is not Trouble.NO_ADDRESS
            code = "redirect_loop" if is_loop else "broken_redirect"
            return Fault(code, f"{visit.trouble.value}: {visit}")
        if answer is None:
            return None
        via = f"leads to {end.url}, which " if len(visit.stops) > 1 else ""
        if answer.failure:
            return Fault(answer.failure.code, via + answer.failure.cause)
        if not 200 <= answer.status < 300:
            return Fault("broken_redirect", f"{via}answers {answer.status}")
        if self._is_soft_404(end):
            return Fault(
                "soft_404", f"{via}answers 200, but with the page that any unknown path gets"
            )
        return None

    def canonical_findings(self, visit: Visit) -> Iterator[Finding]:
        """For the redirect pages on the way, and the page at the end."""
        for stop in visit.stops:
            link = stop.answer and stop.answer.canonical
            if not link or self._address.path_of(stop.url) is None:
                continue
            url = absolute(stop.url, link)
            if fault := self._canonical_fault(url, stop):
                message = f"the canonical URL of {stop.url}, {url or link}, {fault.text}"
                yield Finding(fault.code, message, link=url or link)

    def _canonical_fault(self, url: str | None, page: Stop) -> Fault | None:
        if url is None:
            return Fault("bad_canonical", "is no web address")
        if page.answer and page.answer.jump and not page.answer.jump.is_live:
            target = absolute(page.url, page.answer.jump.target or "") or ""
            if same_page(url, target):
                return None  # The redirect is judged already.
        visit = self._visitor.visit(url.partition("#")[0])
        if fault := self.dead_end(visit):
            is_unknown = visit.end.answer and visit.end.answer.failure
            return fault if is_unknown else Fault("bad_canonical", fault.text)
        return Fault("bad_canonical", f"redirects to {visit.end}") if visit.hops else None

    def _follow_outside(self, url: str, new: Place) -> tuple[Visit, Fault | None]:
        """The site's part ends at the target. What another site does from there is no extra hop."""
        wanted, _, anchor = self._latest(self.url_of(new)).partition("#")

        def is_target(found: str) -> bool:
            return _plain(self._latest(found)) == _plain(wanted) or (
                new.page.startswith(HREF) and same_page(found, wanted)
            )

        visit = self._visitor.visit(url, is_target)
        fault = self.dead_end(visit)
        arrival = next((n for n, stop in enumerate(visit.stops) if n and is_target(stop.url)), 0)
        if fault or not arrival:
            return visit, fault or _wrong_target(visit, self.url_of(new))
        own_part = Visit(visit.stops[: arrival + 1])
        return visit, _lost_anchor(own_part.end, visit.end, unquote(anchor)) or _extra_hops(
            own_part
        )

    def _is_page(self, url: str, page: str) -> bool:
        path = self._address.path_of(url)
        found = () if path is None else self.layout.pages_at(path)
        # Some hosts serve `a.html` as `a/`.
        as_folder = url.endswith("/") and twin(page) in found and twin(page) not in self._pages
        return page in found or as_folder

    def _is_soft_404(self, end: Stop) -> bool:
        """The home page is what such hosts answer with, so it cannot be told from itself."""
        if self._address.path_of(end.url) is None or self._is_page(end.url, "index"):
            return False
        unknown = self._unknown_path()
        found, fallback = end.answer, unknown.end.answer
        if (
            not found
            or not fallback
            or not found.text_digest
            or same_page(end.url, unknown.end.url)
        ):
            return False
        return found.text_digest == fallback.text_digest

    def _unknown_path(self) -> Visit:
        return self._visitor.visit(self.url_of(Place(self._visitor.made_up_name)))


def _plain(url: str) -> str:
    return unquote(url.partition("#")[0]).removesuffix("/")


def _has_anchor(stop: Stop) -> bool:
    return bool(stop.answer and unquote(stop.fragment) in (stop.answer.anchors or ()))


def _wrong_target(visit: Visit, wanted: str) -> Fault:
    if len(visit.stops) == 1:
        return Fault("wrong_target", f"answers with a page of its own, and should lead to {wanted}")
    return Fault("wrong_target", f"leads to {visit.end}, and should lead to {wanted}")


def _lost_anchor(arrival: Stop, end: Stop, anchor: str) -> Fault | None:
    if not anchor:
        return None
    if unquote(arrival.fragment) != anchor:
        return Fault("broken_anchor", f"ends at {arrival}, and should end at #{anchor} there")
    if end.answer and end.answer.anchors is not None and not _has_anchor(end):
        return Fault("broken_anchor", f"leads to {end.url}, which has no anchor #{anchor}")
    return None


def _extra_hops(visit: Visit) -> Fault | None:
    return Fault("extra_hops", f"takes {visit.hops} hops: {visit}") if visit.hops > 1 else None
