"""Moves of files. No redirect page can stand in for a PDF, so the old name gets a copy."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from urllib.parse import unquote

from sphinx_compiler_links.moves.layout import FILE_FOLDERS, download_of, is_file_pair
from sphinx_compiler_links.moves.names import SUFFIXES, Kind, Move, Origin, Place, bare
from sphinx_compiler_links.moves.old_names import OldPages
from sphinx_compiler_links.moves.resolver import Live, Resolution, Resolver
from sphinx_compiler_links.moves.table import Table
from sphinx_compiler_links.moves.wildcards import Patterns

# Every site has these, so a move such as `v1/* *` is not about them.
_IS_FURNITURE = re.compile(r"[_.]|(?:objects\.inv|searchindex\.js|sitemap\.xml)$").match


def file_behind(resolver: Resolver, name: str) -> str | None:
    """The file that an old name is a copy of. None if the name is a page's, or leads nowhere."""
    end = resolver.resolve(name)
    file = file_at(end, resolver)
    step = resolver.page_step(name) if file and is_file_pair(name, file) else None
    if step is None or is_spelled_as_page(step.move):
        return None
    # An HTML file can redirect. It is copied only along with its folder.
    is_in_folder = name.startswith(FILE_FOLDERS) and step.move.old.endswith("*")
    return file if is_in_folder or not name.endswith(".html") else None


def file_at(end: Resolution, resolver: Resolver) -> str | None:
    """The file of the site at which moves end."""
    if not end.moved or end.kind is not Kind.HREF:
        return None
    file = unquote(bare(end.page))
    is_there = file in resolver.files if resolver.files else file.startswith(FILE_FOLDERS)
    return file if is_there else None


def is_spelled_as_page(move: Move, page_suffix: str = ".html") -> bool:
    """Whether the old name was written with a suffix that only a page or its source has."""
    written = Place.of(move.written or move.old).page.partition("?")[0]
    is_stripped = written.endswith(SUFFIXES) and not move.old.endswith(SUFFIXES)
    return is_stripped or written.endswith((".html", page_suffix or ".html"))


def former_downloads(moves: list[Move], is_source: Callable[[str], bool]) -> Iterator[Move]:
    """Aliases for the files that moved in the sources, whose URLs came from their old paths."""
    ends = {move.new for move in moves}.difference(move.old for move in moves)
    names = list(filter(is_source, sorted(ends)))
    earlier: dict[str, list[Move]] = {}
    for move in moves if names else ():
        earlier.setdefault(move.new, []).append(move)
    while names:
        for move in earlier.pop(names.pop(), ()):
            if move.kind is Kind.PAGE and is_file_pair(move.old, move.new):
                names.append(move.old)
                if not move.old.startswith(FILE_FOLDERS):
                    yield move._replace(old=download_of(move.old), origin=Origin.ALIAS)


def file_moves(resolver: Resolver) -> dict[str, str]:
    """Each old file, with the file that it is a copy of. Raises `InputError` past the limit."""
    live = resolver.pages
    names = [
        old
        for table in resolver.tables
        for old, move in table.pages.items()
        if move.new not in live and ("." in old or old[0] == "_" or not old[-1].islower())
    ]
    copies = {old: file for old in names if (file := file_behind(resolver, old))}
    wildcards = [m for table in resolver.tables for m in table.wildcards if "#" not in m.old]
    targets = Patterns((move.new, move) for move in wildcards if "*" in move.new)
    ends = [
        file
        for file in ((*resolver.files, *copies) if targets else ())
        for move, _ in targets.matches(file)
        if move.new != "*" or file in copies or not _IS_FURNITURE(file)
    ]
    if ends:
        table = Table({move.old: move for move in reversed(wildcards)})
        names = OldPages(Resolver([table], Live(dict.fromkeys(ends)))).all()
        copies |= {old: file for old in names if (file := file_behind(resolver, old))}
    return dict(sorted(copies.items()))
