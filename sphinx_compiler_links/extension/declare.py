"""The first stage, before any document is read: the settings, and the lists of moves."""

from __future__ import annotations

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from sphinx.application import Sphinx

from sphinx_compiler_links.extension.compat import peers
from sphinx_compiler_links.extension.compat.reredirects import read_reredirects
from sphinx_compiler_links.extension.conf_file import ConfFile
from sphinx_compiler_links.extension.previous import Previous, read_previous
from sphinx_compiler_links.extension.project import Project, foreseen_pages, read_project
from sphinx_compiler_links.extension.settings import Settings, read_settings, wrong_type
from sphinx_compiler_links.findings import Finding, InputError
from sphinx_compiler_links.moves.catalog import Catalog
from sphinx_compiler_links.moves.copies import former_downloads
from sphinx_compiler_links.moves.file import (
    MAX_MOVES,
    TOO_MANY,
    Declared,
    read_moves,
    refuse_dashes,
)
from sphinx_compiler_links.moves.layout import without_slash
from sphinx_compiler_links.moves.names import GONE, Move, is_reference, parse_move, with_suffixes
from sphinx_compiler_links.moves.resolver import Live
from sphinx_compiler_links.moves.table import MoveSet
from sphinx_compiler_links.site.addresses import OwnSite
from sphinx_compiler_links.site.record import check_moves

MOVES_SETTING = "compiler_links_moves"


class Declarations(NamedTuple):
    """The settings, the lists of moves and the last record, before any document is read."""

    conf: ConfFile
    settings: Settings
    project: Project
    previous: Previous
    # What written names are read against.
    site: OwnSite
    suffixes: tuple[str, ...]
    moves: list[Move]
    # The moves files, rediraffe's last.
    files: list[str]
    # False if some moves could not be read. Then no redirect page is taken away.
    complete: bool
    # A whole list could not be read, so the build must fail whether or not it has `-W`.
    unreadable: bool
    findings: list[Finding]

    def stand_ins(self) -> MoveSet:
        """The last build's moves, in place of a list that cannot be read, so no URL is lost."""
        if self.previous.site and not self.complete:
            with suppress(InputError):
                check_moves(self.previous.site, "")
                return self.previous.site.catalog().moves
        return MoveSet()


def declare(app: Sphinx, *, with_record: bool = True) -> Declarations:
    """Only one call of a build may be `with_record`, since that sets a damaged one aside."""
    conf = ConfFile(app.confdir)
    settings, findings = read_settings(app, conf)
    project = read_project(app)
    reads_record = with_record and project.writes_site
    previous = read_previous(app.outdir, project.layout) if reads_record else Previous()
    live = Live(
        dict.fromkeys(foreseen_pages(app, project)), project.copied_files, project.layout.folders
    )
    site = OwnSite(filter(None, [settings.own_base, *settings.legacy_bases]), project.layout, live)
    lists, value = _Lists(app, conf, site), app.config[MOVES_SETTING]
    declared = lists.declared
    for source in value if isinstance(value, list | tuple) else [value]:
        declared.extend(lists.read(MOVES_SETTING, source, app.confdir))
    theirs = lists.read(peers.REDIRAFFE_MOVES, app.config[peers.REDIRAFFE_MOVES], app.srcdir)
    declared.extend(replace(theirs, moves=peers.as_rediraffe_means(app, theirs.moves)))
    if peers.REREDIRECTS in app.extensions:
        # Its targets are URLs, so they need the layout, which then also has its literal files.
        olds = (without_slash(move.old) for move in declared.moves)
        pages = {*live.pages, *olds}
        presets = Catalog(presets=settings.presets, bases=settings.bases).resolver(Live(live.pages))
        theirs, layout = read_reredirects(app, conf, project, pages, presets)
        declared.extend(theirs)
        project = project._replace(layout=layout)
    declared = site.read_addresses(declared)
    declared.moves += _download_aliases(app, declared.moves, live)
    return Declarations(
        conf,
        settings,
        project,
        previous,
        site,
        lists.suffixes,
        declared.moves,
        lists.files,
        declared.complete,
        lists.unreadable,
        [*filter(None, [previous.finding]), *findings, *declared.findings],
    )


def _download_aliases(app: Sphinx, moves: list[Move], live: Live) -> list[Move]:
    def is_source(name: str) -> bool:
        is_known = name in live.pages or name in live.files
        return not is_known and os.path.isfile(os.path.join(app.srcdir, name))

    dotted = [move for move in moves if "." in move.new and not is_reference(move.new)]
    aliases = list(former_downloads(dotted, is_source))
    written = {move.old for move in moves} if aliases else ()
    return [alias for alias in aliases if alias.old not in written]


class _Lists:
    """Reads dicts and files, and counts their moves against the limit."""

    def __init__(self, app: Sphinx, conf: ConfFile, site: OwnSite) -> None:
        self._conf = conf
        self._site = site
        file_suffix = getattr(app.config, "html_file_suffix", None) or ""
        self.suffixes = with_suffixes([*app.config.source_suffix, file_suffix])
        self.declared = Declared()
        self.files: list[str] = []
        self.unreadable = False

    def read(self, setting: str, source: object, folder: os.PathLike[str]) -> Declared:
        if source is None or source == "":
            return Declared()
        if not isinstance(source, Mapping | str | os.PathLike):
            wanted = "a dict or a path" + (
                ", or a list of these" if setting == MOVES_SETTING else ""
            )
            finding = self._conf.invalid(setting, wrong_type(source, wanted).message)
            return Declared(findings=[finding], complete=False)
        try:
            if isinstance(source, Mapping):
                return self._from_dict(setting, source)
            self.files.append(os.path.join(folder, source))
            return self._within_limit(read_moves(self.files[-1], self.suffixes, self._site))
        except InputError as error:
            self.unreadable = True
            finding = self._conf.about_file(setting, error)
            return Declared(findings=[finding], complete=False)

    def _within_limit(self, declared: Declared) -> Declared:
        if len(self.declared.moves) + len(declared.moves) > MAX_MOVES:
            raise InputError(f"together, the lists have {TOO_MANY}")
        return declared

    def _from_dict(self, setting: str, pairs: Mapping[object, object]) -> Declared:
        if len(self.declared.moves) + len(pairs) > MAX_MOVES:
            raise InputError(f"it has {TOO_MANY}")
        declared, file, owns = Declared(), self._conf.file, self._site.owns
        for old, new in pairs.items():
            try:
                if type(old) is not str or type(new) is not str:
                    old, new = _text(old), _text(new)
                if len(new) <= 3:
                    refuse_dashes(new)
                declared.moves.append(parse_move(old, new, self.suffixes, file, is_own=owns))
            except InputError as error:
                message = f"{setting}: {error.message}"
                declared.findings.append(Finding("invalid", message, file, link=str(old)))
        return declared


def _text(name: object) -> str:
    if not isinstance(name, str | os.PathLike):
        cure = f"; write {GONE!r} for a page that is gone" if name is None else ""
        raise InputError(f"a name {wrong_type(name, 'text').message}{cure}")
    return os.fspath(name)
