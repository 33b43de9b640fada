"""The scripts that send a visitor on. Names never enter their code, only a table beside it."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import Any

from sphinx_compiler_links.moves.layout import Layout, quote_fragment, relative_url
from sphinx_compiler_links.moves.names import ANY, Place, is_external
from sphinx_compiler_links.moves.redirects import Route
from sphinx_compiler_links.moves.shared import digest_of
from sphinx_compiler_links.site import markup
from sphinx_compiler_links.site.redirect import DATA_ATTRIBUTE, FRAGMENT, KEYED_FRAGMENT

# Each page carries it, so it goes without its comments, and any space that parts no two words.
_GO = re.sub(
    r"//\s.*\s*|(?<!\w)\s+|\s+(?!\w)", "", Path(__file__).with_name("forward.js").read_text("ascii")
)
AT_ONCE = "go()"
# A live page knows its own ids only once it is parsed.
ON_LOST_ANCHOR = 'addEventListener("DOMContentLoaded",go);addEventListener("hashchange",go)'
# The page's own script would append the fragment blindly, so the rest becomes inert text.
BEFORE_ANOTHER = 'if(location.hash&&go())document.write("<plaintext hidden>")'
# On a shared table's page, a key ahead of the fragment says where the unlisted ones go.
_BY_KEY = (
    f"var keyed=/^{KEYED_FRAGMENT.pattern}/.exec(location.hash.slice(1));"
    "if(keyed){if(keyed[1] in table.others)table.other=table.others[keyed[1]];"
    'history.replaceState(null,"","#"+keyed[2])}go()'
)


def link_to(place: Place, page: str, layout: Layout) -> str:
    """`place` as a link on `page`."""
    return relative_url(layout.url(page), layout.address(place))


@lru_cache(maxsize=65536)
def _table_link(place: Place, folder: str, layout: Layout) -> str:
    return with_fragment_mark(relative_url(folder, layout.address(place)))


def with_fragment_mark(url: str) -> str:
    return url.replace(ANY, FRAGMENT).replace("%00", FRAGMENT)


def plain_script(url: str, layout: Layout) -> str:
    """For a link within the site that has no fragment; its encoding leaves nothing to escape."""
    index = ""
    if url.endswith("/"):
        index = f'(location.protocol=="file:"?{json.dumps(layout.file("index"))}:"")+'
    return f'<script>location.replace("{url}"+{index}location.search+location.hash)</script>'


def is_plain(route: Route) -> bool:
    if route.target is None or route.depends_on_fragment:
        return False
    return not route.target.anchor and not is_external(route.target.page)


def table_script(page: str, route: Route, layout: Layout, start: str) -> str:
    """For any route. `start` is one of the three ways to run it."""
    table = _table(page, route, layout)
    if route.shared:
        holder = _link(Place(route.shared.page), page, layout)
        table["unlisted"] = table["other"]
        table["other"] = f"{holder}#{digest_of(route.other)}/{FRAGMENT}"
    return _script(table, start)


def shared_script(page: str, route: Route, others: Iterable[Place | None], layout: Layout) -> str:
    """For the page of a shared table. `others` has the `other` of each route that leads there."""
    links = {digest_of(other): _link(other, page, layout) for other in others}
    return _script({**_table(page, route, layout), "others": dict(sorted(links.items()))}, _BY_KEY)


def _table(page: str, route: Route, layout: Layout) -> dict[str, Any]:
    return {
        "to": _link(route.target, page, layout),
        "other": _link(route.other, page, layout),
        "sections": {anchor: _link(end, page, layout) for anchor, end in route.sections.items()},
        "index": layout.file("index"),
    }


def _link(place: Place | None, page: str, layout: Layout) -> str | None:
    if place is None:
        return None
    if place.page == page and place.anchor:
        return with_fragment_mark(f"#{quote_fragment(place.anchor)}")
    url = layout.url(page)
    return _table_link(place, url[: url.rfind("/") + 1], layout)


def _script(table: dict[str, Any], start: str) -> str:
    # In single quotes, so that JSON's many double ones need no escape.
    data = markup.escape(json.dumps(table, separators=(",", ":"))).decode().replace("&quot;", '"')
    return f"<script {DATA_ATTRIBUTE}='{data}'>(function(){{{_GO}{start}}})()</script>"
