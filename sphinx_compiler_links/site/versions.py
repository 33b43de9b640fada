"""A folder with a built site for each version: which subfolders are versions, and which aliases."""

from __future__ import annotations

import os
import posixpath
import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from urllib.parse import unquote

from sphinx_compiler_links.files import StrPath, cause_of, read_bytes
from sphinx_compiler_links.findings import InputError
from sphinx_compiler_links.site.folder import ASSET_FOLDERS, PAGE_SUFFIXES, walk_files
from sphinx_compiler_links.site.inventory import INVENTORY_NAME
from sphinx_compiler_links.site.jump import read_jump
from sphinx_compiler_links.site.record import RECORD_NAME

_NUMBER = r"[vV]?(\d{1,9}(?:\.\d{1,9})*)"
_RELEASE = re.compile(rf"{_NUMBER}(?:\.x|\.post\d+)?", re.ASCII)
_PRE_RELEASE = re.compile(
    rf"{_NUMBER}[-._]?(?:a|b|c|rc|alpha|beta|pre|preview|dev)[-._]?\d*", re.ASCII | re.IGNORECASE
)
_BRANCHES = frozenset({"stable", "latest", "main", "master", "dev", "devel", "develop", "nightly"})
_SIGNS_OF_A_BUILD = (RECORD_NAME, INVENTORY_NAME, "searchindex.js", ".buildinfo")
# An alias may have a search page or a landing page of its own.
_MOST_REAL_PAGES_IN_AN_ALIAS = 10
_ORIGIN = re.compile(r"(?:https?:)?//[^/]*", re.IGNORECASE)


@dataclass(frozen=True)
class Version:
    """A subfolder. A copy of another version is a version of its own, not an alias."""

    name: str
    # The real version that it stands for, at the end of any chain of aliases.
    alias_of: str | None = None
    # An alias is a symlink, or else a folder of redirect pages.
    is_symlink: bool = False

    @property
    def release(self) -> tuple[int, ...] | None:
        return release_number(self.name)


def release_number(name: str) -> tuple[int, ...] | None:
    """`(2, 10)` for `2.10` and `v2.10`. None for a branch or a pre-release."""
    found = _RELEASE.fullmatch(name)
    return tuple(map(int, found[1].split("."))) if found else None


def newest_release_within(name: str) -> tuple[int, ...] | None:
    """The highest release that is no newer than this version, which may be a pre-release."""
    if not (found := _PRE_RELEASE.fullmatch(name)):
        return release_number(name)
    *leading, last = without_zeros(release_number(found[1]) or ()) or (0,)
    return (*leading, last - 1, 10**9)


def without_zeros(release: tuple[int, ...]) -> tuple[int, ...]:
    """`2.0.0` is no newer than `2.0`."""
    while release[-1:] == (0,):
        release = release[:-1]
    return release


def is_built_site(folder: StrPath) -> bool:
    """Whether Sphinx built into this very folder."""
    return any(os.path.exists(os.path.join(folder, name)) for name in _SIGNS_OF_A_BUILD)


def read_versions(root: StrPath, also: Collection[str] = ()) -> list[Version]:
    """Releases come first, the newest ahead; then the rest by name. Raises `InputError`.

    A version is a subfolder that Sphinx built into, or one with pages and a version's name, or
    an alias of such a folder. `also` gives further names that count as a version's.
    """
    try:
        folders = sorted(
            entry.name for entry in os.scandir(root) if entry.name[0] != "." and _is_folder(entry)
        )
    except OSError as error:
        path = os.fspath(root)
        raise InputError(f"cannot read the folder {path}: {cause_of(error)}", path) from None
    names = {name for name in folders if _is_version(os.path.join(root, name), name, also)}
    leads_to = {
        name: sibling
        for name in folders
        if (sibling := _linked_sibling(root, name, names) or _redirected_sibling(root, name, names))
    }
    versions = [
        Version(name, _end_of(name, leads_to), os.path.islink(os.path.join(root, name)))
        for name in folders
        if name in names or name in leads_to
    ]
    return sorted(versions, key=lambda version: version.release or (), reverse=True)


def refuse_versions(folder: str) -> None:
    """Raises `InputError` if the folder holds versions, where one of them is wanted."""
    for version in () if is_built_site(folder) else read_versions(folder):
        if version.release and is_built_site(path := os.path.join(folder, version.name)):
            raise InputError(f"{folder} holds versions; name one, such as {path}", folder)


def folder_behind(folder: str) -> str:
    """The sibling that a folder of redirect pages stands for, or else the folder itself."""
    root, name = os.path.split(os.path.abspath(folder))
    siblings = os.listdir(root) if os.access(root, os.R_OK) else []
    sibling = _redirected_sibling(root, name, siblings)
    if sibling and _is_version(os.path.join(root, sibling), sibling, ()):
        return os.path.normpath(os.path.join(folder, os.pardir, sibling))
    return folder


def other_folders(root: str, taken: Collection[str]) -> list[str]:
    """The subfolders that have pages, and are not among those taken."""
    names = sorted(set(os.listdir(root)).difference(taken, ASSET_FOLDERS))
    return [name for name in names if name[0] != "." and any(_pages(os.path.join(root, name)))]


def sibling_path(file: str, target: str, siblings: Collection[str]) -> tuple[str, str] | None:
    """The version and the path in it that a redirect in `file`, as in `stable/a.html`, leads to.

    An absolute target does not say where the root is, so its first version name counts.
    """
    path = unquote(re.split(r"[?#]", target)[0])
    if origin := _ORIGIN.match(path):
        path = path[origin.end() :] or "/"
    if path.startswith("/"):
        parts = path.split("/")
        start = next((index for index, part in enumerate(parts) if part in siblings), len(parts))
        name, _, rest = "/".join(parts[start:]).partition("/")
    else:
        joined = posixpath.normpath(posixpath.join(posixpath.dirname(file), path))
        name, _, rest = (f"{joined}/" if path.endswith("/") else joined).partition("/")
    return (name, rest) if name in siblings else None


def _is_folder(entry: os.DirEntry[str]) -> bool:
    return os.path.isdir(entry.path)  # `entry.is_dir` raises on a loop of symlinks.


def _is_version(folder: str, name: str, also: Collection[str]) -> bool:
    if is_built_site(folder):
        return True
    is_named_so = name in also or name in _BRANCHES or _RELEASE.fullmatch(name)
    return bool(is_named_so or _PRE_RELEASE.fullmatch(name)) and any(_pages(folder))


def _pages(folder: str) -> Iterator[str]:
    for file in walk_files(folder, ASSET_FOLDERS):
        if file.endswith(PAGE_SUFFIXES) and file != "404.html":
            yield file


def _linked_sibling(root: StrPath, name: str, versions: Collection[str]) -> str | None:
    path = os.path.join(root, name)
    if not os.path.islink(path):
        return None
    parent, sibling = os.path.split(os.path.realpath(path))
    return sibling if parent == os.path.realpath(root) and sibling in versions else None


def _redirected_sibling(root: StrPath, name: str, versions: Collection[str]) -> str | None:
    """The sibling that most pages lead into. With any real page, it must mirror that sibling."""
    votes: Counter[str | None] = Counter()
    mirrored: Counter[str] = Counter()
    real = 0
    for file in _pages(os.path.join(root, name)):
        try:
            jump = read_jump(read_bytes(os.path.join(root, name, file)))
        except InputError:
            continue
        if jump is None or jump.is_live:
            real += 1
            if real > _MOST_REAL_PAGES_IN_AN_ALIAS:
                return None
            continue
        end = sibling_path(f"{name}/{file}", jump.target or "", versions)
        if end is None or end[0] != name:
            votes[end[0] if end else None] += 1
        if end and file in {end[1], f"{end[1]}index.html"}:
            mirrored[end[0]] += 1
    sibling = votes.most_common(1)[0][0] if votes else None
    if sibling is None or not real:
        return sibling
    pages = sum(1 for _ in _pages(os.path.join(root, sibling)))
    return sibling if mirrored[sibling] > max(real, pages / 2) else None


def _end_of(name: str, leads_to: dict[str, str]) -> str | None:
    """None for a real version, and for aliases that only lead to each other."""
    end = name
    for _ in leads_to:
        end = leads_to.get(end, end)
    return None if end in leads_to or end == name else end
