"""How docnames become files and URLs, and how a URL leads back to a docname.

`a` and `a/index` are two docnames, but one URL under `dirhtml`. Only this file knows that.
"""

from __future__ import annotations

import hashlib
import posixpath
import re
import unicodedata
from collections.abc import Collection, Container, Iterable
from dataclasses import dataclass
from urllib.parse import quote, unquote

from sphinx_compiler_links.moves.names import Place, bare, is_external, quote_url, split_directive

# Sphinx copies files into these, and people link to them.
FILE_FOLDERS = ("_static/", "_downloads/", "_images/")

# A docname may end in any dotted word, but hardly in one of these.
_IS_FILE_SUFFIX = re.compile(
    r"\.(?:pdf|epub|docx?|xlsx?|pptx?|od[pst]|png|jpe?g|gif|svg|webp|avif|ico|eps|tiff?"
    r"|mp[34]|webm|mov|wav|ogg|zip|tar|t?gz|bz2|xz|7z|whl|jar|deb|rpm|exe|msi|dmg|iso"
    r"|txt|[ct]sv|json|xml|ya?ml|toml|npz|h5|py|sh|js|css|ipynb|woff2?|ttf)"
).fullmatch
_NEEDS_NO_QUOTING = re.compile(r"[\w./~-]*", re.ASCII).fullmatch


def index_of(folder: str) -> str:
    return f"{folder}/index" if folder else "index"


def folder_of(page: str) -> str | None:
    """`a` for `a/index`. None for a page that is no subfolder's index."""
    return page.removesuffix("/index") if page.endswith("/index") else None


def other_docname(page: str) -> str:
    """`a` for `a/index`, and back."""
    return folder_of(page) or index_of(page)


def without_slash(name: str) -> str:
    """`a` for `a/`, which stands for both `a` and `a/index`."""
    return name.removesuffix("/")


def docnames(name: str, folders: bool = False) -> tuple[str, ...]:
    """The docnames that a name stands for: two if it ends in `/`, or in a site of folders."""
    page = name.removesuffix("/")
    return (page, other_docname(page)) if folders or page != name else (page,)


def files_named(target: str) -> tuple[str, ...]:
    """The files that a move's target may stand for, if it is no page."""
    return target, f"{target}.html", f"{index_of(target.removesuffix('/'))}.html"


def download_of(source: str) -> str:
    """Where Sphinx puts a download, by its path in the sources."""
    digest = hashlib.md5(source.encode(errors="replace"), usedforsecurity=False).hexdigest()
    return f"_downloads/{digest}/{posixpath.basename(source)}"


def suffix_of(name: str) -> str:
    return posixpath.splitext(name)[1].lower()


def has_file_suffix(name: str) -> bool:
    """Whether the name is plainly a file's."""
    return bool(_IS_FILE_SUFFIX(suffix_of(name)))


def is_file_pair(old: str, file: str) -> bool:
    """Whether a copy of `file` can be what `old` was. Capitals mark a file such as `COPYING`."""
    suffix = suffix_of(old)
    if suffix != suffix_of(file):
        return False
    is_capitals = posixpath.basename(old).isupper() and posixpath.basename(file).isupper()
    return bool(suffix) or is_capitals or old.startswith(FILE_FOLDERS)


def without_page_ending(path: str) -> str:
    """A URL's path without what hosts add and drop at will: `.html`, `index` and a last `/`."""
    return re.sub(r"(?:/index)?(?:\.html|/)?$", "", path, count=1)


@dataclass(frozen=True)
class Layout:
    """How a builder names its files and URLs.

    `folders` is the layout of `dirhtml`. Files and URLs are relative to the site's root.
    """

    folders: bool = False
    file_suffix: str = ".html"
    link_suffix: str = ".html"
    # Old names that stand for a file as it is, like `page.html` in a site of folders.
    verbatim: frozenset[str] = frozenset()

    def file(self, page: str) -> str:
        if page in self.verbatim:
            return page
        if self.folders and page != "index" and not page.endswith("/index"):
            return f"{page}/index{self.file_suffix}"
        return page + self.file_suffix

    @property
    def builder(self) -> str:
        return "dirhtml" if self.folders else "html"

    def other(self) -> Layout:
        """That of the other builder, with the same suffix."""
        return Layout(not self.folders, self.file_suffix, self.file_suffix)

    def with_files(self, files: Iterable[str]) -> Layout:
        """For redirects at these paths, which become names of their own.

        Their links name a page's file, since `a` alone may be answered with `a/index.html`.
        """
        return Layout(self.folders, self.file_suffix, self.file_suffix, self.verbatim.union(files))

    def index_file(self, folder: str) -> str:
        """The file that answers for a folder."""
        return index_of(folder.removesuffix("/")) + self.file_suffix

    def docnames(self, page: str) -> tuple[str, ...]:
        """The docnames that have this page's URL, starting with its own."""
        return docnames(page, self.folders)

    def url(self, page: str) -> str:
        path = page if _NEEDS_NO_QUOTING(page) else quote(page, errors="replace")
        if page in self.verbatim:
            return path
        if not self.folders:
            return path + self.link_suffix
        if path == "index" or path.endswith("/index"):
            return path.removesuffix("index")
        return f"{path}/"

    def address(self, place: Place) -> str:
        """The URL of a place: from the site's root for a page, as it is for an external one."""
        if is_external(place.page):
            url, fragment = bare(place.page), quote_url(place.anchor)
        else:
            url, fragment = self.url(place.page), quote_fragment(place.anchor)
        return f"{url}#{fragment}" if fragment else url

    def has_suffix(self, file: str) -> bool:
        """Whether a file is named as pages are. With no suffix, a dot marks another kind."""
        if self.file_suffix:
            return file.endswith(self.file_suffix)
        return "." not in file.rpartition("/")[2]

    def page_of_file(self, file: str) -> str | None:
        """The docname whose file this is, if there can be one."""
        if not self.has_suffix(file):
            return None
        page = file.removesuffix(self.file_suffix)
        if self.folders and page != "index":
            return page.removesuffix("/index") if page.endswith("/index") else None
        return page

    def pages_at(self, url_path: str) -> tuple[str, ...]:
        """The docnames that a percent-encoded path from the site's root may stand for."""
        path = decoded(url_path)
        if not path or path in self.verbatim:
            return (path or "index",)
        if path.endswith("/"):
            return (path[:-1], f"{path}index") if self.folders else (f"{path}index",)
        for suffix in (self.file_suffix, self.link_suffix, ".html"):
            if suffix and path.endswith(suffix):
                page = path.removesuffix(suffix)
                return docnames(page, self.folders and page.endswith("/index"))
        return (path, f"{path}/index")

    def page_answering(self, path: str) -> str:
        """The page whose file answers for a decoded path that is no page's own URL.

        Servers add a last `/` to a folder's name, so `old.htm/index.html` answers for `old.htm`.
        """
        return without_slash(path) if self.folders else index_of(without_slash(path))

    def page_at(self, url_path: str, *known: Container[str]) -> str:
        """Of those docnames, the first that is known; or else the likeliest."""
        pages = self.pages_at(url_path)
        return next((page for page in pages if any(page in names for names in known)), pages[0])


def decoded(text: str) -> str:
    """A URL's path or fragment, as a name spells it."""
    return unicodedata.normalize("NFC", unquote(text))


def quote_fragment(anchor: str) -> str:
    if _NEEDS_NO_QUOTING(anchor):
        return anchor
    # A directive's escapes are part of its syntax.
    name, directive = split_directive(anchor)
    return quote(name, safe="!$&()*+,/:;=?@", errors="replace") + (
        directive and quote_url(directive)
    )


def finds_fragment(fragment: str, ids: Collection[str]) -> bool:
    """Whether a browser finds a place for a URL's fragment on a page with these ids."""
    fragment = split_directive(fragment)[0]
    if not fragment or (anchor := unquote(fragment)) in ids or anchor.lower() == "top":
        return True
    # A browser encodes the fragment, and tries that spelling first.
    return quote(fragment, safe="!#$%&'()*+,/:;=?@[\\]^{|}", errors="replace") in ids


def with_query(url: str, query: str) -> str:
    """`url` with `query` after its own query and before its fragment."""
    if not query:
        return url
    address, mark, fragment = url.partition("#")
    return f"{address}{'&' if '?' in address else '?'}{query}{mark}{fragment}"


def relative_url(source: str, target: str) -> str:
    """`target` as a link on the page `source`. Both start at the site's root, and are encoded."""
    if target.startswith(("https://", "http://", "/")):
        return target
    folder = source[: source.rfind("/") + 1]
    if folder and folder[0] != target[:1]:  # They share no folder, as with most moves.
        return "../" * folder.count("/") + target
    levels = 0
    while not target.startswith(folder):
        folder = folder[: folder.rfind("/", 0, -1) + 1]
        levels += 1
    rest = target[len(folder) :]
    if levels:
        return "../" * levels + rest
    # On its own, such a rest would be read as this very page, or as a scheme.
    return f"./{rest}" if not rest or rest[0] in "#?/" or ":" in rest else rest
