"""The moves that a project declares, from our setting and from the other tools'."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress

from sphinx.application import Sphinx

from sphinx_compiler_links.extension.conf_lines import ConfLines
from sphinx_compiler_links.extension.peers import FORK, REREDIRECTS
from sphinx_compiler_links.extension.reredirects import Reredirects
from sphinx_compiler_links.extension.settings import wrong_type
from sphinx_compiler_links.findings import Finding, InputError
from sphinx_compiler_links.moves.file import MAX_MOVES, TOO_MANY, Declared, read_moves
from sphinx_compiler_links.moves.layout import Layout
from sphinx_compiler_links.moves.names import GONE, Move, is_url, parse_move, with_suffixes
from sphinx_compiler_links.moves.table import MoveSet
from sphinx_compiler_links.site.model import Site
from sphinx_compiler_links.site.record import check_moves

OUR_SETTING = "compiler_links_moves"
REDIRAFFE_SETTING = "rediraffe_redirects"


class Declarations:
    def __init__(self, app: Sphinx, lines: ConfLines) -> None:
        self._app = app
        self._lines = lines
        file_suffix = getattr(app.config, "html_file_suffix", None) or ""
        self._suffixes = with_suffixes([*app.config.source_suffix, file_suffix])
        self.declared = Declared()
        # A list could not be read, so the build must fail whether or not it has `-W`.
        self.unreadable = False
        # The moves files, rediraffe's last.
        self.files: list[str] = []
        self.from_reredirects: set[Move] = set()
        self._read_ours()
        self._read_rediraffe()

    def add_reredirects(self, layout: Layout, live_pages: Iterable[str]) -> Layout:
        """Its targets are URLs, so they need the layout, which then also has its literal files."""
        if REREDIRECTS not in self._app.extensions:
            return layout
        pages = {*live_pages, *(move.old.removesuffix("/") for move in self.declared.moves)}
        value = self._app.config.redirects or {}
        theirs = Reredirects(value, self._lines, layout, self._app.env.found_docs, pages)
        self.from_reredirects = set(theirs.declared.moves)
        self.declared.extend(theirs.declared)
        return theirs.layout

    def move_set(self, last_build: Site | None) -> MoveSet:
        """The last build's moves stand in for a list that cannot be read, so no URL is lost."""
        moves = self.declared.moves
        if last_build and not self.declared.complete:
            with suppress(InputError):
                check_moves(last_build, "")
                missing = last_build.moves.keys() - {move.old for move in moves}
                moves = [*moves, *(Move(old, last_build.moves[old]) for old in sorted(missing))]
        return MoveSet(moves)

    def _read_ours(self) -> None:
        value = self._app.config[OUR_SETTING]
        for source in value if isinstance(value, list | tuple) else [value]:
            self.declared.extend(self._read(OUR_SETTING, source, self._app.confdir))

    def _read_rediraffe(self) -> None:
        declared = self._read(
            REDIRAFFE_SETTING, self._app.config[REDIRAFFE_SETTING], self._app.srcdir
        )
        if FORK in self._app.extensions:
            declared.moves = [_as_the_fork_means(move) for move in declared.moves]
        self.declared.extend(declared)

    def _read(self, setting: str, source: object, folder: os.PathLike[str]) -> Declared:
        if source is None or source == "":
            return Declared()
        if not isinstance(source, Mapping | str | os.PathLike):
            wanted = "a dict or a path" + (", or a list of these" if setting == OUR_SETTING else "")
            finding = self._lines.invalid(setting, wrong_type(source, wanted).message)
            return Declared(findings=[finding], complete=False)
        try:
            if isinstance(source, Mapping):
                return self._from_dict(setting, source)
            self.files.append(os.path.join(folder, source))
            return self._within_limit(read_moves(self.files[-1], self._suffixes))
        except InputError as error:
            self.unreadable = True
            finding = self._lines.about_file(setting, error)
            return Declared(findings=[finding], complete=False)

    def _within_limit(self, declared: Declared) -> Declared:
        if len(self.declared.moves) + len(declared.moves) > MAX_MOVES:
            raise InputError(f"together, the lists have {TOO_MANY}")
        return declared

    def _from_dict(self, setting: str, pairs: Mapping[object, object]) -> Declared:
        if len(self.declared.moves) + len(pairs) > MAX_MOVES:
            raise InputError(f"it has {TOO_MANY}")
        declared, file = Declared(), self._lines.file
        for old, new in pairs.items():
            try:
                if type(old) is not str or type(new) is not str:
                    old, new = _text(old), _text(new)
                declared.moves.append(parse_move(old, new, self._suffixes, file))
            except InputError as error:
                message = f"{setting}: {error.message}"
                declared.findings.append(Finding("invalid", message, file, link=str(old)))
        return declared


def _text(name: object) -> str:
    if not isinstance(name, str | os.PathLike):
        cure = f"; write {GONE!r} for a page that is gone" if name is None else ""
        raise InputError(f"a name {wrong_type(name, 'text').message}{cure}")
    return os.fspath(name)


def _as_the_fork_means(move: Move) -> Move:
    """There, `old/* new/` moves a whole folder."""
    if not move.old.endswith("*") or "*" in move.new or move.new == GONE or is_url(move.new):
        return move
    folder = move.old[: move.old.rfind("/") + 1]
    return move._replace(old=f"{folder}*", new=f"{move.new.removesuffix('/')}/*")
