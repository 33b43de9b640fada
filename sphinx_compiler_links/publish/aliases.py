"""Old names in `objects.inv`, so that other projects' references keep resolving."""

from __future__ import annotations

import zlib
from collections.abc import Iterator, Mapping

from sphinx_compiler_links.moves.copies import file_at
from sphinx_compiler_links.moves.derived import is_way_out, way_out
from sphinx_compiler_links.moves.names import (
    PYTHON,
    Kind,
    Place,
    bare,
    is_external,
    kind_of,
    page_name,
    prefix_of,
)
from sphinx_compiler_links.moves.redirects import Route
from sphinx_compiler_links.moves.references import ReferenceResolver
from sphinx_compiler_links.moves.resolver import Resolver
from sphinx_compiler_links.site.inventory import DOC, LABEL, VIA_REDIRECT, entries, unpack
from sphinx_compiler_links.site.model import Site

# intersphinx looks a name up by type, and nothing says which one an object had that became a page.
_ANY_PYTHON_TYPE = [
    f"py:{kind}" for kind in ("class", "function", "method", "attribute", "data", "module", "type")
]


def with_aliases(
    content: bytes,
    file: str,
    site: Site,
    routes: Mapping[str, Route],
    references: ReferenceResolver,
    resolver: Resolver,
) -> bytes:
    """The inventory with each old name once. Raises `InputError`."""
    header, body = unpack(content, file)
    present = body.split(b"\n")
    standard = entries(b"\n".join(line for line in present if b" std:" in line))
    titles = {(entry.kind, entry.name): entry.title for entry in standard}
    # Sphinx 7.2 leaves the inventory as it is when nothing has changed.
    known = set(present)
    docs = {name for kind, name in titles if kind == DOC}
    lines = [*_doc_lines([name for name in sorted(routes) if name not in docs], routes, site)]
    for old, new in sorted(references.old_names.items()):
        if (end := _end_of(old, references.places.get(new, new), site, resolver)) is None:
            continue
        url, title = _address(end, site), "-"
        if kind_of(old) is Kind.LABEL:
            own = titles.get((LABEL, bare(new))) if kind_of(new) is Kind.LABEL else None
            title = own or _title(end, site)
        typed = (f"{bare(old)} {kind} -1 {url} {title}" for kind in _types(old, new, site))
        lines += (line for line in typed if line.encode(errors="replace") not in known)
    added = "\n".join([*lines, ""]).encode(errors="replace")
    return header + zlib.compress(body + added, 1) if lines else content


def _doc_lines(names: list[str], routes: Mapping[str, Route], site: Site) -> Iterator[str]:
    endings: dict[Place | None, str] = {}
    for name in names:
        target = routes[name].target
        if ending := endings.get(target):
            yield name + ending
        elif target and not is_external(target.page):
            endings[target] = f" {DOC} -1 {_address(target, site)} {_title(target, site)}"
            yield name + endings[target]
        elif not is_way_out(name):
            yield f"{name} {DOC} -1 {_address(Place(name), site)} -"


def _end_of(old: str, where: str, site: Site, resolver: Resolver) -> Place | None:
    """intersphinx puts every address below the site's base, so a URL takes a redirect page."""
    place = Place(way_out(old)) if is_external(where) else Place.of(where)
    if place.page in site.pages and place.anchor in (site.pages[place.page].anchors or ()):
        return place
    end = resolver.follow(page_name(str(place)))
    if not end.moved:
        return None
    is_file = file_at(end, resolver) is not None
    return end.place if end.page in site.pages or is_file else place


def _address(place: Place, site: Site) -> str:
    # A last `$` would stand for the entry's name.
    url = site.layout.address(place).replace("$", "%24")
    return url if place.page in site.pages else VIA_REDIRECT + url


def _title(place: Place, site: Site) -> str:
    page = site.pages.get(place.page)
    return (page and (page.sections.get(place.anchor) or page.title)) or "-"


def _types(old: str, new: str, site: Site) -> list[str]:
    theirs = site.object_types.get(new, "")
    if old.startswith(PYTHON):
        return [theirs] if theirs.startswith(PYTHON) else _ANY_PYTHON_TYPE
    own = LABEL if kind_of(old) is Kind.LABEL else prefix_of(old).removesuffix(":")
    is_kin = own != LABEL and theirs.partition(":")[0] == own.partition(":")[0]
    return [own, theirs] if is_kin and theirs != own else [own]
