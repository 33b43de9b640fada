"""Makes the links of a finished page start at the host's root, so that it works at any address."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator

from sphinx_compiler_links.site import markup
from sphinx_compiler_links.site.markup import Attribute, Edit
from sphinx_compiler_links.site.url import SiteUrls, Url, is_absolute

_LINKS = {"href", "xlink:href", "src", "poster", "data", "action", "formaction"}
# Where Sphinx's scripts look for the site's root.
_ROOTS = {"data-content_root", "data-url_root"}
# The sure links in a script or a style: into Sphinx's own folders, and pydata's list of versions.
_IN_CODE = re.compile(
    r"""(?<=switcher_json_url = ')[!-&(-~]+"""
    r"""|(?<=["'(`])(?:[\w.%~/-]{0,1000}/)?_(?:static|images)/""",
    re.ASCII,
)


def at_any_depth(content: bytes, root: str) -> bytes:
    """For a page at or near the top of the site at the encoded path `root`.

    Links that were made to start at another root move to this one.
    """
    tags = [tag for tag in markup.tags(content) if not tag.closing]
    attributes = [pair for tag in tags for pair in markup.attributes(content, tag).items()]
    if any(tag.name == "base" and "href" in markup.values(content, tag) for tag in tags):
        return content  # Its author has seen to it.
    rooted = _rooting(attributes, root)

    def in_code(code: str) -> str:
        return _IN_CODE.sub(lambda found: rooted(found[0]).replace("'", "%27"), code)

    edits = []
    for name, (value, start, end) in attributes:
        if name in _ROOTS:
            new = root
        elif name == "srcset":
            new = value
            for at, url in reversed(list(markup.srcset_urls(value))):
                new = new[:at] + rooted(url) + new[at + len(url) :]
        else:
            new = rooted(value) if name in _LINKS else in_code(value)
        if new != value and content[start - 1 : start] in (b'"', b"'", b"="):
            edits.append(Edit(start, end, markup.escape(new)))
    for tag in tags:
        if tag.name in {"script", "style"}:
            end = markup.next_token(content, tag.start)[1]
            code = in_code(content[tag.end : end].decode("latin-1"))
            edits.append(Edit(tag.end, end, code.encode("latin-1")))
    return markup.apply_edits(content, edits)


def _rooting(attributes: list[tuple[str, Attribute]], root: str) -> Callable[[str], str]:
    """The links to static files show how deep the page lies, or where it took the root to be."""
    ways_up = list(_ways_to_root(attributes))
    former = next((way for way in ways_up if way.startswith("/")), root)
    depth = next((way.count("../") for way in ways_up if not way.startswith("/")), 0)
    here = SiteUrls().root._replace(path=root + "404/" * depth)

    def rooted(link: str) -> str:
        if link.strip()[:1] in {"", "#", "?"} or is_absolute(link):
            return link
        if link.startswith("/"):
            return root + link[len(former) :] if link.startswith(former) else link
        url = Url.parse(link, here)
        return str(url).removeprefix(f"{here.scheme}://{here.host}") if url else link

    return rooted


def _ways_to_root(attributes: list[tuple[str, Attribute]]) -> Iterator[str]:
    yield from (value for name, (value, _, _) in attributes if name in _ROOTS)
    links = [value for name, (value, _, _) in attributes if name in _LINKS]
    # The first is Sphinx's own. A project may also take static files from another site of its host.
    for mark in ("_static/documentation_options.js", "_static/"):
        own = [link for link in links if mark in link and not is_absolute(link)]
        if own:
            yield own[0].partition(mark)[0]
            return
