"""The HTML of a redirect page."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from html import escape
from pathlib import PurePosixPath
from urllib.parse import unquote

from sphinx_compiler_links.moves.layout import Layout, relative_url
from sphinx_compiler_links.moves.names import Kind, Place, bare, is_external
from sphinx_compiler_links.moves.redirects import Route
from sphinx_compiler_links.moves.shared import SharedSections
from sphinx_compiler_links.publish import script
from sphinx_compiler_links.publish.head import set_script
from sphinx_compiler_links.publish.template import Template
from sphinx_compiler_links.site.model import PageSummary
from sphinx_compiler_links.site.redirect import GENERATOR

_START = (
    f'<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n{GENERATOR.decode()}\n'
)


class RedirectPages:
    """Renders the redirect pages of one site.

    `canonical` gives a target's own canonical URL; with no base URL known, pass None. `head` is
    more HTML for the head of each page.
    """

    def __init__(
        self,
        pages: Mapping[str, PageSummary],
        layout: Layout,
        canonical: Callable[[str], str | None] | None,
        head: str = "",
    ) -> None:
        self._start = _START + head
        self._pages = pages
        self._layout = layout
        self._canonical = canonical
        self._addresses: dict[tuple[Place | None, Place | None], str] = {}
        self._by_link: dict[tuple[str, str], bytes] = {}

    def render(self, page: str, route: Route) -> bytes:
        """Pages with one target and one link to it are equal, and large lists have many such."""
        target, other, sections, shared = route
        address = None if sections or shared else self._addresses.get((target, other))
        if address is None:
            if target is None or not script.is_plain(route):
                return self._render(page, route, self._script(page, route))
            address = self._addresses[target, other] = self._layout.address(target)
        key = address, relative_url(self._layout.url(page), address)
        if (content := self._by_link.get(key)) is None:
            content = self._by_link[key] = self._render(page, route, self._script(page, route))
        return content

    def render_shared(self, routes: Iterable[Route]) -> dict[str, bytes]:
        """The pages that hold the tables which these routes share."""
        others: dict[SharedSections, set[Place | None]] = defaultdict(set)
        for route in routes:
            if route.shared:
                others[route.shared].add(route.other)
        pages = {}
        for shared, places in others.items():
            start = Route.to(shared.target) if shared.target else Route(None, None)
            route = start._replace(sections=shared.sections)
            code = script.shared_script(shared.page, route, places, self._layout)
            pages[shared.page] = self._render(shared.page, route, code)
        return pages

    def render_template(
        self,
        template: Template,
        page: str,
        route: Route,
        sources: tuple[str, str],
        has_anchor_moves: bool,
    ) -> bytes:
        """`sources` names the old and the new page as source files. Raises `InputError`."""
        assert route.target is not None
        target, layout = route.target, self._layout
        url = script.link_to(target, page, layout)
        own_script = self._script(page, route)
        external = is_external(target.page)
        text = template.render(
            {
                "rel_url": url,
                "from_file": PurePosixPath(sources[0]),
                "to_file": layout.address(target) if external else PurePosixPath(sources[1]),
                "from_url": PurePosixPath(layout.file(page)),
                "to_url": url if external else PurePosixPath(layout.file(target.page)),
                "title": self._title(target),
                "canonical_url": self._canonical_url(page, target) or "",
            },
            own_script,
        )
        content = text.encode(errors="replace")
        if own_script in text or not (
            route.depends_on_fragment or target.anchor or has_anchor_moves
        ):
            return content
        guard = script.table_script(page, route, layout, script.BEFORE_ANOTHER)
        return set_script(content, guard.encode())

    def _render(self, page: str, route: Route, code: str) -> bytes:
        if route.target is None:
            return self._list_of_sections(page, route, code).encode(errors="replace")
        return self._moved_to(page, route.target, code).encode(errors="replace")

    def _moved_to(self, page: str, target: Place, code: str) -> str:
        url = escape(script.link_to(target, page, self._layout))
        title = escape(self._title(target))
        canonical = self._canonical_url(page, target)
        link = f'<link rel="canonical" href="{escape(canonical)}">\n' if canonical else ""
        return (
            f"{self._start}<title>Moved to {title}</title>\n{link}{code}\n"
            f'<meta http-equiv="refresh" content="0; url={url}">\n</head>\n<body>\n'
            f'<p>This page has moved to <a href="{url}">{title}</a>.</p>\n</body>\n</html>\n'
        )

    def _list_of_sections(self, page: str, route: Route, code: str) -> str:
        """For a page that was split, with no move of its own to say where the rest went."""
        items = "".join(
            f'<li><a href="{escape(script.link_to(place, page, self._layout))}">'
            f"{escape(anchor)}: {escape(self._title(place))}</a></li>\n"
            for anchor, place in route.sections.items()
        )
        if route.shared:
            url = escape(script.link_to(Place(route.shared.page), page, self._layout))
            items += f'<li><a href="{url}">More sections</a></li>\n'
        return (
            f"{self._start}<title>Moved to other pages</title>\n{code}\n"
            f"</head>\n<body>\n<p>The sections of this page have moved.</p>\n<ul>\n{items}</ul>\n"
            "</body>\n</html>\n"
        )

    def _script(self, page: str, route: Route) -> str:
        if route.target and script.is_plain(route):
            url = script.link_to(route.target, page, self._layout)
            return script.plain_script(url, self._layout)
        return script.table_script(page, route, self._layout, script.AT_ONCE)

    def _title(self, target: Place) -> str:
        if known := self._pages.get(target.page):
            return known.title or target.page
        return unquote(bare(target.page)) or "./"

    def _canonical_url(self, page: str, target: Place) -> str | None:
        if target.kind is Kind.URL:
            return target.page
        if self._canonical:
            return self._canonical(target.page)
        return script.link_to(Place(target.page), page, self._layout)
