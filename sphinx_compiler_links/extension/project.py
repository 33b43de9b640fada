"""What the project and its builder will put into the output folder, as far as can be foreseen."""

from __future__ import annotations

import os
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from sphinx.application import Sphinx
from sphinx.util.matching import Matcher

from sphinx_compiler_links.extension.compat import private_api
from sphinx_compiler_links.moves.layout import Layout


class Project(NamedTuple):
    """The builder's layout, and the files that the project has Sphinx copy."""

    writes_site: bool
    layout: Layout
    # What `html_extra_path` copies: the name in the output folder, and the source's path.
    extra_files: Mapping[str, str]
    # Those, and the files of `html_static_path`.
    copied_files: frozenset[str]


def read_project(app: Sphinx) -> Project:
    layout = private_api.site_layout(app.builder)
    extra = _files_of(app, app.config.html_extra_path)
    static = _static_files(app, app.config.html_static_path)
    return Project(layout is not None, layout or Layout(), extra, frozenset((*extra, *static)))


def files_of_theme(app: Sphinx) -> list[str]:
    """With the logo and the icon."""
    config = app.config
    folders = [os.path.join(folder, "static") for folder in private_api.theme_folders(app.builder)]
    return _static_files(app, [*folders, *filter(None, [config.html_logo, config.html_favicon])])


def foreseen_pages(app: Sphinx, project: Project) -> list[str]:
    """The documents, and the pages without a source that are known before they are written."""
    config, env = app.config, app.env
    pages = [*env.found_docs, "search", *config.html_additional_pages]
    pages += private_api.viewcode_pages(env)
    pages += filter(None, map(project.layout.page_of_file, project.extra_files))
    if config.html_use_index:
        pages.append("genindex")
    if config.html_domain_indices and private_api.has_python_modules(env):
        pages.append("py-modindex")
    return pages


def _static_files(app: Sphinx, entries: Iterable[str]) -> list[str]:
    """A template is written without its ending."""
    return ["_static/" + re.sub(r"(?:_t|\.jinja)$", "", name) for name in _files_of(app, entries)]


def _files_of(app: Sphinx, entries: Iterable[str]) -> dict[str, str]:
    excluded = Matcher(app.config.exclude_patterns)
    files: dict[str, str] = {}
    for entry in entries:
        path = os.path.join(app.confdir, entry)
        found = _copied(path, excluded) if os.path.isdir(path) else [(os.path.basename(path), path)]
        files |= {unicodedata.normalize("NFC", name): source for name, source in found}
    return {name: source for name, source in files.items() if os.path.isfile(source)}


def _copied(root: str, excluded: Matcher) -> Iterator[tuple[str, str]]:
    for folder, subfolders, names in os.walk(root, followlinks=True):
        prefix = os.path.relpath(folder, root).replace(os.sep, "/") + "/"
        prefix = "" if prefix == "./" else prefix
        subfolders[:] = [name for name in subfolders if not excluded(prefix + name)]
        for name in names:
            if not excluded(prefix + name):
                yield prefix + name, os.path.join(folder, name)
