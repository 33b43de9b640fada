"""Mends the links of one file after another."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from sphinx_compiler_links.cores import Spread
from sphinx_compiler_links.files import Text, line_numbers, read_bytes, walk_files
from sphinx_compiler_links.findings import Finding, InputError
from sphinx_compiler_links.moves.catalog import Catalog
from sphinx_compiler_links.site.folder import ASSET_FOLDERS
from sphinx_compiler_links.site.links import ADD_RECORD, LinkMapper
from sphinx_compiler_links.site.model import Site
from sphinx_compiler_links.site.open import open_site
from sphinx_compiler_links.site.other_sites import DEAD_LINK, OtherSite
from sphinx_compiler_links.site.url import SiteUrls, Url, is_remote
from sphinx_compiler_links.site.versions import is_built_site, refuse_versions
from sphinx_compiler_links.tasks.fix.hrefs import BuiltRoot
from sphinx_compiler_links.tasks.fix.mend import Mend, mended
from sphinx_compiler_links.tasks.fix.proof import proved
from sphinx_compiler_links.tasks.fix.references import SourceRoot
from sphinx_compiler_links.tasks.fix.selection import Selected
from sphinx_compiler_links.tasks.fix.spelling import plain
from sphinx_compiler_links.tasks.fix.urls import Urls
from sphinx_compiler_links.tasks.progress import Progress
from sphinx_compiler_links.tasks.rewrite import UNCERTAIN, Rewrite, unreadable

_SNIFFED_BYTES = 8192
_NO_FILE = f"nothing under --root is the source of the new file; mend the move, or {ADD_RECORD}"


class Fixer:
    """What is live is told by `root`, or else by `record`."""

    def __init__(
        self,
        catalog: Catalog,
        record: Site | None,
        root: SourceRoot | BuiltRoot | None,
        others: Sequence[OtherSite] = (),
    ) -> None:
        self._root, self._arguments = root, (catalog, record, root, others)
        if self._root:
            catalog, resolver, layout = self._root.catalog, self._root.resolver, self._root.layout
        else:
            resolver = catalog.resolver(record.live() if record else None)
            layout = record.layout if record else None
        bases = (*catalog.bases.current, *catalog.bases.legacy)
        self._site_urls = SiteUrls(aliases=bases)
        self.lacks_base_url = bool(catalog.moves.pages) and not bases and not self._root
        cautious = self._root.cautious if self._root else None
        self._mapper = LinkMapper(catalog, resolver, layout, others)
        self._urls = Urls(
            self._mapper,
            LinkMapper(catalog, cautious, layout, others) if cautious else None,
            self._is_file,
            knows_live=resolver.live is not None,
        )

    def __reduce__(self) -> tuple[object, ...]:
        return Fixer, self._arguments

    def rewrites(
        self, files: Sequence[Selected], progress: Progress, spread: Spread
    ) -> Iterable[Rewrite]:
        found = filter(None, progress(spread(self._rewrite, files), "Mending links", len(files)))
        # An edit to a source rests on other sources, so none may change until all are judged.
        return list(found) if isinstance(self._root, SourceRoot) else found

    def _rewrite(self, file: Selected) -> Rewrite | None:
        """None for a binary file that the user did not name."""
        if file.problem:
            return unreadable(file.path, file.problem)
        if not file.is_named and _starts_as_binary(file.path):
            return None
        try:
            text = Text.of(read_bytes(file.path))
        except InputError as error:
            return unreadable(file.path, error.message)
        if text.is_binary and not file.is_named:
            return None
        mends = list(self._urls.mends(text.content, file.path))
        if self._root:
            shared = self._root.shared_urls(file.real_path) if mends else set()
            mends = [self._if_there(_unless_shared(mend, text.content, shared)) for mend in mends]
            mends += map(self._to_its_end, self._root.mends(file.real_path, text.content))
        mends = list(_apart(mends))
        if doubt := _doubt_about(file.path, text):
            mends = [mend._replace(doubt=doubt) if mend.new else mend for mend in mends]
        elif mends:
            language = self._root.language_of(file.real_path) if self._root else None
            mends = proved(text.content, mends, file.real_path, language)
        return _with_mends(file.path, text, mends)

    def _to_its_end(self, mend: Mend) -> Mend:
        """A relative link may move to a URL, which the next run must not change again."""
        if mend.new is None or not is_remote(mend.new):
            return mend
        if (unsettled := self._mapper.unsettled(mend.new)) and unsettled.is_dead:
            doubt = f"its moves lead to {mend.new}, and {unsettled.reason}"
            return mend._replace(new=None, doubt=doubt, is_dead=True)
        link = self._mapper.map(mend.new)
        return mend._replace(new=link.url) if link and not link.guessed else mend

    def _if_there(self, mend: Mend) -> Mend:
        if not mend.new or mend.doubt or not isinstance(self._root, SourceRoot):
            return mend
        is_missing = self._root.lacks_asset(self._path_of(plain(mend.new)))
        return mend._replace(doubt=_NO_FILE) if is_missing else mend

    def _is_file(self, link: str) -> bool:
        return bool(self._root and self._root.has_file(self._path_of(link)))

    def _path_of(self, link: str) -> str:
        """From the site's root. Empty for a link to another site."""
        url = Url.parse(link, self._site_urls.root)
        return (self._site_urls.path_of(url) if url else None) or ""


def read_root(
    folder: str | None, catalog: Catalog, record: Site | None, spread: Spread
) -> SourceRoot | BuiltRoot | None:
    """`--root`: a folder of sources or a built site. Raises `InputError`."""
    if folder is None:
        return None
    if not os.path.isdir(folder):
        raise InputError(f"--root {folder} is not a folder", folder)
    if _holds_sources(folder):
        return SourceRoot(folder, catalog, record)
    return BuiltRoot(
        folder, catalog, open_site(folder, urls=catalog.bases.current[:1], spread=spread)
    )


def _holds_sources(folder: str) -> bool:
    def has(*names: str) -> bool:
        return any(os.path.isfile(os.path.join(folder, name)) for name in names)

    if has("conf.py", "index.rst"):
        return True
    if is_built_site(folder):
        return False
    refuse_versions(folder)
    if has("index.md", "index.html"):
        return has("index.md")
    suffixes = [
        os.path.splitext(file)[1] for file in walk_files(folder, ASSET_FOLDERS.__contains__)
    ]
    sources, pages = sum(map(suffixes.count, (".rst", ".md", ".ipynb"))), suffixes.count(".html")
    if not sources and not pages:
        raise InputError(f"--root {folder} holds neither Sphinx sources nor HTML pages", folder)
    return sources >= pages


def _starts_as_binary(path: str) -> bool:
    """Spares reading a large binary file to its end. A full read reports any error."""
    with suppress(OSError), open(path, "rb") as file:
        # A character may be cut in two, so a file with a byte order mark is read whole.
        start = file.read(_SNIFFED_BYTES)
        return Text(start).is_binary and not Text.of(start[:4]).mark
    return False


def _doubt_about(path: str, text: Text) -> str | None:
    if text.is_binary:
        return "a link of another length could damage a binary file"
    if os.path.splitext(path)[1].lower() in {".po", ".pot"}:
        return "a message catalog splits long URLs, and must agree with its sources"
    return None


def _unless_shared(mend: Mend, content: bytes, shared: set[str]) -> Mend:
    old = plain(content[mend.start : mend.end].decode(errors="replace"))
    if mend.new is None or old not in shared:
        return mend
    return mend._replace(doubt="another file of its page has a link of that name; edit both")


def _apart(mends: Iterable[Mend]) -> Iterator[Mend]:
    """In order, without those that lie inside an earlier one."""
    end = 0
    for mend in sorted(mends, key=lambda mend: mend.start):
        if mend.start >= end:
            end = mend.end
            yield mend


def _with_mends(path: str, text: Text, mends: list[Mend]) -> Rewrite:
    changes, left = [], []
    lines = line_numbers(text.content, (mend.start for mend in mends))
    for (start, end, new, doubt, is_dead), line in zip(mends, lines, strict=True):
        old = text.content[start:end].decode(errors="replace")
        change = f"{old} -> {new}" if new else old
        if doubt or new is None:
            code = DEAD_LINK if is_dead else UNCERTAIN
            left.append(Finding(code, f"{change} is left: {doubt}", path, line, old, new))
        else:
            changes.append(Finding("legacy", change, path, line, old, new))
    if not changes:
        return Rewrite(path, left=tuple(left))
    return Rewrite(path, text, mended(text.content, mends), tuple(changes), tuple(left))
