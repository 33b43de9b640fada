"""What the resolver says of the old names that can have no redirect page, as flat lists."""

from __future__ import annotations

from typing import NamedTuple

from sphinx_compiler_links.moves.layout import index_of
from sphinx_compiler_links.moves.names import GONE, Move, Place, is_external
from sphinx_compiler_links.moves.old_names import OldPages, cannot_be_listed, old_pages_within_limit
from sphinx_compiler_links.moves.redirects import Route, routes_of
from sphinx_compiler_links.moves.resolver import Outcome, Resolver
from sphinx_compiler_links.moves.wildcards import Patterns

# Stands for any text that a `*` matches. It is for private use, so no real name has it.
STEM = "\ue000"
_MAX_HOPS = 20


class Removed(NamedTuple):
    """Gone on purpose, under this last name."""

    name: str


# None: the moves lead nowhere for sure.
Answer = Route | Removed | None


class Unlisted(NamedTuple):
    """What a name that is not live gets: by `names`, else by the first pattern that fits."""

    names: dict[str, Answer]
    # Each has one `STEM`.
    patterns: dict[str, Answer]


def unlisted_names(resolver: Resolver) -> Unlisted:
    moves = (move for table in resolver.tables for move in table.moves())
    if not any(move.new == GONE or cannot_be_listed(move) for move in moves):
        return Unlisted({}, {})
    patterns = _answers(resolver, _patterns(resolver))
    while patterns and next(reversed(patterns.values())) is None:
        patterns.popitem()
    caught = Patterns(
        (name.replace(STEM, "*"), name) for name, answer in patterns.items() if answer
    )
    folders = (
        index_of(page)
        for table in resolver.tables
        for page, move in table.pages.items()
        if move.names_folder
    )
    names = [
        name
        for name in sorted({*old_pages_within_limit(resolver), *folders})
        if resolver.resolve(name).outcome is Outcome.GONE or any(caught.matches(name))
    ]
    return Unlisted(_answers(resolver, names), patterns)


def _patterns(resolver: Resolver) -> list[str]:
    """Each wildcard, after those parts of it that a later wildcard of the chain takes elsewhere."""
    wildcards = [
        move
        for table in resolver.tables
        for move in sorted(table.wildcards, key=lambda move: _rank(move.old, "*"))
        if "#" not in move.old
    ]
    own = {move: Place.of(move.old).page.replace("*", STEM) for move in wildcards}
    parts: dict[Move, set[str]] = {move: {name} for move, name in own.items()}
    old_pages = OldPages(resolver)
    for name in own.values():
        for _, names in zip(range(_MAX_HOPS), old_pages.earlier_names(name), strict=False):
            for earlier in names:
                if earlier.count(STEM) == 1 and (step := resolver.page_step(earlier)):
                    parts.get(step.move, set()).add(earlier)
    ranked = (sorted(names, key=lambda name: _rank(name, STEM)) for names in parts.values())
    return [name for names in ranked for name in names]


def _rank(pattern: str, star: str) -> tuple[int, int, str]:
    """As in `Patterns`, the most literal text comes first."""
    return -len(pattern), -pattern.index(star), pattern


def _answers(resolver: Resolver, names: list[str]) -> dict[str, Answer]:
    answers: dict[str, Answer] = dict.fromkeys(names)
    moved = []
    for name in names:
        end = resolver.resolve(name)
        if end.outcome is Outcome.GONE:
            answers[name] = Removed(_last_name(resolver, name))
        # A stem that ends in an anchor names a section, and each that exists has a redirect page.
        elif end.moved and (is_external(end.page) or STEM not in end.anchor):
            moved.append(name)
    return answers | routes_of(resolver, moved) if moved else answers


def _last_name(resolver: Resolver, name: str) -> str:
    for _ in range(_MAX_HOPS):
        step = resolver.page_step(name)
        if step is None or step.target == GONE:
            break
        name = resolver.target_of(step).page
    return name
