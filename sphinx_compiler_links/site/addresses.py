"""Names in moves that were pasted from an address bar or a log, as the pages that they mean."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from functools import cache, cached_property, lru_cache
from urllib.parse import unquote

from sphinx_compiler_links.findings import InputError
from sphinx_compiler_links.moves.file import Declared
from sphinx_compiler_links.moves.layout import (
    FILE_FOLDERS,
    Layout,
    decoded,
    files_named,
    folder_of,
    is_file_pair,
    suffix_of,
)
from sphinx_compiler_links.moves.names import (
    ANY,
    GONE,
    OTHER_PAGE_ENDING,
    PYTHON,
    SURE_QUERY,
    Kind,
    Move,
    Origin,
    Place,
    is_external,
    is_reference,
    is_safe_page,
    kind_of,
    page_name,
    parse_name,
    reads_as_address,
    shown,
    split_directive,
)
from sphinx_compiler_links.moves.resolver import Live, Resolver
from sphinx_compiler_links.moves.table import MoveSet, key_of
from sphinx_compiler_links.moves.wildcards import stem_of
from sphinx_compiler_links.site import infer_layout
from sphinx_compiler_links.site.record import check_move
from sphinx_compiler_links.site.url import SiteUrls, Url, plain_host

# Nearly every name is like this, and needs no second look.
_DOCNAME = re.compile(r"(?!_)(?:[\w-]+/(?:[\w.-]+/)*)?[\w.-]+(?:#[\w.-]+)?").fullmatch
_HOST = re.compile(r"[\w-]+(?:\.[\w-]+)+(?::\d+)?/").match
_ENDS_AS_PAGE = re.compile(rf"{OTHER_PAGE_ENDING}(?:#|$)").search
_SOURCE_SUFFIXES = (".rst", ".md", ".ipynb")


class OwnSite:
    """The site that moves are for. A command may know neither its `layout` nor what is `live`."""

    def __init__(
        self, bases: Iterable[str] = (), layout: Layout | None = None, live: Live | None = None
    ) -> None:
        self._bases = list(bases)
        self._layout = layout
        self._live = live
        # Many moves share a target, and each old URL is asked about twice.
        self._own_url = lru_cache(maxsize=65536)(self._find_own_url)
        self._hosts = [plain_host(url.host) for url in map(Url.parse, self._bases) if url]

    def owns(self, url: str) -> bool:
        return self._own_url(url) is not None

    def has(self, name: str) -> bool | None:
        if (live := self._live) is None:
            return None
        if "*" in name:
            return any(stem_of(key_of(name), page) is not None for page in live.pages)
        return bool(live.page_named(name)) or any(file in live.files for file in files_named(name))

    def read_addresses(self, declared: Declared) -> Declared:
        """The moves with pages for the site's own URLs, and with the aliases that serve those."""
        moves, findings = list(declared.moves), list(declared.findings)
        aliases: list[Move] = []
        refused, by_query = set(), _told_apart_by_query(declared.moves)
        base_paths = self._base_paths if moves else ()
        for index, move in enumerate(declared.moves):
            if move.written and move.written.endswith(_SOURCE_SUFFIXES):
                move = moves[index] = self._with_suffix(move, move.written)
            is_plain = _DOCNAME(old := move.old) and not ("." in old and _ENDS_AS_PAGE(old))
            if is_plain and not (base_paths and (move.written or "").startswith(base_paths)):
                continue
            if old.startswith(PYTHON) or move in by_query:
                continue
            try:
                old, *others = dict.fromkeys(self._old_names(move))
                if "*" in move.old and "*" not in old:
                    raise InputError(
                        f"{shown(move.old)} has its * in a query or a text fragment, which a "
                        "static host does not see; take that part out"
                    )
            except InputError as error:
                findings.append(move.finding("invalid", error.message))
                refused.update([index] if move.kind is Kind.URL else [])
                continue
            moves[index] = move if old == move.old else move._replace(old=old)
            aliases += (move._replace(old=other, origin=Origin.ALIAS) for other in others)
        if refused:
            moves = [move for index, move in enumerate(moves) if index not in refused]
        moves += self._free(aliases, moves)
        resolver = cache(lambda: Resolver([MoveSet(moves).pages], self._live))
        # Targets are judged by the moves as written, so that their order does not count.
        settled = [
            self._with_own_target(move, resolver) if ":" in move.new or "%" in move.new else move
            for move in moves
        ]
        return replace(declared, moves=settled, findings=findings)

    @cached_property
    def _urls(self) -> SiteUrls:
        return SiteUrls(aliases=self._bases)

    @cached_property
    def _base_paths(self) -> tuple[str, ...]:
        paths = {url.path for url in map(Url.parse, self._bases) if url} - {"/"}
        return tuple(sorted(paths, key=len, reverse=True))

    def _with_suffix(self, move: Move, written: str) -> Move:
        """A notebook or a source that is offered as a file keeps the suffix that a page loses."""
        suffix, files = suffix_of(written), self._live.files if self._live else ()
        old, new = move.old, move.new
        if move.kind is Kind.URL and (own := self._own_url(old)):
            old = own[0].removesuffix(suffix)
        elif move.kind is not Kind.PAGE or old.endswith(suffix):
            return move
        is_page = kind_of(new) is Kind.PAGE and "#" not in new
        if not (self._path_after_base(written) or old).startswith(FILE_FOLDERS):
            file = new + suffix
            is_file = file in files or ("*" in new and any(stem_of(file, f) for f in files))
            if not (is_page and is_file) or self.has(new):
                return move
        old = move.old if move.kind is Kind.URL else old + suffix
        return move._replace(old=old, new=new + suffix if is_page else new)

    def _layout_of(self, path: str) -> Layout:
        return self._layout or infer_layout.from_link(path)

    def _find_own_url(self, text: str) -> tuple[str, Url] | None:
        """For a URL of this site: its encoded path from the root, and the URL."""
        # Parsing is slow, and only a host in another script can be spelled in another way.
        may_be_own = any(host in text.lower() or "xn--" in host for host in self._hosts)
        url = Url.parse(text) if may_be_own else None
        path = self._urls.path_of(url) if url else None
        return None if url is None or path is None else (path, url)

    def _old_names(self, move: Move) -> list[str]:
        """The name that the user meant, and then its aliases. Raises `InputError`."""
        if move.kind is Kind.URL:
            own = self._own_url(move.old)
            if own is None or self._stays_url(move, *own):
                return [move.old]
            return self._names_at(own[0], own[1].fragment, move.old)
        if move.kind is not Kind.PAGE or move.written is None:
            return [move.old]
        written = move.written.strip().replace("\\", "/")
        (page, anchor), path = Place.of(move.old), Place.of(written).page
        is_html = bool(_ENDS_AS_PAGE(path.partition("?")[0]))
        if path.endswith(_SOURCE_SUFFIXES) and not page.endswith(_SOURCE_SUFFIXES):
            address, is_sure = None, False
        elif (address := self._path_after_base(path)) is not None:
            # A folder of the sources may be named as the base's path is, but hardly as its host.
            is_sure = path[0] != "/"
        elif reads_as_address(page) or (is_html and page.startswith(FILE_FOLDERS)):
            address, is_sure = self._path_of(path), is_html or bool(SURE_QUERY(path))
        # A `/` stands for two docnames, and a wildcard finds both without help.
        if address is None or ("*" in page and path.endswith("/") and "%" not in page):
            return [move.old, page_name(str(Place(page, _id_in(anchor))))]
        try:
            names = self._names_at(address, anchor, written)
            # A docname with escapes has no ending that a further page would have to answer for.
            names = names if is_html or "?" in path or path.endswith("/") else names[:1]
        except InputError:
            if is_sure:
                raise
            return [move.old]
        if SURE_QUERY(path) or ("?" in path and names[0].startswith(FILE_FOLDERS)):
            return names
        return [*names, move.old] if is_sure else [move.old, *names]

    def _stays_url(self, move: Move, path: str, url: Url) -> bool:
        """Whether a move of this site's URL can only be meant for links."""
        own = self._own_url(move.new) if is_external(move.new) else None
        if own and (own[0], own[1].query, own[1].fragment) == (path, url.query, url.fragment):
            return True  # Only the base differs.
        if is_external(move.new) and self._names_no_old_page(path, url):
            return True
        # A last `*` stands for a URL's ending too, which a docname lacks.
        is_open = path.endswith("*") and is_external(move.new) and "*" in move.new
        return is_open and not (own and self.has(unquote(own[0])))

    def _names_no_old_page(self, path: str, url: Url) -> bool:
        """True of a script's answer, and of a page that is live under a newer base."""
        is_page = not path or path.endswith("/") or _ENDS_AS_PAGE(path)
        if "*" in url.query or (url.query and not is_page):
            return True
        pages = self._layout_of(path).pages_at(path)
        is_live = not url.fragment and "*" not in path and any(map(self.has, pages))
        is_legacy = url.below(Url.of(self._bases[0])) is None
        return is_live and (is_legacy or bool(url.query))

    def _path_after_base(self, path: str) -> str | None:
        """For `host/base/a.html` and `/base/a.html`."""
        for address in (path, path.removeprefix("www."), f"www.{path}") if _HOST(path) else ():
            if own := self._own_url(f"https://{address}"):
                return own[0]
        start = next(filter(path.startswith, self._base_paths), None)
        return start and self._path_of(path.removeprefix(start))

    @staticmethod
    def _path_of(path: str) -> str:
        """Without its query, and without what may stand in front of a name."""
        return re.sub(r"^(?:\.?/)+", "", path.partition("?")[0])

    def _names_at(self, url_path: str, fragment: str, written: str) -> list[str]:
        """The page at an encoded path, and one whose file answers there if that page's does not."""
        layout = self._layout_of(url_path)
        path, page = decoded(url_path), layout.pages_at(url_path)[0]
        anchor = _id_in(fragment)
        is_folder = path.endswith("/") or (layout.folders and path == layout.file(page) != "")
        pages = [page]
        if "*" in path:
            if layout.folders and not is_folder and not path.endswith("*"):
                pages.append(path)
            elif not layout.folders and not is_folder and page == path and path[-1] != "*":
                pages.append(layout.page_answering(path))
        elif is_folder and page != "index":
            pages = [f"{folder_of(page) or page}/", *([] if layout.folders else [page])]
        elif path and path not in (layout.file(page), unquote(layout.url(page))):
            is_file = path.startswith(FILE_FOLDERS) and not _ENDS_AS_PAGE(path)
            pages += [] if is_file else [layout.page_answering(path)]
        is_nameable = "#" not in page + anchor and "\ufffd" not in path and "\\" not in path
        if not is_nameable or (path + anchor).count("*") != (url_path + fragment).count("*"):
            raise InputError(
                f"{shown(written)} stands for a name with #, * or a backslash, or one that is not "
                "UTF-8; redirect it on the server, or end it in .rst if it is a docname as it is"
            )
        return [parse_name(str(Place(f"./{page}", anchor)), ()) for page in pages]

    def _free(self, aliases: list[Move], moves: list[Move]) -> list[Move]:
        """An alias yields to a written name and to a live page."""
        taken = {key_of(move.old) for move in moves} if aliases else set()
        free = []
        for alias in sorted(aliases, key=lambda move: move[:2]):
            key = key_of(alias.old)
            is_live = "#" not in key and self._live and self._live.page_named(key)
            if key not in taken and key != key_of(alias.new) and not is_live:
                with suppress(InputError):
                    check_move(alias.old, alias.new)
                    taken.add(key)
                    free.append(alias)
        return free

    def _with_own_target(self, move: Move, resolver: Callable[[], Resolver]) -> Move:
        """An address is a page only if that is live or moved, and a file only for a file's move.

        A query keeps it an address.
        """
        if is_reference(move.new) or move.kind not in (Kind.PAGE, Kind.OBJECT):
            return move
        page, anchor = Place.of(move.new)
        if kind_of(page) is Kind.URL and (own := self._own_url(move.new)) and not own[1].query:
            path, anchor = own[0], _id_in(anchor) + split_directive(anchor)[1]
        elif kind_of(page) is Kind.PAGE and "%" in page and not self._leads_on(page, resolver):
            path = page
        else:
            return move
        layout = self._layout_of(path)
        for name in layout.pages_at(path) if is_external(page) else [key_of(decoded(path))]:
            if key_of(move.old) in {name, str(Place(name, anchor))} and is_external(page):
                return move  # To its own copy, as on a legacy base that is still served.
            is_file = is_file_pair(move.old, name) and (
                move.old.startswith(FILE_FOLDERS) or (self._live and name in self._live.files)
            )
            if is_safe_page(name) and (is_file or self._leads_on(name, resolver)):
                with suppress(InputError):
                    check_move(move.old, new := page_name(str(Place(name, anchor))))
                    return move._replace(new=new)
        return move

    def _leads_on(self, name: str, resolver: Callable[[], Resolver]) -> bool:
        """Whether it is a live or a moved page."""
        if "*" in name:
            step = resolver().page_step(name.replace("*", ANY))
            return bool(self.has(name) or (step and step.target != GONE))
        if self._live and self._live.page_named(name):
            return True
        step = resolver().page_step(name)
        if step is None or "*" not in step.move.old:
            return step is not None and step.target != GONE
        # A wildcard also matches what was never a page.
        end = resolver().resolve(name)
        return end.moved and not end.guessed


def _told_apart_by_query(moves: list[Move]) -> set[Move]:
    """The moves between URLs that one redirect page could not serve together."""
    by_path: dict[str, list[Move]] = {}
    for move in moves:
        if "?" in move.old and is_external(move.old) and is_external(move.new):
            by_path.setdefault(re.sub(r"\?[^#]*", "", move.old), []).append(move)
    return {m for same in by_path.values() if len({m.new for m in same}) > 1 for m in same}


def _id_in(fragment: str) -> str:
    return decoded(split_directive(fragment)[0])
