"""Old docnames and labels in `objects.inv`, so that other projects' references keep resolving."""

from __future__ import annotations

import zlib
from collections.abc import Iterable, Iterator, Mapping

from sphinx_compiler_links.moves.names import Place, bare, is_external
from sphinx_compiler_links.moves.old_names import OldPages
from sphinx_compiler_links.moves.redirects import Route
from sphinx_compiler_links.moves.resolver import Resolver
from sphinx_compiler_links.site.inventory import VIA_REDIRECT, entries, unpack
from sphinx_compiler_links.site.model import Site


def with_aliases(
    content: bytes, file: str, site: Site, routes: Mapping[str, Route], labels: Resolver
) -> bytes:
    """The inventory with each old name once. Raises `InputError`."""
    header, body = unpack(content, file)
    listed = {(entry.kind, entry.name): entry for entry in entries(body)}
    docs = {name for kind, name in listed if kind == "doc"}
    lines = list(_doc_lines((name for name in sorted(routes) if name not in docs), site, routes))
    for old in sorted(OldPages(labels).all()):
        end = labels.resolve(old)
        new = listed.get(("label", bare(end.page)))
        name = bare(old)
        if end.moved and new and ("label", name) not in listed:
            lines.append(f"{name} std:label -1 {new.url} {new.title}\n")
    if not lines:
        return content
    return header + zlib.compress(body + "".join(lines).encode(errors="replace"), 1)


def _doc_lines(names: Iterable[str], site: Site, routes: Mapping[str, Route]) -> Iterator[str]:
    endings: dict[Place, str] = {}
    for name in names:
        target = routes[name].target
        if target is None or is_external(target.page):
            # intersphinx puts every address below the site's base, so use the redirect page.
            yield f"{name} std:doc -1 {VIA_REDIRECT}{site.layout.url(name)} -\n"
            continue
        if target not in endings:
            page = site.pages[target.page]
            title = page.sections.get(target.anchor) or page.title or "-"
            # A last `$` would stand for the entry's name.
            url = site.layout.address(target).replace("$", "%24")
            endings[target] = f" std:doc -1 {url} {title}\n"
        yield name + endings[target]
