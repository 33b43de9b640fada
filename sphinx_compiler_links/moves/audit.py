"""What is wrong with a user's moves: loops, targets that do not exist, pages that never left."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache

from sphinx_compiler_links.findings import Finding
from sphinx_compiler_links.moves.copies import file_at, file_behind, is_spelled_as_page
from sphinx_compiler_links.moves.file import HEADER_ROW, looks_like_header
from sphinx_compiler_links.moves.layout import (
    FILE_FOLDERS,
    docnames,
    download_of,
    folder_of,
    has_file_suffix,
    is_file_pair,
    other_docname,
    suffix_of,
    without_slash,
)
from sphinx_compiler_links.moves.names import (
    ANY,
    GONE,
    SUFFIXES,
    Kind,
    Move,
    Origin,
    Place,
    is_external,
    is_reference,
    prefix_of,
    shown,
    split_directive,
)
from sphinx_compiler_links.moves.old_names import OldAnchors, cannot_be_listed
from sphinx_compiler_links.moves.references import ReferenceResolver, owners_among, untyped
from sphinx_compiler_links.moves.resolver import Live, Outcome, Resolution, Resolver
from sphinx_compiler_links.moves.suggester import Suggester
from sphinx_compiler_links.moves.table import MoveSet, Step, Table
from sphinx_compiler_links.moves.wildcards import Patterns, stem_of

_LISTED_STEPS = 40
_NO_COPY = (
    "is a file, and can only move to a file of this build with the same suffix; "
    f"name one, or write {GONE!r} as the new name to let its URL go"
)
_NO_ANCHOR = "has an anchor, but only a page can forward one; move the whole file, with no #"
_NO_LIST = (
    "stands for files whose names nothing tells; give each its own move, put a * into a new name "
    f"of this build, or write {GONE!r} as the new name to let their URLs go"
)


def find_loops(table: Table, resolver: Resolver) -> Iterator[Finding]:
    """One `cycle` for each loop that the table's moves run into."""
    live = resolver.pages
    declared = table.moves()
    reported: set[Move] = set()
    # A move straight to a live page starts no loop, and that is nearly every move.
    for move in [move for move in declared if move.new not in live or "#" in move.old]:
        if move in reported or move.origin is Origin.ALIAS:
            continue
        page, anchor = Place.of(move.old.replace("*", ANY))
        end = resolver.resolve(page if is_external(page) else without_slash(page), anchor)
        if not end.loop or end.loop[0] in reported:
            continue
        reported.update(end.loop)
        if not _folder_came_back(end, live):
            yield _cycle(end)


def find_dead_ends(
    table: Table,
    resolver: Resolver,
    old_pages: Collection[str] = (),
    excused: Callable[[Move], bool] = lambda _move: False,
) -> Iterator[Finding]:
    """`missing_target` and `missing_anchor`, each at the move that names what is not there.

    `excused` tells a move from a live page that has happened in another version.
    """

    def is_checked(move: Move) -> bool:
        is_its_kind = is_reference(move.new) == isinstance(resolver, ReferenceResolver)
        return is_its_kind and move.origin is not Origin.ALIAS

    suggester = Suggester()
    ahead = _not_yet_in_force(table, resolver, excused)
    for move in (*table.pages.values(), *table.anchors.values()):
        if (
            move.new not in resolver.pages
            and move not in ahead
            and is_checked(move)
            and not _starts_live(move, resolver)
        ):
            yield from _dead_end(Step(move, move.new), resolver, suggester)
    wildcards = [move for move in table.wildcards if move not in ahead and is_checked(move)]
    if wildcards:
        yield from _wildcard_dead_ends(wildcards, resolver, old_pages, suggester)


def find_missing_references(
    moves: MoveSet, references: ReferenceResolver, excused: Callable[[Move], bool]
) -> Iterator[Finding]:
    """`missing_target` for each move to a label or an object that does not exist."""
    # A package need not be an object itself to have members.
    owners = cache(lambda: owners_among(references.pages))
    for table in (moves.references, moves.pages):
        unsure = {
            old: move
            for old, move in table.by_old.items()
            if is_reference(move.new) and move.new not in references.pages
            if move.kind is not Kind.OBJECT or untyped(move.new) not in owners()
        }
        if unsure:
            yield from find_dead_ends(Table(unsure), references, references.old_names, excused)


def find_missing_places(
    table: Table, references: ReferenceResolver, resolver: Resolver
) -> Iterator[Finding]:
    """The same for the moves of labels and objects to pages."""
    unsure = {}
    for old, move in table.by_old.items():
        if is_reference(move.new) or old in references.pages:
            continue
        meant = prefix_of(old) + move.new
        if meant in references.pages and move.new not in resolver.pages:
            message = f"{shown(old)} moves to the page {shown(move.new)}, which does not exist"
            yield move.finding("missing_target", f"{message}; did you mean {shown(meant)}?")
        else:
            unsure[old] = move
    yield from find_dead_ends(Table(unsure), resolver) if unsure else ()


def find_shadowed(
    table: Table, resolver: Resolver, excused: Callable[[Move], bool]
) -> Iterator[Finding]:
    """`shadowed` for each exact move that starts at a live place and does not come back to it."""
    live = resolver.pages
    names = live if isinstance(resolver, ReferenceResolver) else [*live, *map(other_docname, live)]
    candidates = dict.fromkeys(table.pages[name] for name in names if name in table.pages)
    for move in (*candidates, *table.anchors.values()):
        start = _starts_live(move, resolver)
        if not start or move.origin is Origin.ALIAS or excused(move):
            continue
        target = resolver.target_of(Step(move, move.new))
        if resolver.resolve(*target).place == start:
            continue
        kind = "anchor" if start.anchor else move.kind.name.lower()
        yield _shadowed(move, str(start), kind)


def _shadowed(move: Move, live: str, kind: str) -> Finding:
    return move.finding(
        "shadowed",
        f"{shown(live)} still exists, so it is kept and does not move to "
        f"{shown(move.new)}; delete the {kind}, or delete the move",
    )


def find_files(table: Table, resolver: Resolver, page_suffix: str) -> Iterator[Finding]:
    """The moves of files that can have no copy. A missing target is a dead end like any other."""
    for move in [move for move in table.pages.values() if move.old in resolver.files]:
        if _may_be_a_files(move, page_suffix) and _is_kept_file(move, resolver):
            yield _shadowed(move, move.old, "file")
    for move, message in rejected_files(table, resolver, page_suffix):
        yield move.finding("invalid", message)


def rejected_files(
    table: Table, resolver: Resolver, page_suffix: str
) -> Iterator[tuple[Move, str]]:
    """Each move of a file that no copy can serve, with the message."""
    live = resolver.pages
    for move in [
        m for m in table.moves() if m.old[0] == "_" or (m.new not in live and "." in m.old)
    ]:
        old, anchor = Place.of(move.old)
        is_sure = old.startswith(FILE_FOLDERS)
        if not (is_sure or (has_file_suffix(old) and move.origin is Origin.LIST)):
            continue
        if not _may_be_a_files(move, page_suffix) or _is_kept_file(move, resolver):
            continue
        if is_sure and "*" in old and cannot_be_listed(move):
            yield move, f"{shown(old)} {_NO_LIST}"
        elif (is_sure or _leads_to_a_file(move, resolver)) and _leads_to_other_kind(move, resolver):
            as_page = "" if is_sure else f"; if it was a page, write {shown(f'{old}.rst')}"
            cause = _NO_ANCHOR if anchor else _NO_COPY
            yield move, f"{shown(move.written or old)} {cause}{as_page}"


def _may_be_a_files(move: Move, page_suffix: str) -> bool:
    return move.is_declared and move.new != GONE and not is_spelled_as_page(move, page_suffix)


def _is_kept_file(move: Move, resolver: Resolver) -> bool:
    file = file_at(resolver.follow(move.new), resolver) if move.old in resolver.files else None
    return file is not None and is_file_pair(move.old, file)


def _leads_to_a_file(move: Move, resolver: Resolver) -> bool:
    """To one of the build that is no page, or to a URL with the old name's suffix."""
    old = Place.of(move.old)
    end = resolver.resolve(*old)
    if file := file_at(end, resolver):
        return not file.endswith(".html")
    is_url = end.moved and end.kind is Kind.URL
    return is_url and suffix_of(end.page.partition("?")[0]) == suffix_of(old.page)


def _leads_to_other_kind(move: Move, resolver: Resolver) -> bool:
    """Whether a file's move ends at something that no copy can be made of."""
    if "*" in move.old:
        pattern = Place.of(move.new).page
        kinds = [
            is_file_pair(move.old.replace("*", stem), name) and name not in resolver.pages
            for name in (*resolver.files, *resolver.pages)
            if (stem := stem_of(pattern, name)) is not None
        ]
        return bool(kinds) and not any(kinds)
    return resolver.resolve(*Place.of(move.old)).moved and not file_behind(resolver, move.old)


def _not_yet_in_force(
    table: Table, resolver: Resolver, excused: Callable[[Move], bool]
) -> set[Move]:
    """The moves that lie ahead of this version's pages, as on an old branch with today's list."""
    ahead: set[Move] = set()
    for page in resolver.pages:
        step = table.page_step(page)
        if step and excused(step.move._replace(old=page, new=step.target)):
            while step and step.move not in ahead:
                ahead.add(step.move)
                target = resolver.target_of(step).page
                step = None if target in resolver.pages else table.page_step(target)
    return ahead


def _starts_live(move: Move, resolver: Resolver) -> Place | None:
    """The live place that the move's old name stands for, if there is one."""
    page, anchor = Place.of(move.old)
    live = resolver.live or Live()
    # `a.html` is a URL of its own beside `a/`, but `a/index.html` is not.
    is_shared = live.folders and (not live.has_both_layouts or bool(folder_of(page)))
    for name in docnames(page, is_shared):
        if name in resolver.pages and (not anchor or anchor in (resolver.pages[name] or ())):
            return Place(name, anchor)
    return None


def _dead_end(step: Step, resolver: Resolver, suggester: Suggester) -> Iterator[Finding]:
    live, move = resolver.pages, step.move
    target = resolver.target_of(step)
    if target.page == GONE or is_external(target.page):
        return
    end = resolver.resolve(*target)
    moves_to = f"{shown(move.old)} moves to {shown(step.target)}"
    if end.outcome is Outcome.UNKNOWN and move.line and looks_like_header(f"{move.old} {move.new}"):
        hint = suggester.hint(target.page, live)
        yield move.finding(
            "missing_target", f"{moves_to}, which does not exist{hint} ({HEADER_ROW})"
        )
    elif end.outcome is Outcome.DANGLING and _is_redirect_page(target.page, resolver):
        message = f"{moves_to}, which redirects to {shown(end.page)}, and that does not exist"
        yield move.finding("missing_target", message + suggester.hint(end.page, live))
    elif end.outcome is Outcome.UNKNOWN or _dangles_through_wildcard(target, end, resolver):
        hint = _hint_at_download(move, target.page, resolver.files)
        hint = hint or suggester.hint_at_file(move.old, target.page, resolver.files)
        hint = hint or suggester.hint(target.page, live)
        yield move.finding("missing_target", f"{moves_to}, which does not exist{hint}")
    elif target.anchor and end.anchor == target.anchor and _lacks_anchor(end, resolver):
        hint = suggester.hint(end.anchor, live[end.page] or ())
        message = f"{moves_to}, but {shown(end.page)} has no anchor {shown(end.anchor)}{hint}"
        yield move.finding("missing_anchor", message)


def _hint_at_download(move: Move, target: str, files: Collection[str]) -> str:
    """A notebook's or a document's path means its page, though it may be only a download."""
    suffix = suffix_of(move.written or "")
    if suffix not in SUFFIXES or download_of(target + suffix) not in files:
        return ""
    return (
        f" as a page; {shown(target + suffix)} is a download, so write the old name as its URL "
        f"had it: {shown(download_of(move.old.removesuffix(suffix) + suffix))}"
    )


def _lacks_anchor(end: Resolution, resolver: Resolver) -> bool:
    return not (end.anchor_found or resolver.live is None or resolver.live.reaches(end.place))


def _is_redirect_page(page: str, resolver: Resolver) -> bool:
    step = resolver.page_step(page)
    return step is not None and step.move.origin is Origin.SITE


def _dangles_through_wildcard(target: Place, end: Resolution, resolver: Resolver) -> bool:
    """A later exact move of the user's answers for its own target; a wildcard or preset cannot."""
    if end.outcome is not Outcome.DANGLING:
        return False
    step = resolver.page_step(target.page)
    return step is None or "*" in step.move.old or not step.move.is_declared


def _wildcard_dead_ends(
    wildcards: list[Move], resolver: Resolver, old_pages: Collection[str], suggester: Suggester
) -> Iterator[Finding]:
    live = resolver.pages
    open_ended = [m for m in wildcards if m.new != GONE and not is_external(m.new)]
    starred = {move: None for move in open_ended if "*" in move.new.partition("#")[0]}
    patterns = Patterns((move.new.partition("#")[0], move) for move in starred)
    reached: dict[Move, list[str]] = defaultdict(list)
    for page in (*live, *filter(resolver.page_step, old_pages)):
        for move, _ in patterns.matches(page):
            reached[move].append(page)
    for file in resolver.files if patterns else ():
        for move, stem in patterns.matches(file):
            is_page = file.endswith(".html") and not file.startswith(FILE_FOLDERS)
            if not is_page and is_file_pair(move.old.replace("*", stem), file):
                reached[move].append(file)
    anchors = cache(lambda: OldAnchors(resolver, old_pages))
    for move in open_ended:
        if "*" not in move.new:
            yield from _dead_end(Step(move, move.new), resolver, suggester)
        elif move not in starred:
            dead = list(_dead_end(Step(move, Place.of(move.new).page), resolver, suggester))
            yield from dead or _matches_no_anchor(move, resolver, anchors())
        elif move in reached:
            yield from _wildcard_dead_anchor(move, reached[move], resolver, suggester)
        else:
            end = resolver.resolve(move.new.partition("#")[0].replace("*", ANY))
            if not end.loop and end.outcome not in {Outcome.GONE, Outcome.MOVED}:
                names = resolver.files if move.old.startswith(FILE_FOLDERS) else live
                hint = suggester.hint_at_folder(move.old, move.new, names)
                message = f"{shown(move.old)} moves to {shown(move.new)}, which matches nothing"
                yield move.finding("missing_target", message + hint)


def _matches_no_anchor(move: Move, resolver: Resolver, anchors: OldAnchors) -> list[Finding]:
    """For a wildcard such as `api/pkg.* api/pkg#pkg.*`, whose `*` is in the target's anchor."""
    page, pattern = resolver.target_of(Step(move, move.new))
    end = resolver.resolve(page, pattern.replace("*", ANY))
    if end.anchor_found or not resolver.pages.get(end.page) or any(anchors.old_names(move)):
        return []
    message = f"{shown(move.old)} moves to {shown(move.new)}, but no anchor of {shown(end.page)}"
    return [move.finding("missing_anchor", f"{message} matches; mend the part after the #")]


def _wildcard_dead_anchor(
    move: Move, pages: list[str], resolver: Resolver, suggester: Suggester
) -> list[Finding]:
    """`a/* b/*#x` needs the anchor on every page, and `a/*#w b/*#x` only on some."""
    anchor = split_directive(Place.of(move.new).anchor)[0]
    if not anchor or "*" in anchor:
        return []
    lacking = [page for page in pages if not resolver.resolve(page, anchor).anchor_found]
    if not lacking or ("#" in move.old and lacking != pages):
        return []
    return list(_dead_end(Step(move, f"{min(lacking)}#{anchor}"), resolver, suggester))


def _folder_came_back(end: Resolution, live: Iterable[str]) -> bool:
    """Whether the loop is one like `a/* b/*`, `b/* a/*`, with live pages in `a/`."""
    if end.outcome is not Outcome.CYCLE or ANY not in str(end.place):
        return False
    patterns = Patterns((move.old, move) for move in end.loop if "*" in move.old)
    return any(next(patterns.matches(page), None) for page in live)


def _cycle(end: Resolution) -> Finding:
    first = min(range(len(end.loop)), key=lambda index: end.loop[index].old)
    loop = end.loop[first:] + end.loop[:first]
    listed = loop[:_LISTED_STEPS]
    if all("*" not in move.old for move in loop):
        steps = " -> ".join(move.old for move in (*listed, *(loop[:1] if listed == loop else ())))
    else:
        steps = ", ".join(f"{move.old} -> {move.new}" for move in listed)
    more = f" and {len(loop) - len(listed):,} more" if listed != loop else ""
    what = "form a loop" if end.outcome is Outcome.CYCLE else "feed each other without end"
    culprit = next((move for move in loop if move.is_declared), loop[0])
    return culprit.finding("cycle", f"these moves {what}: {steps}{more}; delete or change one")
