"""What is wrong with the moves, once the build is done."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from sphinx.application import Sphinx

from sphinx_compiler_links.extension.baseline import find_lost
from sphinx_compiler_links.extension.canonical import Canonicals
from sphinx_compiler_links.extension.compat import private_api
from sphinx_compiler_links.extension.declare import Declarations
from sphinx_compiler_links.extension.link import Links
from sphinx_compiler_links.extension.objects import find_mistyped
from sphinx_compiler_links.extension.publish import Output
from sphinx_compiler_links.findings import Finding
from sphinx_compiler_links.moves.audit import (
    find_dead_ends,
    find_files,
    find_loops,
    find_missing_places,
    find_missing_references,
    find_shadowed,
)
from sphinx_compiler_links.moves.names import is_external
from sphinx_compiler_links.moves.references import ReferenceResolver


def audit(
    app: Sphinx,
    declarations: Declarations,
    links: Links,
    canonicals: Canonicals,
    output: Output | None,
) -> Iterator[Finding]:
    """Only a web site shows which pages and anchors exist, so other builders check no targets."""
    catalog, moves = links.catalog, links.catalog.moves
    pages = catalog.page_moves.table
    yield from find_loops(pages, output.resolver if output else links.resolver)
    yield from find_loops(moves.urls, catalog.url_resolver())
    if links.defined:
        there = canonicals.reference_moved_there
        yield from find_loops(moves.references, links.references)
        yield from find_mistyped(app.env, moves.references)
        missing = list(find_missing_references(moves, links.references, there))
        if missing and None in private_api.intersphinx_entries(app.env).values():
            note = " (or it is in an inventory that intersphinx could not load)"
            missing = [replace(found, message=found.message + note) for found in missing]
        yield from missing
        own = {name: at for name, at in catalog.references.places.items() if not is_external(at)}
        yield from find_shadowed(
            moves.references, ReferenceResolver([moves.references], own), there
        )
    # With a list unread, any chain may lack its end.
    if output is None or declarations.unreadable:
        return
    resolver, excused = output.resolver, canonicals.happened_there
    files = list(find_files(output.declared, resolver, output.site.layout.file_suffix))
    yield from files
    # A file's move has had its warning, whatever its target.
    warned = {(found.file, found.line, found.link) for found in files}
    old_names = [*output.plan.redirects, *output.site.copies]
    all_ends = find_dead_ends(output.declared, resolver, old_names, excused)
    dead_ends = [found for found in all_ends if (found.file, found.line, found.link) not in warned]
    dead_ends += find_missing_places(moves.references, links.references, resolver)
    if output.own_redirects and (live := resolver.live):
        # A redirect page of the project's is in a move's way as any page is.
        served = {**live.pages, **dict.fromkeys(output.own_redirects)}
        resolver = catalog.resolver(replace(live, pages=served))
    # A move that only stands in from the last build has no line to mend.
    yield from (f for f in (*dead_ends, *find_shadowed(pages, resolver, excused)) if f.file)
    if declarations.settings.baseline:
        yield from find_lost(app, declarations, output)
