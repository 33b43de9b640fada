"""Which files `fix` reads."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from sphinx_compiler_links.files import is_temporary, unreadable_folder
from sphinx_compiler_links.site.record import RECORD_NAME
from sphinx_compiler_links.tasks.exclude import Excludes
from sphinx_compiler_links.tasks.fix.ignored import Ignored

_VERSION_CONTROL = frozenset({".git", ".hg", ".svn", ".bzr", ".jj", ".sl", "_darcs", "CVS"})
_USUAL_MOVES_FILE = "moves.txt"


class Selected(NamedTuple):
    """A file to read."""

    path: str
    # With no symlink in it, so each file has one.
    real_path: str
    is_named: bool = False
    # Why a folder could not be listed.
    problem: str | None = None


def select_files(
    paths: Iterable[str], excludes: Excludes, moves_files: Iterable[str]
) -> list[Selected]:
    """Each file once, in a fixed order. Lists of moves hold old URLs on purpose, and stay out."""
    files: dict[str, Selected] = {}
    for path in paths:
        if os.path.isdir(path):
            for file in _walk(path, excludes):
                files.setdefault(file.real_path, file)
        else:
            real_path = os.path.realpath(path)
            files[real_path] = Selected(path, real_path, is_named=True)
    for path in moves_files:
        files.pop(os.path.realpath(path), None)
    return [file for file in files.values() if os.path.basename(file.path) != RECORD_NAME]


def _walk(top: str, excludes: Excludes) -> Iterator[Selected]:
    """Symlinks are not followed: they lead to a file that is met anyway, or out of the folder."""
    real_top = os.path.realpath(top)
    shown_top = "" if os.path.normpath(top) == "." else top
    excludes = excludes.below(top)
    folders = [("", Ignored.at(real_top))]
    while folders:
        folder, ignored = folders.pop()
        try:
            entries = sorted(os.scandir(os.path.join(top, folder)), key=lambda entry: entry.name)
        except OSError as error:
            path = os.path.join(top, folder)
            problem = unreadable_folder(path, error).message
            yield Selected(path, os.path.join(real_top, folder), problem=problem)
            continue
        subfolders = []
        for entry in entries:
            name, is_folder = os.path.join(folder, entry.name), entry.is_dir(follow_symlinks=False)
            real_path = os.path.join(real_top, name)
            if (
                entry.name in _VERSION_CONTROL
                or entry.name == _USUAL_MOVES_FILE
                or is_temporary(entry.name)
                or excludes.match(name)
                or ignored.match(real_path, is_folder=is_folder)
            ):
                continue
            if is_folder:
                subfolders.append((name, ignored.below(real_path)))
            elif entry.is_file(follow_symlinks=False):
                yield Selected(os.path.join(shown_top, name), real_path)
        folders += reversed(subfolders)
