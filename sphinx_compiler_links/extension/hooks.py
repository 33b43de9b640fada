"""What the extension does at each of Sphinx's events.

A build has three stages: `declare`, `link` and `publish`. Each returns a frozen record with its
findings, and nothing warns before the end.
"""

from __future__ import annotations

import gc
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from docutils import nodes
from sphinx.addnodes import pending_xref
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.transforms.post_transforms import SphinxPostTransform
from sphinx.util import logging

from sphinx_compiler_links.extension import (
    documents,
    incremental,
    leftovers,
    not_found,
    redirect_from,
)
from sphinx_compiler_links.extension.audit import audit
from sphinx_compiler_links.extension.canonical import Canonicals, ProjectLinks
from sphinx_compiler_links.extension.compat import git_builders, notebooks, peers, private_api
from sphinx_compiler_links.extension.declare import Declarations, declare
from sphinx_compiler_links.extension.finished import OutputReader
from sphinx_compiler_links.extension.inventories import Inventories, loaded_inventories
from sphinx_compiler_links.extension.link import Links, link
from sphinx_compiler_links.extension.lookups import Lookups
from sphinx_compiler_links.extension.other_builds import indexed_version
from sphinx_compiler_links.extension.publish import Output, publish
from sphinx_compiler_links.extension.references import References
from sphinx_compiler_links.extension.saved import (
    SavedState,
    load_state,
    save_state,
)
from sphinx_compiler_links.extension.server_files import write_server_files
from sphinx_compiler_links.extension.settings import add_settings
from sphinx_compiler_links.extension.summary import summary
from sphinx_compiler_links.extension.toctrees import Toctrees
from sphinx_compiler_links.extension.urls import dead_toctree_urls, map_urls
from sphinx_compiler_links.extension.warnings import warn
from sphinx_compiler_links.extension.write_log import WriteLog
from sphinx_compiler_links.files import IF_LOCKED, cause_of
from sphinx_compiler_links.findings import Finding, counted
from sphinx_compiler_links.publish.folder import OutputFolder
from sphinx_compiler_links.publish.head import NO_LINK
from sphinx_compiler_links.publish.not_found_table import PAGE as PAGE_404
from sphinx_compiler_links.publish.publisher import Receipt
from sphinx_compiler_links.site.model import Site

logger = logging.getLogger(__name__)


def register(app: Sphinx) -> None:
    add_settings(app)
    git_builders.extend(app, peers.load_rediraffe(app))
    hooks = _Hooks(app)
    # Before nbsphinx rewrites links at 500, and warns of those to missing files at 600.
    app.add_transform(_transform(490, partial(hooks.claim_links, app)))
    # MyST resolves its links at 9, and never emits `missing-reference` for them.
    app.add_post_transform(_transform(5, partial(hooks.map_references, app)))
    # After intersphinx has made its links, and before linkcheck collects them at 800.
    app.add_post_transform(_transform(700, hooks.map_urls))
    app.connect("config-inited", peers.guard_their_linkcheck, priority=900)
    app.connect("builder-inited", hooks.before_other_hooks, priority=0)
    app.connect("builder-inited", hooks.builder_inited, priority=100)
    app.connect("builder-inited", redirect_from.add_directive, priority=sys.maxsize)
    app.connect("env-get-outdated", hooks.before_reading)
    app.connect("env-purge-doc", documents.purge)
    app.connect("env-purge-doc", private_api.forget_doctree)
    app.connect("env-merge-info", documents.merge)
    # Before the collector that copies toctrees for the sidebar.
    app.connect("doctree-read", hooks.doctree_read, priority=400)
    # First, since it may read documents again; and last, to see what others have added.
    app.connect("env-updated", hooks.after_reading, priority=100)
    app.connect("env-updated", hooks.before_writing, priority=900)
    # Last, so that it captures nothing that intersphinx or another extension resolves.
    app.connect("missing-reference", hooks.missing_reference, priority=sys.maxsize)
    app.connect("html-collect-pages", hooks.html_collect_pages)
    # After sphinx-notfound-page at 400, and before sphinx-sitemap lists the page at 500.
    app.connect("html-page-context", hooks.own_404_page, priority=450)
    # Last, to see what every theme and hook has made of `pageurl`.
    app.connect("html-page-context", hooks.html_page_context, priority=sys.maxsize)
    # After the extensions that add or edit files, so that we see the finished output.
    app.connect("build-finished", hooks.build_finished, priority=900)


class _Writing(NamedTuple):
    """All that is settled by the time that Sphinx writes the pages."""

    declarations: Declarations
    links: Links
    canonicals: Canonicals
    project_links: ProjectLinks
    references: References
    lookups: Lookups
    saved: SavedState
    hooks: list[str]
    log: WriteLog
    findings: list[Finding]


@contextmanager
def _without_collecting() -> Iterator[None]:
    """Our many small objects would set off a full collection: seconds, on a large site."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


class _Hooks:
    """Carries each stage's record to the next event. One application can run several builds."""

    def __init__(self, app: Sphinx) -> None:
        self._toctrees = Toctrees(app)
        self._reading: tuple[Declarations, Links] | None = None
        self._inventories = Inventories()
        self._writing: _Writing | None = None
        # From here on, a file in the output folder is this build's work.
        self._started_ns = time.time_ns()
        self._must_read_all = False

    def before_other_hooks(self, app: Sphinx) -> None:
        # A hook may write its file for any one document.
        with _without_collecting():
            self._must_read_all = leftovers.clear_old_paths(app, self._started_ns)

    def builder_inited(self, app: Sphinx) -> None:
        peers.stop_their_writers(app)
        self._toctrees.extend_directive()

    def before_reading(self, app: Sphinx, env: BuildEnvironment, *_changes: object) -> list[str]:
        with _without_collecting():
            declarations = declare(app)
            links = link(app, declarations, are_read=False)
        self._reading = declarations, links
        self._inventories = loaded_inventories(env, declarations)
        self._toctrees.use(self._inventories.followed_by(links))
        has_new_settings = incremental.note_settings(env, declarations)
        if self._must_read_all:
            return sorted(env.found_docs)
        # Toctrees are mapped as they are read, so they must be read again after a change.
        if not has_new_settings:
            return sorted(self._toctrees.outdated())
        # The 404 document too, whose metadata depends on a setting.
        return [*private_api.toctree_nodes(env), *env.found_docs & {PAGE_404}]

    def claim_links(self, app: Sphinx, document: nodes.document) -> None:
        if self._reading:
            notebooks.claim_links(app, self._reading[1].myst.resolve, document)

    def doctree_read(self, app: Sphinx, doctree: nodes.document) -> None:
        self._toctrees.map_urls(doctree)

    def after_reading(self, app: Sphinx, env: BuildEnvironment) -> list[str]:
        if self._reading is None:
            return []
        declarations, links = self._reading
        if links.defined or documents.old_names(env) != links.from_documents:
            with _without_collecting():
                links = link(app, declarations, are_read=False, earlier=links)
            self._reading = declarations, links
        return self._toctrees.settle(self._inventories.followed_by(links))

    def before_writing(self, app: Sphinx, env: BuildEnvironment) -> list[str]:
        if self._reading is None:
            return []
        declarations, earlier = self._reading
        settings, project = declarations.settings, earlier.project
        links = link(app, declarations, are_read=True, earlier=earlier)
        if settings.not_found:
            not_found.hide_document(env)
        indexed, findings = indexed_version(app, declarations)
        hooks = private_api.hook_names(app)
        canonicals = Canonicals(settings, links.catalog, project.layout, env.found_docs, indexed)
        followed = self._inventories.followed_by(links)
        lookups = Lookups(env, followed, canonicals)
        with _without_collecting():
            now = incremental.snapshot(env, links, canonicals, indexed, hooks)
            saved = leftovers.without_gone_hooks(load_state(app), hooks)
            due, saved = incremental.plan_rebuild(app, declarations, links, lookups, saved, now)
        log = WriteLog(env, due, warns_legacy=settings.warn_legacy)
        if self._inventories.sites:
            findings += [*self._inventories.findings, *dead_toctree_urls(followed.urls, env)]
        self._writing = _Writing(
            declarations,
            followed,
            canonicals,
            ProjectLinks(
                app, canonicals, settings, project.layout, links.urls, lookups.note_canonical
            ),
            References(app, project, lookups, log),
            lookups,
            saved,
            hooks,
            log,
            [*declarations.findings, *links.findings, *findings],
        )
        return due

    def map_references(self, app: Sphinx, document: nodes.document) -> None:
        if writing := self._writing:
            writing.log.note_written()
            writing.lookups.start(app.env.docname)
            writing.references.map_all(document)

    def missing_reference(
        self, app: Sphinx, env: BuildEnvironment, node: pending_xref, text: nodes.Element
    ) -> Any:
        return self._writing.references.link_to_object(node, text) if self._writing else None

    def map_urls(self, document: nodes.document) -> None:
        if writing := self._writing:
            map_urls(writing.lookups, writing.log, document)

    def html_collect_pages(self, app: Sphinx) -> Iterable[tuple[str, dict[str, Any], str]]:
        if self._writing:
            self._writing.log.note_generated()
        return ()

    def own_404_page(
        self, app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: object
    ) -> None:
        writing = self._writing
        if page == PAGE_404 and writing and writing.declarations.settings.not_found:
            not_found.adjust_own_page(app, writing.links.project.layout, context)

    def html_page_context(
        self, app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: object
    ) -> None:
        writing = self._writing
        if not writing or not writing.links.project.writes_site:
            return
        if page not in app.env.found_docs and template != "opensearch.xml":
            writing.log.note_generated(page)
        if not writing.canonicals.has_base:
            return
        url = context.get("pageurl")
        if not url and app.config.html_baseurl:
            context["metatags"] = f"{context.get('metatags') or ''}{NO_LINK}"
        elif not url or writing.project_links.is_default(str(url), page):
            context["pageurl"] = writing.canonicals.url(page)

    def build_finished(self, app: Sphinx, exception: Exception | None) -> None:
        writing, self._reading, self._writing = self._writing, None, None
        self._toctrees.use(None)
        if writing and exception is None:
            with _without_collecting():
                _finish(app, writing, self._started_ns)
        self._started_ns = time.time_ns()


def _transform(priority: int, work: Callable[[nodes.document], None]) -> type[SphinxPostTransform]:
    class LegacyLinks(SphinxPostTransform):
        default_priority = priority

        def run(self, **kwargs: Any) -> None:
            work(self.document)

    return LegacyLinks


def _finish(app: Sphinx, writing: _Writing, started_ns: int) -> None:
    """Writes every file, and then warns. With `-W`, Sphinx 7.2 stops at the first warning."""
    declarations, links, log = writing.declarations, writing.links, writing.log
    findings, output = list(writing.findings), None
    state = replace(writing.saved, legacy=log.legacy_rows(writing.saved))
    folder = OutputFolder(app.outdir, clears=links.project.writes_site, skips_locked=True)
    try:
        if links.project.writes_site:
            output, state = _write_site(app, folder, writing, state, started_ns)
            findings += [*output.findings, *write_server_files(app, folder, declarations, output)]
        if folder.locked:
            app.statuscode = 1
            findings.append(_locked(folder))
            # The next build then writes and reads every page again.
            state = replace(state, fingerprint="", stamps={}, receipt=[])
        if not log.unwritten:  # Or else only some files were built.
            state = writing.lookups.added_to(state)
            save_state(app, replace(state, anchors=links.anchors.to_save()))
    except OSError as error:
        app.statuscode = 1
        cause = f"cannot write {error.filename or app.outdir}: {cause_of(error)}"
        findings.append(Finding("invalid", f"{cause}; the next build will finish the work"))
    if declarations.unreadable or (output and not output.is_planned):
        app.statuscode = 1
    findings += audit(app, declarations, links, writing.canonicals, output)
    if output and (kept := output.published.in_former_layout):
        logger.info(
            "compiler-links: this folder had another layout or suffix. Its redirect pages, such as "
            "%s, stay, but are no longer kept up to date and get no server rules",
            min(kept),
        )
    findings += (Finding(*row) for rows in state.legacy.values() for row in rows)
    faults = {finding for finding in findings if finding.code != "legacy"}
    logger.info(summary(links, log, output, faults))
    warn(findings, declarations.conf, app.config)


def _locked(folder: OutputFolder) -> Finding:
    file, *others = sorted(folder.locked)
    more = f" (nor {counted(len(others), 'other file')}, such as {others[0]})" if others else ""
    cause = f"cannot write {folder.root}{file}{more}: {folder.locked[file]}"
    return Finding("invalid", f"{cause}; {IF_LOCKED}, and the next build will finish the work")


def _write_site(
    app: Sphinx, folder: OutputFolder, writing: _Writing, state: SavedState, started_ns: int
) -> tuple[Output, SavedState]:
    declarations, canonicals, hooks = writing.declarations, writing.canonicals, writing.hooks
    links = writing.links._replace(defined=writing.lookups.defined)
    reader = OutputReader(
        folder,
        links.project,
        writing.project_links,
        declarations.previous.site or Site(),
        state,
        started_ns,
        hooks != state.hooks,
        links.resolver,
    )
    generated = writing.log.generated_pages(state)
    finished = reader.read(app.env, generated)
    error_page = not_found.prepare_page(app, folder, declarations, links.project, finished)
    finished = error_page.added_to(finished, links.project.layout)
    output = publish(
        app, folder, declarations, links, canonicals, finished, Receipt(*state.receipt)
    )
    output.findings.extend(error_page.write(app, folder, declarations, output))
    former = state.former_layout | output.published.in_former_layout
    if declarations.complete:
        former = leftovers.clear_former_layout(folder, former, output)
    # Sphinx always writes the indexes, so their stamps would be of no use.
    indexes = generated.difference(private_api.viewcode_pages(app.env))
    return output, replace(
        state,
        generated=sorted(indexes),
        stamps=reader.stamps(finished.pages.keys() - indexes),
        receipt=list(output.published.receipt),
        foreign_files=finished.foreign_files,
        former_layout=former | output.published.unrecorded,
        hooks=hooks,
        chosen_links=finished.chosen_links,
    )
