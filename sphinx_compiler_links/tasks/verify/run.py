"""One run: learn what the site promises, visit each old URL, and collect the findings."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field, replace
from itertools import groupby
from urllib.parse import quote, unquote

from sphinx_compiler_links.findings import Finding, InputError
from sphinx_compiler_links.moves.catalog import Bases, Catalog
from sphinx_compiler_links.moves.copies import is_spelled_as_page
from sphinx_compiler_links.moves.layout import (
    FILE_FOLDERS,
    Layout,
    folder_of,
    has_file_suffix,
    index_of,
    is_file_pair,
    quote_fragment,
)
from sphinx_compiler_links.moves.names import Kind, Place, href_name, is_external
from sphinx_compiler_links.site import infer_layout
from sphinx_compiler_links.site.http import Client, HttpStore
from sphinx_compiler_links.site.links import LinkMapper
from sphinx_compiler_links.site.model import Site
from sphinx_compiler_links.site.url import SiteUrls, Url
from sphinx_compiler_links.tasks.exclude import Excludes
from sphinx_compiler_links.tasks.progress import Progress
from sphinx_compiler_links.tasks.verify.deployed import (
    Deployed,
    read_deployed,
    read_manifest,
    store_at,
)
from sphinx_compiler_links.tasks.verify.judge import PromiseJudge
from sphinx_compiler_links.tasks.verify.promises import (
    Promise,
    as_file,
    legacy_promises,
    list_promises,
    switcher_promises,
    unlisted_wildcards,
)
from sphinx_compiler_links.tasks.versions.manifest import Manifest

# How many old pages are handed to the threads at a time, which bounds memory.
_BATCH = 2000


@dataclass(frozen=True)
class Request:
    """What one run is to verify.

    `catalog` and `record` are from the command line. `has_moves`: it named the old names.
    """

    url: str
    catalog: Catalog
    record: Site | None
    has_moves: bool
    excludes: Excludes
    client: Client
    external: bool


@dataclass
class Verified:
    """The findings and the totals of a run, or of a part of one."""

    findings: list[Finding] = field(default_factory=list)
    urls: int = 0
    # Of the old URLs that are right, those that the server itself redirects.
    by_server: int = 0
    temporary: int = 0
    # Old URLs that end on a host that was not asked.
    unasked: int = 0
    unlisted_wildcards: int = 0
    url_moves: int = 0
    # Why it is not known whether the site has a record.
    unanswered: str = ""
    # How many the URL holds, if it is that of a folder of versions.
    versions: int = 0


def verify(request: Request, progress: Progress) -> Verified:
    """Raises `InputError`."""
    with closing(store_at(request.url, request.client, request.external)) as store:
        deployed = Deployed(request.record) if request.record else read_deployed(store)
        is_one_site = request.has_moves or deployed.unanswered or not deployed.without_record
        if not is_one_site and (versions := read_manifest(store)):
            return _verify_versions(request, store, versions, progress)
        catalog = _catalog(request, deployed.site, deployed)
        verified = _verify_site(request, store, deployed.site, catalog, None, progress)
    return replace(verified, unanswered=deployed.unanswered)


def _verify_versions(
    request: Request, store: HttpStore, versions: Manifest, progress: Progress
) -> Verified:
    """Each by its own record, if it has one, and by the redirect pages that `versions` added."""
    root, bases, results = store.urls, request.catalog.bases, []
    for name, (has_record, files) in versions.items():
        folder = f"{quote(name)}/"
        if request.excludes.match(name):
            continue
        store.urls = SiteUrls(root.at(folder).address)
        deployed = read_deployed(store)
        site = deployed.site if deployed.site and deployed.site.source == "record" else None
        own = replace(request.catalog, bases=Bases(tuple(b + folder for b in bases.current)))
        part = replace(request, catalog=own)
        catalog = _catalog(part, site, deployed) if site else Catalog()
        results.append(_verify_site(part, store, site, catalog, switcher_promises(files), progress))
        if has_record and not site:
            cause = deployed.unanswered or deployed.without_record
            message = (
                f"the old URLs of {name} were not checked, since its record is missing: {cause}"
            )
            results[-1].findings.append(
                Finding("unavailable", message, link=store.urls.root.address)
            )
    return replace(_total(results), versions=len(versions))


def _verify_site(
    request: Request,
    store: HttpStore,
    site: Site | None,
    catalog: Catalog,
    added: list[Promise] | None,
    progress: Progress,
) -> Verified:
    """`added` is None unless the site is one of several versions."""
    promises, unlisted = list_promises(catalog, site), unlisted_wildcards(catalog, site)
    if site and (request.record or not request.has_moves):
        promises += legacy_promises(site, promises)
    if not promises and added is None:
        _refuse_empty_list(request, unlisted)
    promises += added or ()
    judge = PromiseJudge(store, Layout(), _published_base(request, site))
    known = site.layout if site else _guess_layout(judge, promises)
    layout = known or Layout()
    links = LinkMapper(request.catalog, catalog.resolver(site.live() if site else None), layout)
    judge = replace(judge, layout=layout, pages=site.pages if site else (), latest=links.new_url)
    other = None if site else replace(judge, layout=Layout(not layout.folders))
    redirects = set(site.redirects if site else ())

    def verify_page(page: list[Promise]) -> Verified:
        file = None if site and site.source == "record" else _if_file(judge, page[0])
        if file := file or _if_lost_file(page[0], site, redirects):
            page = [file]
        chosen = _choose(judge, other, page[0], is_settled=known is not None)
        return _verify_page(chosen, page, knows_layout=site is not None)

    pages = _by_page(promises, site, layout, request.excludes)
    results = _in_parallel(verify_page, pages, request.client.jobs)
    with closing(results):
        verified = _total(progress(results, "Requesting old URLs", len(pages)))
    return replace(verified, unlisted_wildcards=unlisted, url_moves=len(catalog.moves.urls))


def _refuse_empty_list(request: Request, unlisted: int) -> None:
    """A site may have no moves yet, but a moves file that asks nothing is a slip."""
    if unlisted:
        raise InputError(
            "nothing to request: the old names of these wildcard moves cannot be listed; "
            "give the site record with --moves, or add exact moves"
        )
    if request.has_moves and not request.record and not request.catalog.moves.pages:
        raise InputError(
            "nothing to request: --moves has no move of a page; "
            "name old pages from the site's top folder, not by their URLs"
        )


def _catalog(request: Request, site: Site | None, deployed: Deployed) -> Catalog:
    if site and site.source == "record":
        # The record says which of the presets' moves were in force, if any.
        if request.has_moves:
            return replace(request.catalog, presets=())
        return site.catalog() if request.catalog.presets else replace(site.catalog(), recorded=())
    if request.has_moves or (site and request.catalog.preset_tables(site.pages)):
        return request.catalog
    if deployed.unanswered:
        raise InputError(f"cannot get the site record: {deployed.unanswered}")
    raise InputError(
        f"found no site record: {deployed.without_record}; "
        "give the URL of the site's top folder, or name the old pages with --moves. "
        "A folder of versions needs a run of `compiler-links versions` first"
    )


def _published_base(request: Request, site: Site | None) -> Url | None:
    """Only a site's first base is its own. One that a preset serves is shared by all versions."""
    base = next(iter((*request.catalog.bases.current, *(site.bases.current if site else ()))), "")
    return None if any(p.serves(base) for p in request.catalog.presets) else Url.parse(base)


def _guess_layout(judge: PromiseJudge, promises: list[Promise]) -> Layout | None:
    targets = dict.fromkeys(p.new.page for p in promises if p.new and not is_external(p.new.page))
    return infer_layout.from_requests(
        targets, lambda layout, page: replace(judge, layout=layout).serves(page)
    )


def _if_file(judge: PromiseJudge, promise: Promise) -> Promise | None:
    """With no record, only the host can tell whether a target is a file."""
    old, new = promise.old, promise.new
    if old.anchor or new is None or new.kind is not Kind.PAGE or new.page in judge.pages:
        return None
    file = judge.file_named(new.page) if is_file_pair(old.page, new.page) else None
    return file and as_file(promise._replace(new=file))


def _if_lost_file(promise: Promise, site: Site | None, redirects: set[str]) -> Promise | None:
    """A file's move that the build could not serve is still owed at the file's own URL."""
    (old, anchor), new, move = promise.old, promise.new, promise.move
    if anchor or promise.path or not (new and move) or old in redirects or is_spelled_as_page(move):
        return None
    is_pair = new.kind is Kind.PAGE and is_file_pair(old, new.page)
    is_no_page = site is not None and site.source == "record" and new.page not in site.pages
    if not (has_file_suffix(old) and (old.startswith(FILE_FOLDERS) or (is_pair and is_no_page))):
        return None
    return as_file(promise._replace(new=Place(href_name(quote(new.page))) if is_pair else new))


def _choose(
    judge: PromiseJudge, other: PromiseJudge | None, first: Promise, *, is_settled: bool
) -> PromiseJudge:
    """`other` has the layout that was not guessed. It takes an old page that only it can find."""
    written = (first.move and first.move.written) or ""
    if (
        other is None
        or first.path
        or (is_settled and not written.partition("#")[0].endswith(".html"))
    ):
        return judge
    return other if not judge.finds(first.old.page) and other.finds(first.old.page) else judge


def _by_page(
    promises: list[Promise], site: Site | None, layout: Layout, excludes: Excludes
) -> list[list[Promise]]:
    """Leaves out an old page whose URL is a live one's, as with `a/index` under `dirhtml`."""
    live = {layout.file(page): page for page in site.pages} if site else {}
    kept: dict[str, list[Promise]] = {}
    for (page, path), group in groupby(promises, lambda promise: (promise.old.page, promise.path)):
        file = unquote(path) or layout.file(page)
        if live.get(file, page) == page and not excludes.match(page) and not excludes.match(file):
            kept.setdefault(file, [one for one in group if not excludes.match(str(one.old))])
    return [group for group in kept.values() if group]


def _in_parallel(
    verify_page: Callable[[list[Promise]], Verified], pages: list[list[Promise]], jobs: int
) -> Generator[Verified, None, None]:
    pool = ThreadPoolExecutor(jobs)
    try:
        for start in range(0, len(pages), _BATCH):
            yield from pool.map(verify_page, pages[start : start + _BATCH])
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _verify_page(judge: PromiseJudge, promises: list[Promise], knows_layout: bool) -> Verified:
    """A page that is out of reach is reported once, and not again for each of its anchors."""
    result = Verified()
    for old, new, move, path, is_file in promises:
        if not knows_layout and move and move.names_folder:
            old = Place(index_of(folder_of(old.page) or old.page), old.anchor)
        url = judge.url_of(
            Place(href_name(f"./{path}"), quote_fragment(old.anchor)) if path else old
        )
        visit, fault = judge.follow_file(url, new) if is_file and new else judge.follow(url, new)
        result.urls += 1
        if fault:
            file, line = (move.file, move.line) if move else (None, None)
            wanted = str(judge.url_of(new)) if new else None
            result.findings.append(
                Finding(fault.code, f"{url} {fault.text}", file, line, str(url), wanted)
            )
        else:
            if (first := visit.stops[0].response) and first.location:
                result.by_server += 1
                result.temporary += first.status not in {301, 308}
            result.unasked += visit.end.response is None
        is_dead = judge.dead_end(visit) is not None
        if not is_dead:
            result.findings += judge.canonical_findings(visit)
        is_stuck, is_page = not visit.is_redirected, not old.anchor
        if (is_dead and (is_stuck or is_page)) or (fault and is_stuck and is_page):
            break
    return result


def _total(results: Iterable[Verified]) -> Verified:
    total = Verified()
    # Many pages can name one canonical URL.
    seen: set[tuple[str, str | None]] = set()
    for result in results:
        total.urls += result.urls
        total.by_server += result.by_server
        total.temporary += result.temporary
        total.unasked += result.unasked
        total.unlisted_wildcards += result.unlisted_wildcards
        total.url_moves += result.url_moves
        for finding in result.findings:
            if (finding.code, finding.link) not in seen:
                seen.add((finding.code, finding.link))
                total.findings.append(finding)
    return total
