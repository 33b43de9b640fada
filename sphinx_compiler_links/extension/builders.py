"""What we need to know about Sphinx's builder: does it write a web site, and with which pages?"""

from __future__ import annotations

import os
import unicodedata
from collections.abc import Iterable, Iterator

from sphinx.application import Sphinx
from sphinx.builders import Builder
from sphinx.builders.html import StandaloneHTMLBuilder
from sphinx.builders.singlehtml import SingleFileHTMLBuilder
from sphinx.util.matching import Matcher

from sphinx_compiler_links.moves.layout import Layout


def writes_site(builder: Builder) -> bool:
    """Sphinx's e-book, help and JSON builders also descend from the HTML one."""
    return (
        isinstance(builder, StandaloneHTMLBuilder)
        and not isinstance(builder, SingleFileHTMLBuilder)
        and not builder.embedded
        and not hasattr(builder, "implementation")
    )


def layout_of(app: Sphinx) -> Layout | None:
    """Asks the builder, since a subclass may have its own idea. None if it writes no site."""
    builder = app.builder
    if not isinstance(builder, StandaloneHTMLBuilder) or not writes_site(builder):
        return None
    folders = os.path.basename(builder.get_outfilename("page")) == f"index{builder.out_suffix}"
    link_suffix = builder.get_target_uri("page").rpartition("page")[2]
    return Layout(folders, builder.out_suffix, builder.out_suffix if folders else link_suffix)


def viewcode_pages(app: Sphinx) -> list[str]:
    """viewcode skips unchanged pages on a rebuild, so its events are no list of them."""
    modules = getattr(app.env, "_viewcode_modules", {})
    pages = [f"_modules/{name.replace('.', '/')}" for name, entry in modules.items() if entry]
    return [*pages, "_modules/index"] if pages else []


def foreseen_pages(app: Sphinx) -> list[str]:
    """The pages without a source that are known before they are written."""
    pages = ["search", *app.config.html_additional_pages, *viewcode_pages(app)]
    if app.config.html_use_index:
        pages.append("genindex")
    if app.config.html_domain_indices and app.env.domaindata.get("py", {}).get("modules"):
        pages.append("py-modindex")
    return pages


def extra_files(app: Sphinx) -> dict[str, str]:
    """What `html_extra_path` copies: the name in the output folder, and the source's path."""
    return _files_of(app, app.config.html_extra_path)


def static_files(app: Sphinx) -> list[str]:
    return [f"_static/{name}" for name in _files_of(app, app.config.html_static_path)]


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
