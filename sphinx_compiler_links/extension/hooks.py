"""What the extension does at each of Sphinx's events."""

from __future__ import annotations

import time
from collections.abc import Iterable
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment

from sphinx_compiler_links.extension import (
    git_builders,
    incremental,
    navigation,
    peers,
    references,
    toctrees,
    urls,
)
from sphinx_compiler_links.extension.build import Build
from sphinx_compiler_links.extension.finish import finish
from sphinx_compiler_links.extension.settings import add_settings


def register(app: Sphinx) -> None:
    add_settings(app)
    git_builders.extend(app, peers.load_rediraffe(app))
    hooks = _Hooks()
    app.add_post_transform(references.transform(hooks.current))
    app.add_post_transform(urls.transform(hooks.current))
    app.connect("config-inited", peers.guard_their_linkcheck, priority=900)
    app.connect("builder-inited", hooks.builder_inited, priority=100)
    app.connect("env-get-outdated", hooks.env_get_outdated)
    # Before the collector that copies toctrees for the sidebar.
    app.connect("doctree-read", hooks.doctree_read, priority=400)
    # First, since it may read documents again; and last, to see what others have added.
    app.connect("env-updated", hooks.documents_read, priority=100)
    app.connect("env-updated", hooks.env_updated, priority=900)
    app.connect("html-collect-pages", hooks.html_collect_pages)
    # After the themes that set `pageurl` themselves.
    app.connect("html-page-context", hooks.html_page_context, priority=900)
    # After the extensions that add or edit files, so that we see the finished output.
    app.connect("build-finished", hooks.build_finished, priority=900)


class _Hooks:
    """Holds the build that is under way. One application can run several."""

    def __init__(self) -> None:
        self._build: Build | None = None
        # From here on, a file in the output folder is this build's work.
        self._started_ns = time.time_ns()

    def current(self) -> Build | None:
        return self._build

    def builder_inited(self, app: Sphinx) -> None:
        peers.stop_their_writers(app)
        toctrees.extend_directive(app, self.current)

    def env_get_outdated(self, app: Sphinx, env: BuildEnvironment, *_changes: object) -> list[str]:
        self._build = Build(app, self._started_ns)
        return incremental.documents_to_read(self._build)

    def doctree_read(self, app: Sphinx, doctree: nodes.document) -> None:
        if self._build:
            toctrees.map_urls(self._build, doctree)

    def documents_read(self, app: Sphinx, env: BuildEnvironment) -> list[str]:
        return navigation.drop_surplus_entries(self._build) if self._build else []

    def env_updated(self, app: Sphinx, env: BuildEnvironment) -> list[str]:
        if self._build is None:
            return []
        self._build.documents_are_read()
        return incremental.documents_to_write(self._build)

    def html_collect_pages(self, app: Sphinx) -> Iterable[tuple[str, dict[str, Any], str]]:
        if self._build:
            self._build.memory.expect_generated_pages()
        return ()

    def html_page_context(
        self, app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: object
    ) -> None:
        build = self._build
        if not build or not build.writes_site:
            return
        if page not in app.env.found_docs and template != "opensearch.xml":
            build.memory.note_generated_page(page)
        if build.canonicals.has_base:
            context["pageurl"] = build.canonicals.url(page)

    def build_finished(self, app: Sphinx, exception: Exception | None) -> None:
        build, self._build = self._build, None
        if build and exception is None:
            finish(build)
        self._started_ns = time.time_ns()
