"""Gives each loss the line of today's sources at which an author would look for it."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from sphinx_compiler_links.findings import Finding, SourceLine
from sphinx_compiler_links.moves.names import Place
from sphinx_compiler_links.source.folder import SourceFolder
from sphinx_compiler_links.source.lines import SourceLines
from sphinx_compiler_links.tasks.diff.compare import Comparison
from sphinx_compiler_links.tasks.diff.suggest import Basis, spelled


def with_sources(
    findings: Iterable[Finding],
    comparison: Comparison,
    sources: SourceFolder | None,
    moves_file: str | None,
) -> list[Finding]:
    """In the document that lost it, else in the one that it went to, else in the moves file."""
    places: dict[str | None, tuple[Place | None, Place | None]] = {}
    for loss in comparison.losses:
        # The nearest index has nothing to do with a page's loss.
        is_related = loss.old.anchor or loss.basis is not Basis.NEAREST
        places[spelled(loss.old) or str(loss.old)] = loss.old, loss.new if is_related else None
    if comparison.references:
        before, after = comparison.old.own_places(), comparison.new.own_places()
        for lost in comparison.references:
            old, new = before.get(lost.old.removesuffix(".*")), lost.new
            new = new and after.get(new.removesuffix(".*"), new)
            places[lost.old] = Place.of(old) if old else None, Place.of(new) if new else None
    lines = SourceLines(sources) if sources else None

    def source_of(old: Place | None, new: Place | None) -> SourceLine | None:
        if lines and old and old.page in comparison.new.pages and old.page in lines.sources:
            return lines.of_place(new if new and new.page == old.page else Place(old.page))
        return lines.of_place(new) if lines and new else None

    fallback = SourceLine(moves_file) if moves_file else None
    mendable = {*places, *(lost.old for lost in comparison.files.lost)}
    return [
        replace(finding, source=source_of(*places.get(finding.link, (None, None))) or fallback)
        if finding.link in mendable
        else finding
        for finding in findings
    ]
