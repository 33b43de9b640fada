"""A comparison of two builds for people: totals, what was not compared, and the HTML report."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from sphinx_compiler_links.findings import counted
from sphinx_compiler_links.moves.file import format_move
from sphinx_compiler_links.moves.names import GONE, Kind, Place, bare, kind_of, page_name
from sphinx_compiler_links.moves.resolver import Outcome
from sphinx_compiler_links.report.html import Report, Row, Side, Totals
from sphinx_compiler_links.site.model import Site
from sphinx_compiler_links.tasks.diff.compare import Comparison, some_of
from sphinx_compiler_links.tasks.diff.suggest import Basis, Loss


def summary(comparison: Comparison) -> str:
    (kept, redirected, lost), gone = _count(comparison)
    parts = [f"{kept:,} kept", f"{redirected:,} redirected", f"{lost:,} lost{_rest(comparison)}"]
    if gone:
        parts.insert(2, f"{gone:,} gone on purpose")
    text = f"Compared {counted(kept + redirected + lost + gone, 'URL')} of pages and anchors: "
    text += ", ".join(parts)
    text = "; ".join([text, *_others(comparison)])
    # Several losses may share a line.
    lines = {
        loss.line[0] if loss.line else page_name(str(loss.old)): loss.confident
        for loss in comparison.suggestions()
    }
    if lines:
        text += f"; {counted(len(lines), 'move')} suggested, {sum(lines.values()):,} confident"
    return f"{text}."


def _rest(comparison: Comparison) -> str:
    """Where the lost URLs are that have no finding of their own."""
    listed, lost = len(comparison.losses), len(comparison.outcomes.lost)
    respelled = _count(comparison)[0].lost - lost
    others = {"with a listed page or object": lost - listed, "by the form of the URL": respelled}
    return _split(listed, others)


def _split(listed: int, others: Mapping[str, int]) -> str:
    parts = [f"{count:,} {how}" for how, count in others.items() if count]
    return f" ({listed:,} listed, {', '.join(parts)})" if parts else ""


def _others(comparison: Comparison) -> Iterator[str]:
    """The totals of labels, objects and files."""
    if comparison.listings and (names := comparison.listings[0].compared):
        lost, unlisted = set(comparison.outcomes.lost_names), len(comparison.unlisted)
        listed = sum(found.old in lost for found in comparison.references)
        others = {"with a listed name": len(lost) - listed, "only from objects.inv": unlisted}
        total = f"{len(lost) + unlisted:,} of {len(names):,}"
        yield f"{total} labels and objects lost{_split(listed, others)}"
    if files := len(comparison.files.compared):
        yield f"{len(comparison.files.lost):,} of {counted(files, 'file')} lost"


def notes(comparison: Comparison, old: str, new: str) -> list[str]:
    """What the reader must know to trust the result. `old` and `new` name the two sites."""
    found = comparison.notes_on_old(old)
    if len(comparison.releases) > 1:
        found.insert(0, f"the old builds, newest first, are {', '.join(comparison.releases)}")
    if comparison.new.source == "inventory":
        found.append(f"{new} is an objects.inv, so anchors were not compared")
    if comparison.new.source == "folder":
        found.append(
            f"{new} has no site record, so it must be a clean build: "
            "HTML left over from an earlier one would hide a loss"
        )
    if left_over := set(comparison.new.unrecorded).difference(comparison.old.unrecorded):
        found.append(
            f"the site record of {new} lacks {counted(len(left_over), 'page')} there, such as "
            f"{min(left_over)}; those count as left over from an earlier build"
        )
    found += comparison.notes_on_types()
    if (comparison.losses or comparison.references) and not comparison.by_text:
        some = "some " if len(comparison.releases) > 1 else ""
        found.append(
            f"{some}moves were matched by name and title; two folders give better suggestions"
        )
    return found


def as_report(comparison: Comparison, subject: str, notes: Sequence[str]) -> Report:
    totals, gone = _count(comparison)
    remarks = [f"The totals leave out {counted(gone, 'URL')} gone on purpose"] if gone else []
    if rest := _rest(comparison):
        remarks.append(f"The table has fewer rows than the {totals.lost:,} lost URLs{rest}")
    remarks += (f"Beside the totals: {text}" for text in _others(comparison))
    return Report(
        title="URLs that the new build keeps and loses",
        subject=subject,
        totals=totals,
        rows=list(_rows(comparison)),
        notes=[f"{note}." for note in (*notes, *remarks)],
    )


def _count(comparison: Comparison) -> tuple[Totals, int]:
    """The totals, and apart from them the URLs that are gone on purpose."""
    respelled = set(comparison.respelled)
    ends = comparison.outcomes.ends
    kinds = Counter(end.outcome for place, end in ends.items() if place.page not in respelled)
    lost = len(comparison.outcomes.lost) + len(ends) - kinds.total()
    return Totals(kinds[Outcome.LIVE], kinds[Outcome.MOVED], lost), kinds[Outcome.GONE]


def _rows(comparison: Comparison) -> Iterator[Row]:
    old, new = comparison.old, comparison.new
    for finding in comparison.layout_findings():
        yield Row("lost", Side(finding.link or ""), details=[finding.message])
    for name in comparison.unlisted:
        kind = "label" if kind_of(name) is Kind.LABEL else "object"
        yield Row(f"lost_{kind}", Side(name), details=["The new site's objects.inv lacks it."])
    for loss in comparison.losses:
        target = _side(loss.new, new) if loss.new else None
        details = list(_details(loss, comparison))
        yield Row("lost", _side(loss.old, old), target, loss.confident, details)
    for lost in (*comparison.files.lost, *comparison.references):
        details = ["No successor was found."] if lost.basis is Basis.NEAREST else []
        if lost.members:
            details.append(f"It takes {some_of(lost.members)} with it.")
        target = Side(lost.new) if lost.new and lost.new != GONE else None
        yield Row(f"lost_{lost.kind}", Side(lost.old), target, lost.confident, details)
    ends = comparison.outcomes.ends
    for place, end in sorted(ends.items()):
        page = ends.get(Place(place.page))
        goes_with_page = place.anchor and page and end.place == (page.page, place.anchor)
        if end.moved and not goes_with_page:
            yield Row("redirected", _side(place, old), _side(end.place, new))


def _details(loss: Loss, comparison: Comparison) -> Iterator[str]:
    if loss.old in comparison.outcomes.led_to:
        yield f"It was a redirect to {comparison.outcomes.led_to[loss.old]}."
    if loss.basis is Basis.NEAREST:
        yield "No successor was found."
    if loss.anchors:
        yield f"It takes {counted(loss.anchors, 'more URL' if loss.line else 'anchor')} with it."
    if loss.line:
        yield f"The line for it is {format_move(*loss.line)}."


def _side(place: Place, site: Site) -> Side:
    page = site.pages.get(place.page)
    title = page and (page.sections.get(place.anchor, "") if place.anchor else page.title)
    return Side(bare(str(place)), title or "")
