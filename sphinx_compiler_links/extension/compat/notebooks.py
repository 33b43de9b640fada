"""nbsphinx's links, which name a page by its source file, in notebooks and in every other document.

As it reads a link to a file that is a document, nbsphinx makes a `:doc:` of it, or with a fragment
a `:ref:` to a label of its own. Any other link stays a URL, and in a notebook gets a warning.
"""

from __future__ import annotations

from collections.abc import Callable
from posixpath import dirname, join, normpath
from urllib.parse import unquote

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment

from sphinx_compiler_links.moves.names import Place, strip_suffix, with_suffixes
from sphinx_compiler_links.moves.resolver import Resolution
from sphinx_compiler_links.source.document import docname_at

# On a link's parent: by label, the place as it was written. A label has lost the letter case.
_PLACES = "compiler_links_places"


def claim_links(
    app: Sphinx, resolve: Callable[[str, str], Resolution], document: nodes.document
) -> None:
    """Makes of each link to an old file what nbsphinx would have, while that file was there."""
    if "nbsphinx" not in app.extensions:
        return
    env, suffixes = app.env, with_suffixes(app.config.source_suffix)
    for node in list(document.findall(nodes.reference)):
        url = _url_of(node, document)
        path, _, fragment = url.partition("#")
        if not url or "://" in url or url.startswith(("/", "mailto:")):
            continue
        docname = _docname_of(node, env)
        file = docname_at(docname, unquote(path)) if path else _file_of(env, docname)
        is_outside = normpath(join(dirname(docname), path)).startswith("../")
        if (page := strip_suffix(file, suffixes)) == file or file.endswith(".html") or is_outside:
            continue
        role, target = ("ref", f"/{file}#{fragment}".lower()) if fragment else ("doc", f"/{page}")
        if fragment:
            places: dict[str, tuple[str, str]] = node.parent.attributes.setdefault(_PLACES, {})
            places[target] = page, unquote(fragment)
        if page not in env.found_docs and resolve(page, unquote(fragment)).moved:
            text = nodes.inline("", "", *node.children)
            xref = addnodes.pending_xref("", text, refdomain="std", reftype=role, reftarget=target)
            xref.attributes.update(refdoc=docname, refexplicit=True, refwarn=True)
            xref.source, xref.line = node.source, node.line
            node.replace_self(xref)


def place_of(node: addnodes.pending_xref) -> Place | None:
    """What a `:ref:` names, if it was a link to a section of a file."""
    place = node.parent.get(_PLACES, {}).get(node["reftarget"])
    return Place(*place) if place else None


def label_of(env: BuildEnvironment, place: Place) -> str:
    return f"/{_file_of(env, place.page)}#{place.anchor}".lower()


def _file_of(env: BuildEnvironment, docname: str) -> str:
    return str(env.doc2path(docname, False)).replace("\\", "/")


def _url_of(node: nodes.reference, document: nodes.document) -> str:
    """docutils gives a link by name its URL only after nbsphinx has seen it."""
    if "refuri" in node:
        return str(node["refuri"])
    target = document.ids.get(
        document.nameids.get(node.get("refname", "")) or node.get("refid", "")
    )
    return str(target.get("refuri", "")) if target is not None else ""


def _docname_of(node: nodes.Element, env: BuildEnvironment) -> str:
    """singlehtml and latex resolve one tree of many documents, whose nodes keep their parents."""
    while node.parent is not None and not isinstance(node, addnodes.start_of_file):
        node = node.parent
    if isinstance(node, addnodes.start_of_file):
        return str(node["docname"])
    return env.path2doc(node.get("source", "")) or env.docname
