"""The end of a build: write every file, then warn. With `-W`, Sphinx 7.2 stops at one warning."""

from __future__ import annotations

from collections.abc import Iterator

from sphinx.util import logging

from sphinx_compiler_links.extension.build import Build
from sphinx_compiler_links.extension.outputs import Output, write_outputs
from sphinx_compiler_links.extension.report import warn
from sphinx_compiler_links.extension.server_files import write_server_files
from sphinx_compiler_links.extension.sources import local_labels
from sphinx_compiler_links.files import cause_of
from sphinx_compiler_links.findings import Finding, counted
from sphinx_compiler_links.moves.audit import find_dead_ends, find_loops, find_shadowed

logger = logging.getLogger(__name__)


def finish(build: Build) -> None:
    output = None
    try:
        if build.writes_site:
            output = write_outputs(build)
            build.findings += write_server_files(build, output)
        build.memory.save(build.anchors)
    except OSError as error:
        build.app.statuscode = 1
        message = (
            f"cannot write {error.filename or build.app.outdir}: {cause_of(error)}; "
            "the next build will finish the work"
        )
        build.findings.append(Finding("invalid", message))
    if build.declarations.unreadable:
        build.app.statuscode = 1
    findings = [*filter(None, [build.previous.finding]), *build.findings, *_audit(build, output)]
    logger.info(_summary(build, output))
    warn([*findings, *build.memory.legacy_findings()], build.lines, build.app.config)


def _audit(build: Build, output: Output | None) -> Iterator[Finding]:
    """Only a web site shows which pages and anchors exist, so other builders check no targets."""
    moves, catalog = build.catalog.moves, build.catalog
    yield from find_loops(moves.pages, output.resolver if output else build.view.resolver)
    yield from find_loops(moves.urls, catalog.url_resolver())
    if moves.labels:
        yield from find_loops(moves.labels, build.labels)
        yield from find_dead_ends(moves.labels, build.labels)
        local = catalog.label_resolver(local_labels(build.env))
        yield from find_shadowed(moves.labels, local, build.canonicals.label_moved_there)
    # With a list unread, any chain may lack its end.
    if output and not build.declarations.unreadable:
        yield from _audit_site(build, output)


def _audit_site(build: Build, output: Output) -> Iterator[Finding]:
    pages, resolver = build.catalog.moves.pages, output.resolver
    excused = build.canonicals.happened_there
    dead_ends = find_dead_ends(pages, resolver, output.plan.redirects, excused)
    # A move that only stands in from the last build has no line to mend.
    yield from (f for f in (*dead_ends, *find_shadowed(pages, resolver, excused)) if f.file)
    if build.settings.baseline:
        # Imported late, so that other builds do not load the code that matches pages.
        from sphinx_compiler_links.extension.baseline import find_lost

        yield from find_lost(build, output)


def _summary(build: Build, output: Output | None) -> str:
    parts = [
        counted(len(build.catalog.moves), "move"),
        f"{counted(build.mapped_links, 'link')} mapped",
    ]
    if output:
        changes = f"{output.published.written:,} written, {output.published.removed:,} removed"
        parts.append(f"{counted(len(output.site.redirects), 'redirect page')} ({changes})")
        if output.plan.forwards:
            parts.append(f"anchors forwarded on {counted(len(output.plan.forwards), 'page')}")
    return f"compiler-links: {', '.join(parts)}"
