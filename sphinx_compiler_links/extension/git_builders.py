"""rediraffe's two git builders, shown every page move, whichever setting declared it."""

from __future__ import annotations

import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

from sphinx.application import Sphinx

from sphinx_compiler_links.extension.build import Build
from sphinx_compiler_links.extension.declarations import REDIRAFFE_SETTING
from sphinx_compiler_links.extension.report import warn
from sphinx_compiler_links.findings import Finding, InputError
from sphinx_compiler_links.moves.file import append_lines
from sphinx_compiler_links.moves.names import twin
from sphinx_compiler_links.moves.resolver import Outcome


def extend(app: Sphinx, module_name: str) -> None:
    module = import_module(module_name)
    for name in ("CheckRedirectsDiffBuilder", "WriteRedirectsDiffBuilder"):
        app.add_builder(_seeing_all_moves(app, getattr(module, name)), override=True)


def _seeing_all_moves(app: Sphinx, their_builder: Any) -> Any:
    class GitBuilder(their_builder):  # type: ignore[misc]
        def init(self) -> None:
            app.env.find_files(app.config, self)
            _compare(
                Build(app, time.time_ns()), super().init, writes=self.name == "rediraffewritediff"
            )

    return GitBuilder


def _compare(build: Build, run_theirs: Callable[[], None], writes: bool) -> None:
    """Their builders read one setting, so it stands for all moves while they run."""
    config, declarations = build.app.config, build.declarations
    original = config[REDIRAFFE_SETTING]
    try:
        if declarations.unreadable:
            build.app.statuscode = 1
        elif writes and declarations.files:
            # rediraffe's own file is the last, if there is one.
            is_file = isinstance(original, str | os.PathLike)
            _run_and_append(build, run_theirs, declarations.files[-1 if is_file else 0])
        else:
            config[REDIRAFFE_SETTING] = dict(_source_files(build))
            run_theirs()
    except (subprocess.CalledProcessError, OSError, InputError) as error:
        build.app.statuscode = 1
        cause = (
            error.message if isinstance(error, InputError) else f"git could not compare: {error}"
        )
        build.findings.append(Finding("invalid", cause))
    finally:
        config[REDIRAFFE_SETTING] = original
    warn(build.findings, build.lines, config)


def _run_and_append(build: Build, run_theirs: Callable[[], None], moves_file: str) -> None:
    """They append to a list in their own format; its new lines then go to the user's file."""
    listed = "".join(f'"{old}" "{new}"\n' for old, new in dict(_source_files(build)).items())
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "redirects.txt")
        copy.write_text(listed, encoding="utf-8")
        build.app.config[REDIRAFFE_SETTING] = str(copy)
        run_theirs()
        added = copy.read_text(encoding="utf-8").removeprefix(listed).splitlines()
    if added:
        append_lines(moves_file, added)


def _source_files(build: Build) -> Iterator[tuple[str, str]]:
    """Git reports files, so each old page is listed with every source suffix."""
    resolver, documents = build.view.resolver, build.env.found_docs
    declared = build.catalog.moves.pages.pages
    for page in {*build.view.old_pages, *declared}:
        end = resolver.resolve(page)
        if page not in declared and end.outcome not in {Outcome.MOVED, Outcome.GONE}:
            continue
        new = os.fspath(build.env.doc2path(end.page, False)) if end.page in documents else end.page
        is_folder = page in declared and declared[page].old.endswith("/")
        for name in (page, twin(page)) if is_folder else (page,):
            for suffix in build.app.config.source_suffix:
                yield name + suffix, new
