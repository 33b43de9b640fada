"""Resolvers from a few lines of text."""

from sphinx_compiler_links.moves.catalog import Bases, Catalog
from sphinx_compiler_links.moves.file import parse_moves
from sphinx_compiler_links.moves.names import ANY
from sphinx_compiler_links.moves.presets import load_preset
from sphinx_compiler_links.moves.resolver import Live
from sphinx_compiler_links.moves.table import MoveSet


def catalog(moves="", preset=None, current=(), legacy=()):
    """`moves` has `;` between its lines."""
    declared = parse_moves(moves.replace("; ", "\n").encode(), "moves.txt")
    assert not declared.findings
    presets = load_preset(preset) if preset else ()
    return Catalog(MoveSet(declared.moves), presets, Bases(current, legacy))


def live(places, folders=False):
    """From `page` and `page#anchor`, with spaces between. None: nothing is known."""
    if places is None:
        return None
    pages = {}
    for place in places.split():
        page, _, anchor = place.partition("#")
        pages.setdefault(page, set()).update([anchor] if anchor else [])
    return Live(pages, folders=folders)


def resolver(moves, places, **options):
    return catalog(moves, **options).resolver(live(places))


def where(resolver, name):
    """The new name, or else the outcome in capitals."""
    page, _, anchor = name.partition("#")
    end = resolver.resolve(page, anchor)
    return str(end.place) if end.moved else end.outcome.name


def end_for(route, fragment):
    """What the script on a redirect page does with a route."""
    sections = {**(route.shared.sections if route.shared else {}), **route.sections}
    if not fragment or fragment in sections:
        return sections.get(fragment, route.target)
    return route.other and route.other._make(part.replace(ANY, fragment) for part in route.other)
