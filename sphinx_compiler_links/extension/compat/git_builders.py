"""rediraffe's two git builders, shown every page move, whichever setting declared it."""

from __future__ import annotations

import os
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

from sphinx.application import Sphinx

from sphinx_compiler_links.extension.compat.peers import REDIRAFFE_MOVES
from sphinx_compiler_links.extension.declare import declare
from sphinx_compiler_links.extension.link import Links, link
from sphinx_compiler_links.extension.warnings import warn
from sphinx_compiler_links.findings import Finding, InputError
from sphinx_compiler_links.moves.file import append_lines
from sphinx_compiler_links.moves.layout import docnames
from sphinx_compiler_links.moves.old_names import old_pages_within_limit
from sphinx_compiler_links.moves.resolver import Outcome


def extend(app: Sphinx, module_name: str) -> None:
    module = import_module(module_name)
    for name in ("CheckRedirectsDiffBuilder", "WriteRedirectsDiffBuilder"):
        app.add_builder(_seeing_all_moves(app, getattr(module, name)), override=True)


def _seeing_all_moves(app: Sphinx, their_builder: Any) -> Any:
    class GitBuilder(their_builder):  # type: ignore[misc]
        def init(self) -> None:
            app.env.find_files(app.config, self)
            _compare(app, super().init, writes=self.name == "rediraffewritediff")

    return GitBuilder


def _compare(app: Sphinx, run_theirs: Callable[[], None], writes: bool) -> None:
    """Their builders read one setting, so it stands for all moves while they run."""
    config, declarations = app.config, declare(app)
    links = link(app, declarations, are_read=False)
    findings, moves = [*declarations.findings, *links.findings], dict(_source_files(app, links))
    original = config[REDIRAFFE_MOVES]
    try:
        if declarations.unreadable:
            app.statuscode = 1
        elif writes and declarations.files:
            # rediraffe's own file is the last, if there is one.
            is_file = isinstance(original, str | os.PathLike)
            _run_and_append(app, moves, run_theirs, declarations.files[-1 if is_file else 0])
        else:
            config[REDIRAFFE_MOVES] = moves
            run_theirs()
    except (subprocess.CalledProcessError, OSError, InputError) as error:
        app.statuscode = 1
        cause = (
            error.message if isinstance(error, InputError) else f"git could not compare: {error}"
        )
        findings.append(Finding("invalid", cause))
    finally:
        config[REDIRAFFE_MOVES] = original
    warn(findings, declarations.conf, config)


def _run_and_append(
    app: Sphinx, moves: dict[str, str], run_theirs: Callable[[], None], moves_file: str
) -> None:
    """They append to a list in their own format; its new lines then go to the user's file."""
    listed = "".join(f'"{old}" "{new}"\n' for old, new in moves.items())
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "redirects.txt")
        copy.write_text(listed, encoding="utf-8")
        app.config[REDIRAFFE_MOVES] = str(copy)
        run_theirs()
        added = copy.read_text(encoding="utf-8").removeprefix(listed).splitlines()
    if added:
        append_lines(moves_file, added)


def _source_files(app: Sphinx, links: Links) -> Iterator[tuple[str, str]]:
    """Git reports files, so each old page is listed with every source suffix."""
    resolver, documents = links.resolver, app.env.found_docs
    declared = links.catalog.moves.pages.pages
    for page in {*old_pages_within_limit(resolver), *declared}:
        end = resolver.resolve(page)
        if page not in declared and end.outcome not in {Outcome.MOVED, Outcome.GONE}:
            continue
        new = os.fspath(app.env.doc2path(end.page, False)) if end.page in documents else end.page
        for name in docnames(declared[page].old) if page in declared else (page,):
            for suffix in app.config.source_suffix:
                yield name + suffix, new
