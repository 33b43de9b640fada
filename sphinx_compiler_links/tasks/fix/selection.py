"""Which files `fix` reads."""

from __future__ import annotations

import io
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from sphinx_compiler_links.files import Text, cause_of, read_bytes
from sphinx_compiler_links.findings import InputError
from sphinx_compiler_links.site.record import RECORD_NAME
from sphinx_compiler_links.tasks.exclude import Excludes

_VERSION_CONTROL = frozenset({".git", ".hg", ".svn", ".bzr", ".jj", ".sl", "_darcs", "CVS"})
_USUAL_MOVES_FILE = "moves.txt"


class Selected(NamedTuple):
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
    folders = [("", _ignoring(real_top))]
    while folders:
        folder, is_ignored = folders.pop()
        try:
            entries = sorted(os.scandir(os.path.join(top, folder)), key=lambda entry: entry.name)
        except OSError as error:
            path = os.path.join(top, folder)
            problem = f"cannot read the folder {path}: {cause_of(error)}"
            yield Selected(path, os.path.join(real_top, folder), problem=problem)
            continue
        subfolders = []
        for entry in entries:
            name, is_folder = os.path.join(folder, entry.name), entry.is_dir(follow_symlinks=False)
            real_path = os.path.join(real_top, name)
            if (
                entry.name in _VERSION_CONTROL
                or entry.name == _USUAL_MOVES_FILE
                or excludes.match(name)
                or is_ignored(real_path, is_folder)
            ):
                continue
            if is_folder:
                has_own_rules = os.path.lexists(os.path.join(real_path, ".git"))
                subfolders.append((name, _ignoring(real_path) if has_own_rules else is_ignored))
            elif entry.is_file(follow_symlinks=False):
                yield Selected(os.path.join(shown_top, name), real_path)
        folders += reversed(subfolders)


def _ignoring(folder: str) -> Callable[[str, bool], bool]:
    """Whether git ignores a path below a folder. If it ignores the folder, all of it is wanted."""
    # Imported late: a hook that names its files has no use for it.
    from dulwich.errors import NotGitRepository
    from dulwich.ignore import IgnoreFilter, IgnoreFilterManager, read_ignore_patterns
    from dulwich.repo import Repo

    class Rules(IgnoreFilterManager):
        """Like git, and unlike dulwich, it passes over a byte order mark or an unreadable file."""

        def _load_path(self, path: str) -> IgnoreFilter | None:
            return rules_in(os.path.join(self._top_path, path), self._ignorecase)

    @cache
    def rules_in(folder: str, ignores_case: bool) -> IgnoreFilter | None:
        with suppress(InputError):
            content = Text.of(read_bytes(os.path.join(folder, ".gitignore"))).content
            return IgnoreFilter(read_ignore_patterns(io.BytesIO(content)), ignores_case)
        return None

    tracked: set[str] = set()
    try:
        with Repo.discover(folder) as repository:
            top, rules = repository.path, Rules.from_repo(repository)
            files = [] if repository.bare else map(os.fsdecode, repository.open_index())
            tracked.update(
                p.as_posix() for file in files for p in (Path(file), *Path(file).parents)
            )
    except NotGitRepository:
        top, rules = folder, Rules(folder, [], ignorecase=False)
    except Exception as error:  # dulwich has no one class for a repository that it cannot read.
        cure = "name the files, or a copy of the folder"
        raise InputError(f"cannot tell what git ignores in {folder}: {error!r}; {cure}") from None

    def is_ignored(path: str, is_folder: bool) -> bool:
        name = os.path.relpath(path, top).replace(os.sep, "/")
        return name not in tracked and bool(rules.is_ignored(name + "/" * is_folder))

    is_wanted_whole = folder != top and is_ignored(folder, True)
    return (lambda path, is_folder: False) if is_wanted_whole else is_ignored
