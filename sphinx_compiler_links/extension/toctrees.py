"""Toctree entries. Sphinx drops an unknown one as it parses, so they are mapped before that.

Only all documents together show every move, and whether a mapped entry is one too many. So
`settle` has some documents read again.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterator
from typing import Any

from docutils import nodes
from docutils.statemachine import StringList
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.util import logging

from sphinx_compiler_links.extension import documents
from sphinx_compiler_links.extension.compat import private_api
from sphinx_compiler_links.extension.link import Links
from sphinx_compiler_links.moves.names import INDEXES, Kind
from sphinx_compiler_links.moves.resolver import Resolution
from sphinx_compiler_links.source.toctrees import Claim, Entry, surplus

# On a toctree node: `(old, new)` for each mapped entry, to report when it is written.
LEGACY_ENTRIES = "compiler_links_legacy"
# On a toctree node: each `Claim` as a plain tuple, with whether its page is listed.
_CLAIMS = "compiler_links_claims"
# On a toctree node with an entry that is no document: its lines, and what was made of them.
_MAPPED = "compiler_links_mapped"

logger = logging.getLogger(__name__)


class Toctrees:
    """Builds on the `toctree` directive that is registered, which may be another extension's."""

    def __init__(self, app: Sphinx) -> None:
        self._app = app
        self._links: Links | None = None
        self._surplus: Collection[tuple[str, int, str]] = ()

    def extend_directive(self) -> None:
        run = self._run

        class TocTree(private_api.registered_directive("toctree")):  # type: ignore[misc]
            def run(self) -> Any:
                return run(self, super().run)

        self._app.add_directive("toctree", TocTree, override=True)

    def use(self, links: Links | None) -> None:
        self._links, self._surplus = links, ()

    def map_urls(self, doctree: nodes.document) -> None:
        """On the finished nodes, so that toctrees which an extension made are covered too."""
        if self._links is None:
            return
        for tree in documents.nodes_in(doctree, addnodes.toctree):
            for index, (title, old) in enumerate(tree["entries"]):
                if (new := self._links.urls.new_url(old)) != old:
                    tree["entries"][index] = (new if title == old else title, new)
                    tree[LEGACY_ENTRIES] = [*tree.get(LEGACY_ENTRIES, ()), (old, new)]

    def outdated(self) -> set[str]:
        """The documents with a toctree that would get other entries if it were read now."""
        env, links = self._app.env, self._links
        listable = env.found_docs.union(INDEXES.values())
        return {
            name
            for name, trees in private_api.toctree_nodes(env).items()
            if links and name in env.found_docs
            for tree in trees
            if not listable.issuperset(tree["includefiles"]) or _is_outdated(tree, name, links)
        }

    def settle(self, links: Links) -> list[str]:
        """Reads again, and returns, the documents whose toctrees were mapped on too little."""
        env, outdated = self._app.env, set()
        if self._links and links.catalog is not self._links.catalog:
            self.use(links)
            outdated = self.outdated()
            self._read_again(outdated)
        toctrees = private_api.toctree_nodes(env)
        claims = [
            (Claim(*claim), is_listed)
            for trees in toctrees.values()
            for tree in trees
            for *claim, is_listed in tree.attributes.get(_CLAIMS, ())
        ]
        if claims:
            live = {name: Counter(pages) for name, pages in private_api.toctree_pages(env).items()}
            for claim, is_listed in claims:
                live.get(claim.document, Counter())[claim.page] -= is_listed
            unmapped = {name: +pages for name, pages in live.items()}
            self._surplus = refused = surplus(unmapped, (claim for claim, _ in claims))
            wrong = {c.document for c, is_listed in claims if is_listed == (c.key in refused)}
            self._read_again(wrong)
            outdated |= wrong
        for level, text, options in documents.release_messages(env):
            logger.log(level, "%s", text, **options)
        return sorted(outdated)

    def _read_again(self, names: Collection[str]) -> None:
        for document in sorted(names):
            private_api.read_again(self._app, document)

    def _run(self, directive: Any, run_original: Callable[[], Any]) -> Any:
        links, env = self._links, self._app.env
        if links is None:
            return run_original()
        rows = [row for row in directive.content.xitems() if row[2]]
        lines, has_globs = [line for _, _, line in rows], "glob" in directive.options
        entries = links.toctrees.entries(env.docname, lines, has_globs)
        moved = [entry for entry in entries if entry.moved]
        number = env.new_serialno(_CLAIMS)
        if moved:
            directive.content = StringList()
            for (source, offset, line), entry in zip(rows, entries, strict=True):
                for new_line in self._lines_for(entry, number, links) if entry.moved else [line]:
                    directive.content.append(new_line, source, offset)
        # A document that is not read yet may have the move for an unknown entry.
        if any(entry.name and not entry.live and not entry.moved for entry in entries):
            with private_api.holding_messages() as messages:
                result = run_original()
            documents.hold_messages(env, messages)
        else:
            result = run_original()
        claims = links.toctrees.claims(env.docname, number, moved)
        trees = [tree for node in result for tree in node.findall(addnodes.toctree)]
        if any(entry.name and not entry.live for entry in entries):
            for tree in trees:
                tree[_MAPPED] = lines, has_globs, _ends(entries)
        for tree in trees if moved else ():
            tree[_CLAIMS] = [(*claim, claim.key not in self._surplus) for claim in claims]
            tree[LEGACY_ENTRIES] = [
                (entry.name, ", ".join(dict.fromkeys(end.page for end in entry.moved)))
                for entry in moved
            ]
        return result

    def _lines_for(self, entry: Entry, number: int, links: Links) -> Iterator[str]:
        for end in entry.new:
            if (self._app.env.docname, number, end.page) not in self._surplus:
                target = self._target(end, links)
                yield f"{entry.title} <{target}>" if entry.title else target

    def _target(self, end: Resolution, links: Links) -> str:
        if end.kind is Kind.URL:
            return links.project.layout.address(end.place)
        if end.page not in self._app.env.found_docs:
            return f"/{INDEXES[end.page]}"
        # With a suffix, or Sphinx would take one off a docname like `notes.md`.
        suffixes = tuple(self._app.config.source_suffix)
        return f"/{end.page}{suffixes[0] if end.page.endswith(suffixes) else ''}"


def mapping_of(tree: addnodes.toctree) -> str:
    """What the moves have made of a toctree, to compare with another build. Empty if nothing."""
    entries = tree.attributes.get(LEGACY_ENTRIES)
    return repr((entries, tree.attributes.get(_CLAIMS))) if entries else ""


def _ends(entries: list[Entry]) -> list[list[str]]:
    return [[str(end.place) for end in entry.moved] for entry in entries]


def _is_outdated(tree: addnodes.toctree, document: str, links: Links) -> bool:
    """Whether these moves would make other entries of it."""
    urls = [(target, target) for _, target in tree["entries"] if "://" in target]
    urls += (pair for pair in tree.attributes.get(LEGACY_ENTRIES, ()) if "://" in pair[0])
    if any(links.urls.new_url(old) != new for old, new in urls):
        return True
    lines, has_globs, ends = tree.attributes.get(_MAPPED, ([], False, []))
    return bool(_ends(links.toctrees.entries(document, lines, has_globs)) != ends)
