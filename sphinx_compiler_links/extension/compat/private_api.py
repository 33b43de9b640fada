"""Every use of what Sphinx and its extensions do not promise to keep.

The tests on the oldest and the newest Sphinx cover each function here.
"""

from __future__ import annotations

import os
import pickle
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path, PurePath
from typing import Any, NamedTuple

from docutils import nodes
from docutils.parsers.rst import directives, languages
from docutils.utils import new_document
from sphinx import addnodes, version_info
from sphinx.application import Sphinx
from sphinx.builders import Builder
from sphinx.builders.html import StandaloneHTMLBuilder
from sphinx.builders.singlehtml import SingleFileHTMLBuilder
from sphinx.config import Config
from sphinx.environment import BuildEnvironment
from sphinx.util import logging

from sphinx_compiler_links.moves.layout import Layout, index_of
from sphinx_compiler_links.site.inventory import InventoryEntry

# With no document to write, these write no inventory and no index either.
SKIPS_IDLE_BUILDS = version_info < (8, 2)


def site_layout(builder: Builder) -> Layout | None:
    """Asks the builder, since a subclass may have its own idea. None if it writes no web site."""
    if not isinstance(builder, StandaloneHTMLBuilder) or isinstance(builder, SingleFileHTMLBuilder):
        return None
    # Sphinx's e-book, help and JSON builders also descend from the HTML one.
    if builder.embedded or hasattr(builder, "implementation"):
        return None
    folders = os.path.basename(builder.get_outfilename("page")) == f"index{builder.out_suffix}"
    link_suffix = builder.get_target_uri("page").rpartition("page")[2]
    return Layout(folders, builder.out_suffix, builder.out_suffix if folders else link_suffix)


def is_from_command_line(config: Config, setting: str) -> bool:
    return setting in config.overrides


def chosen_notfound_prefix(config: Config) -> str | None:
    """sphinx-notfound-page's setting, unless it has its default, which only suits Read the Docs."""
    name = "notfound_urls_prefix"
    is_chosen = name in config and (name in config._raw_config or name in config.overrides)
    return str(config[name] or "/") if is_chosen else None


def render_page(app: Sphinx, page: str, context: dict[str, Any], scratch: Path) -> bytes:
    """A page in the theme, after Sphinx has written its own. `scratch` is a free path."""
    builder: Any = app.builder
    if not hasattr(builder, "globalcontext"):  # With no change, Sphinx 7.2 prepares nothing.
        builder.prepare_writing(set())
    try:
        builder.handle_page(page, context, "page.html", outfilename=scratch)
        return scratch.read_bytes()
    finally:
        scratch.unlink(missing_ok=True)


def disconnect(app: Sphinx, event: str, *modules: str) -> None:
    """Sphinx gives a listener's id only to the extension that connects it."""
    for listener in list(app.events.listeners[event]):
        # A function from conf.py has no module.
        if (getattr(listener.handler, "__module__", None) or "").startswith(modules):
            app.disconnect(listener.id)


def hook_names(app: Sphinx) -> list[str]:
    """The extensions, and each function that is connected to an event, but for Sphinx's own."""
    names = Counter(name for name in app.extensions if not name.startswith("sphinx."))
    for event, listeners in app.events.listeners.items():
        for handler in (listener.handler for listener in listeners):
            module = getattr(handler, "__module__", None) or ""
            if not module.startswith("sphinx."):
                names[f"{event} {module}.{getattr(handler, '__qualname__', '')}"] += 1
    return sorted(f"{name} {number}" for name in names for number in range(names[name]))


def registered_directive(name: str) -> Any:
    english: Any = languages.get_language("en")
    return directives.directive(name, english, new_document(""))[0]


def read_again(app: Sphinx, document: str) -> None:
    """Its first reading has given its warnings."""
    with logging.suppress_logging():
        app.emit("env-purge-doc", app.env, document)
        app.env.clear_doc(document)
        app.builder.read_doc(document)


class Message(NamedTuple):
    """A log record in a form that can pass between processes."""

    level: int
    text: str
    options: dict[str, Any]


@contextmanager
def holding_messages() -> Iterator[list[Message]]:
    """What is logged inside is not shown, and is in the list afterwards."""
    messages: list[Message] = []
    with logging.suppress_logging() as handler:
        yield messages
    for record in handler.buffer:
        options = {key: getattr(record, key, None) for key in ("type", "subtype", "location")}
        if isinstance(options["location"], nodes.Node):
            options["location"] = logging.get_node_location(options["location"])
        messages.append(Message(record.levelno, record.getMessage(), options))


def load_doctree(env: BuildEnvironment, document: str) -> nodes.document:
    """Sphinx 7.2 saves `get_doctree`'s cache with the environment, and later serves it stale."""
    doctree: nodes.document = pickle.loads(Path(env.doctreedir, f"{document}.doctree").read_bytes())
    return doctree


def forget_doctree(app: Sphinx, env: BuildEnvironment, document: str) -> None:
    """For that same cache, by which Sphinx 7.2 would number a toctree as it was last mapped."""
    getattr(env, "_pickled_doctree_cache", {}).pop(document, None)


def toctree_nodes(env: BuildEnvironment) -> dict[str, list[addnodes.toctree]]:
    """For each document that has any."""
    found = {name: list(_toctrees_in(env.tocs[name])) for name in sorted(env.toctree_includes)}
    return {name: trees for name, trees in found.items() if trees}


def _toctrees_in(toc: nodes.Element) -> Iterator[addnodes.toctree]:
    """It does not look into the links, of which there is one for each API object."""
    for child in toc.children:
        if isinstance(child, addnodes.toctree):
            yield child
        elif isinstance(child, nodes.Element) and not isinstance(child, nodes.TextElement):
            yield from _toctrees_in(child)


def toctree_pages(env: BuildEnvironment) -> Mapping[str, list[str]]:
    return env.toctree_includes


def neighbours(env: BuildEnvironment) -> Mapping[str, object]:
    """The parent of each listed document, and those before and after it."""
    with logging.suppress_logging():  # The builder warns of a toctree that lists itself.
        return env.collect_relations()


def local_labels(env: BuildEnvironment) -> dict[str, tuple[str, str]]:
    """Each label's document and anchor."""
    std = env.domaindata["std"]
    return {name: entry[:2] for name, entry in (*std["labels"].items(), *std["anonlabels"].items())}


def files_of_documents(env: BuildEnvironment) -> list[str]:
    """The downloads and images of the documents that have been read."""
    downloads = (f"_downloads/{PurePath(name).as_posix()}" for _, name in env.dlfiles.values())
    return [*downloads, *(f"_images/{name}" for _, name in env.images.values())]


def theme_folders(builder: Builder) -> list[str]:
    theme = getattr(builder, "theme", None)
    return list(map(str, theme.get_theme_dirs())) if theme else []


def has_python_modules(env: BuildEnvironment) -> bool:
    return bool(env.domaindata.get("py", {}).get("modules"))


def viewcode_pages(env: BuildEnvironment) -> list[str]:
    """viewcode skips unchanged pages on a rebuild, so its events are no list of them."""
    pages = viewcode_back_links(env)
    return [*pages, index_of("_modules")] if pages else []


def viewcode_back_links(env: BuildEnvironment) -> dict[str, object]:
    """For each module's page, the document of each object."""
    return {
        f"_modules/{name.replace('.', '/')}": sorted(entry[2].items())
        for name, entry in getattr(env, "_viewcode_modules", {}).items()
        if entry
    }


def outdate_viewcode_pages(app: Sphinx, layout: Layout, pages: Iterable[str]) -> None:
    """viewcode goes by time stamps, and would keep old back-links or a redirect page."""
    for page in pages:
        with suppress(OSError):
            os.utime(os.path.join(app.outdir, layout.file(page)), (0, 0))


def myst_slugs(env: BuildEnvironment, document: str) -> dict[str, str]:
    """The id of the section that each slug names."""
    slugs = env.metadata.get(document, {}).get("myst_slugs", {})
    return {slug: entry[1] for slug, entry in slugs.items()}


def link_myst_to(node: addnodes.pending_xref, document: str, slug: str) -> None:
    """Make it the node that MyST makes for a link to a source file that exists."""
    node.attributes.update(refdomain="doc", reftarget=document, reftargetid=slug or None)


def myst_slug_of(node: addnodes.pending_xref) -> str:
    return node.get("reftargetid") or ""


def intersphinx_projects(env: BuildEnvironment) -> Mapping[str, Mapping[str, Any]]:
    """For each project, its names by object type."""
    projects: Mapping[str, Mapping[str, Any]] = getattr(env, "intersphinx_named_inventory", {})
    return projects


def intersphinx_base(env: BuildEnvironment, project: str) -> str | None:
    """By the time of reading, intersphinx has made each value `(name, (base, locations))`."""
    entry = getattr(env.config, "intersphinx_mapping", {}).get(project)
    return f"{entry[1][0].rstrip('/')}/" if entry else None


def intersphinx_names(env: BuildEnvironment) -> dict[str, Mapping[str, Any]]:
    """By object type, the names that intersphinx resolves with no prefix."""
    disabled = set(getattr(env.config, "intersphinx_disabled_reftypes", ()))
    return {
        kind: names
        for kind, names in getattr(env, "intersphinx_inventory", {}).items()
        if not disabled & {"*", kind, f"{kind.partition(':')[0]}:*"}
    }


def intersphinx_entries(env: BuildEnvironment) -> dict[str, list[InventoryEntry] | None]:
    """For each project's base, its entries with absolute URLs. None if it was not loaded.

    From the cache, since the named inventories outlast a change of the base.
    """
    cache = getattr(env, "intersphinx_cache", None)
    if cache is None or "intersphinx_mapping" not in env.config:
        return {}
    projects = dict.fromkeys(base for _, (base, _) in env.config.intersphinx_mapping.values())
    for base in projects.keys() & cache.keys():
        projects[base] = [
            InventoryEntry(name, kind, *url_and_title(entry))
            for kind, entries in cache[base][2].items()
            for name, entry in entries.items()
        ]
    return projects


def url_and_title(entry: Any) -> tuple[str, str]:
    """Of one of intersphinx's entries, which were tuples before Sphinx 8.2."""
    return (entry.uri, entry.display_name) if hasattr(entry, "uri") else (entry[2], entry[3])


def external_role_projects(env: BuildEnvironment, node: addnodes.pending_xref) -> list[str] | None:
    """The projects that an `:external:` role searches. None for any other role."""
    if "intersphinx" not in node:
        return None
    return [node["inventory"]] if node.get("inventory") else sorted(intersphinx_projects(env))
