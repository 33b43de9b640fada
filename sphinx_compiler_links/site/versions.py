"""A folder with a built site for each version: which subfolders are versions, and which aliases."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import unquote

from packaging.version import InvalidVersion, Version

from sphinx_compiler_links.files import StrPath, unreadable_folder
from sphinx_compiler_links.findings import InputError
from sphinx_compiler_links.moves.layout import Layout
from sphinx_compiler_links.site.folder import ASSET_FOLDERS, FolderStore
from sphinx_compiler_links.site.infer_layout import OPTIONS_FILE
from sphinx_compiler_links.site.inventory import INVENTORY_NAME
from sphinx_compiler_links.site.open import read_record
from sphinx_compiler_links.site.page import parse_redirect
from sphinx_compiler_links.site.record import RECORD_NAME
from sphinx_compiler_links.site.redirect import Redirect
from sphinx_compiler_links.site.url import SiteUrls

_BRANCHES = frozenset({"stable", "latest", "main", "master", "dev", "devel", "develop", "nightly"})
_SIGNS_OF_A_BUILD = (RECORD_NAME, INVENTORY_NAME, "searchindex.js", ".buildinfo")
# An alias may have a search page or a landing page of its own.
_MOST_REAL_PAGES_IN_AN_ALIAS = 10


@dataclass(frozen=True)
class VersionFolder:
    """A subfolder. A copy of another version is a version of its own, not an alias."""

    name: str
    # The real version that it stands for, at the end of any chain of aliases.
    alias_of: str | None = None
    # An alias is a symlink, or else a folder of redirect pages.
    is_symlink: bool = False

    @property
    def release(self) -> Version | None:
        return release_number(self.name)


def version_number(name: str) -> Version | None:
    """For a name such as `2.10`, `v2.10`, `2.x` or `3.0rc1`. None for a branch."""
    with suppress(InvalidVersion):
        # A date or `1.0-2` would parse as a post-release, and `2.0+x` as a local one.
        if re.fullmatch(r"[\w.-]{1,64}", name, re.ASCII) and not re.search(r"\d-\d", name):
            number = Version(name.removesuffix(".x"))
            return number if number.is_prerelease else Version(number.base_version)
    return None


def release_number(name: str) -> Version | None:
    """None for a branch or a pre-release."""
    number = version_number(name)
    return None if number is None or number.is_prerelease else number


def is_built_site(folder: StrPath) -> bool:
    """Whether Sphinx built into this very folder."""
    return any(os.path.exists(os.path.join(folder, name)) for name in _SIGNS_OF_A_BUILD)


def is_version_name(name: str) -> bool:
    return name in _BRANCHES or version_number(name) is not None


def nested_sites(files: Iterable[str]) -> tuple[str, ...]:
    """The subfolders that another site was built into, each with a last `/`."""
    signs = tuple(f"/{sign}" for sign in (*_SIGNS_OF_A_BUILD, OPTIONS_FILE, "sitemap.xml"))
    marks = (file for file in files if file.endswith(signs))
    folders = {file[: 1 - len(sign)] for file in marks for sign in signs if file.endswith(sign)}
    return tuple(sorted(folders))


def listed_files(folder: str) -> list[str]:
    """The pages and redirect pages of the site in a folder, by its record or its inventory."""
    site = None
    with suppress(InputError):
        site = read_record(folder)
    site = site or FolderStore(folder).inventory("")
    if site is None:
        return []
    return [
        *map(site.layout.file, (*site.pages, *site.redirects)),
        *site.copies,
        *site.legacy_pages,
    ]


def read_versions(root: StrPath, also: Collection[str] = ()) -> list[VersionFolder]:
    """Releases come first, the newest ahead; then the rest by name. Raises `InputError`.

    A version is a subfolder that Sphinx built into, or one with pages and a version's name, or
    an alias of such a folder. `also` gives further names that count as a version's.
    """
    try:
        folders = sorted(
            entry.name for entry in os.scandir(root) if entry.name[0] != "." and _is_folder(entry)
        )
    except OSError as error:
        raise unreadable_folder(os.fspath(root), error) from None
    names = {name for name in folders if _is_version(os.path.join(root, name), name, also)}
    if not names:
        return []  # The search for aliases would read pages of every folder.
    leads_to = {
        name: sibling
        for name in folders
        if (sibling := _linked_sibling(root, name, names) or _redirected_sibling(root, name, names))
    }
    versions = [
        VersionFolder(name, _end_of(name, leads_to), os.path.islink(os.path.join(root, name)))
        for name in folders
        if name in names or name in leads_to
    ]
    oldest = Version("0.dev0")
    return sorted(versions, key=lambda version: version.release or oldest, reverse=True)


def versions_in(location: str) -> list[str]:
    """The real versions, if this is a folder of them and no site itself. Raises `InputError`."""
    is_source = os.path.isfile(os.path.join(location, "conf.py"))
    if not os.path.isdir(location) or is_source or is_built_site(location):
        return []
    versions = read_versions(location)
    names = [version.name for version in versions if not version.alias_of]
    if any(is_version_name(n) and is_built_site(os.path.join(location, n)) for n in names):
        return names
    # A site may have a folder `dev` too, or another site in `api`. Then it has pages beside them.
    pages = {name for name in os.listdir(location) if name.endswith(".html")}
    is_site = not names or pages - {"index.html", "404.html"} or _BRANCHES.issuperset(names)
    return [] if is_site or other_folders(location, [v.name for v in versions]) else names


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
    folders = {name: FolderStore(os.path.join(root, name)) for name in names if name[0] != "."}
    return [name for name, store in folders.items() if any(_pages(store))]


def _sibling_path(
    file: str, redirect: Redirect, siblings: Collection[str]
) -> tuple[str, str] | None:
    """The version and the path in it that a redirect in `file`, as in `stable/a.html`, leads to.

    An absolute target does not say where the root is, so its first version name counts.
    """
    urls = SiteUrls()
    url = redirect.url_of(redirect.target, urls.of_file(file)) if redirect.target else None
    if url is None:
        return None
    path = urls.path_of(url)
    parts = unquote(url.path if path is None else path).split("/")
    for index, part in enumerate(parts if path is None else parts[:1]):
        if part in siblings:
            return part, "/".join(parts[index + 1 :])
    return None


def _is_folder(entry: os.DirEntry[str]) -> bool:
    return os.path.isdir(entry.path)  # `entry.is_dir` raises on a loop of symlinks.


def _is_version(folder: str, name: str, also: Collection[str]) -> bool:
    if is_built_site(folder):
        return True
    return (name in also or is_version_name(name)) and any(_pages(FolderStore(folder)))


def _pages(store: FolderStore) -> Iterator[str]:
    return (file for file in store.own_page_files() if file != "404.html")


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
    store = FolderStore(os.path.join(root, name))
    for file in _pages(store):
        if (content := store.read(file)) is None:
            continue
        redirect = parse_redirect(content)
        if redirect is None or redirect.is_live:
            real += 1
            if real > _MOST_REAL_PAGES_IN_AN_ALIAS:
                return None
            continue
        end = _sibling_path(f"{name}/{file}", redirect, versions)
        if end is None or end[0] != name:
            votes[end[0] if end else None] += 1
        if end and file in {end[1], Layout().index_file(end[1])}:
            mirrored[end[0]] += 1
    sibling = votes.most_common(1)[0][0] if votes else None
    if sibling is None or not real:
        return sibling
    pages = sum(1 for _ in _pages(FolderStore(os.path.join(root, sibling))))
    return sibling if mirrored[sibling] > max(real, pages / 2) else None


def _end_of(name: str, leads_to: dict[str, str]) -> str | None:
    """None for a real version, and for aliases that only lead to each other."""
    end = name
    for _ in leads_to:
        end = leads_to.get(end, end)
    return None if end in leads_to or end == name else end
