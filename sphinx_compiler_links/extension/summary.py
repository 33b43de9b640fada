"""The line that ends each build."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from sphinx_compiler_links.extension.link import Links
from sphinx_compiler_links.extension.publish import Output
from sphinx_compiler_links.extension.write_log import WriteLog
from sphinx_compiler_links.findings import Finding, counted
from sphinx_compiler_links.moves.names import Move, Origin, is_external
from sphinx_compiler_links.moves.old_names import cannot_be_listed


def summary(links: Links, log: WriteLog, output: Output | None, faults: Collection[Finding]) -> str:
    alias = Origin.ALIAS  # Looking up an enum's member is slow, and there may be a million moves.
    moves = [move for move in links.catalog.moves.moves() if move.origin is not alias]
    parts = [
        counted(len(moves), "move"),
        f"{counted(log.mapped_links, 'link')} mapped",
    ]
    if output:
        ours = len(output.site.redirects) - len(output.own_redirects) + len(output.legacy_routes)
        changes = f"{output.published.written:,} written, {output.published.removed:,} removed"
        parts.append(f"{counted(ours, 'redirect page')} ({changes})")
        if output.legacy_routes:
            parts.append(f"{len(output.legacy_routes):,} of them for the legacy layout")
        if output.site.copies:
            parts.append(f"{counted(len(output.site.copies), 'moved file')} copied")
        if output.plan.forwards:
            parts.append(f"anchors forwarded on {counted(len(output.plan.forwards), 'page')}")
        parts += _unchecked(moves)
    if faults:
        parts.append(counted(len(faults), "fault"))
    return f"compiler-links: {', '.join(parts)}"


def _unchecked(moves: list[Move]) -> Iterator[str]:
    """The moves that may not work, though nothing warns of them."""
    if unlisted := sum(cannot_be_listed(move) for move in moves if "*" in move.old):
        yield f"{counted(unlisted, 'wildcard')} with no redirect pages"
    if outside := sum(is_external(move.new) for move in moves if ":" in move.new):
        yield f"{counted(outside, 'target')} outside the build not checked"
