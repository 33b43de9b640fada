"""What is wrong with the moves, and which URLs of the baseline this build loses."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import replace

from sphinx.application import Sphinx
from sphinx.util import logging

from sphinx_compiler_links.extension.canonical import Canonicals
from sphinx_compiler_links.extension.compat.private_api import local_labels
from sphinx_compiler_links.extension.declare import Declarations
from sphinx_compiler_links.extension.link import Links
from sphinx_compiler_links.extension.other_builds import load_other_build
from sphinx_compiler_links.extension.publish import Output
from sphinx_compiler_links.findings import Finding, InputError
from sphinx_compiler_links.moves.audit import find_dead_ends, find_files, find_loops, find_shadowed
from sphinx_compiler_links.site.folder import FolderStore
from sphinx_compiler_links.site.model import Site
from sphinx_compiler_links.site.open import open_site
from sphinx_compiler_links.site.url import SiteUrls, is_remote

_BASELINE = "compiler_links_baseline"
_SEE_DIFF = " (`compiler-links diff` also compares the text, and can write the moves)"

logger = logging.getLogger(__name__)


def audit(
    app: Sphinx,
    declarations: Declarations,
    links: Links,
    canonicals: Canonicals,
    output: Output | None,
) -> Iterator[Finding]:
    """Only a web site shows which pages and anchors exist, so other builders check no targets."""
    catalog, moves = links.catalog, links.catalog.moves
    yield from find_loops(moves.pages, output.resolver if output else links.resolver)
    yield from find_loops(moves.urls, catalog.url_resolver())
    if moves.labels:
        yield from find_loops(moves.labels, links.labels)
        yield from find_dead_ends(moves.labels, links.labels)
        local = catalog.label_resolver(local_labels(app.env))
        yield from find_shadowed(moves.labels, local, canonicals.label_moved_there)
    # With a list unread, any chain may lack its end.
    if output is None or declarations.unreadable:
        return
    resolver, excused = output.resolver, canonicals.happened_there
    files = list(find_files(output.declared, resolver, output.site.layout.file_suffix))
    yield from files
    # A file's move has had its warning, whatever its target.
    warned = {(found.file, found.line, found.link) for found in files}
    all_ends = find_dead_ends(output.declared, resolver, output.plan.redirects, excused)
    dead_ends = (found for found in all_ends if (found.file, found.line, found.link) not in warned)
    if output.own_redirects and (live := resolver.live):
        # A redirect page of the project's is in a move's way as any page is.
        pages = {**live.pages, **dict.fromkeys(output.own_redirects)}
        resolver = catalog.resolver(replace(live, pages=pages))
    # A move that only stands in from the last build has no line to mend.
    yield from (f for f in (*dead_ends, *find_shadowed(moves.pages, resolver, excused)) if f.file)
    if declarations.settings.baseline:
        yield from _lost(app, declarations, output)


def _lost(app: Sphinx, declarations: Declarations, output: Output) -> list[Finding]:
    # Imported late, so that other builds do not load the code that matches pages.
    from sphinx_compiler_links.tasks.diff.builds import display_name
    from sphinx_compiler_links.tasks.diff.compare import compare
    from sphinx_compiler_links.tasks.diff.losses import Serving

    location, conf = declarations.settings.baseline, declarations.conf
    urls = list(filter(None, [declarations.settings.own_base]))
    try:
        baseline = _open_baseline(app, location, urls, is_flat=not output.site.layout.folders)
    except InputError as error:
        message = f"{error.message}; lost URLs were not looked for"
        return [conf.at_setting(_BASELINE, "unavailable", message)]
    if baseline.source == "inventory":
        name = display_name(location)
        logger.info("compiler-links: %s is an objects.inv, so anchors were not compared", name)
    # By the plan, not by the files: an old page that could get no file has a warning of its own.
    redirects = {*output.plan.redirects, *output.own_redirects}
    store = FolderStore(app.outdir, SiteUrls(*urls))
    serving = Serving(replace(output.site, folder=store.root), output.resolver, redirects, store)
    comparison = compare(baseline, serving, by_text=False)
    if note := comparison.note_on_nameless():
        logger.info("compiler-links: %s", note)
    findings = comparison.findings()
    return [conf.at_setting(_BASELINE, "lost", found.message + _SEE_DIFF) for found in findings]


def _open_baseline(app: Sphinx, location: str, urls: list[str], *, is_flat: bool) -> Site:
    from sphinx_compiler_links.site.versions import folder_behind
    from sphinx_compiler_links.tasks.diff.builds import require_pages

    own = os.path.realpath(app.outdir)
    if own in {os.path.realpath(location), os.path.dirname(os.path.realpath(location))}:
        raise InputError(f"the baseline {location} is this build's own output; name a copy")
    if is_remote(location):
        return require_pages(load_other_build(app, location), location)
    location = folder_behind(location) if os.path.isdir(location) else location
    return require_pages(open_site(location, urls=urls, others_are_flat=is_flat), location)
