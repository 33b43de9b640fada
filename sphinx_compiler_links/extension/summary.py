"""The line that ends each build."""

from __future__ import annotations

from collections.abc import Collection

from sphinx_compiler_links.extension.link import Links
from sphinx_compiler_links.extension.publish import Output
from sphinx_compiler_links.extension.write_log import WriteLog
from sphinx_compiler_links.findings import Finding, counted


def summary(links: Links, log: WriteLog, output: Output | None, faults: Collection[Finding]) -> str:
    parts = [
        counted(len(links.catalog.moves), "move"),
        f"{counted(log.mapped_links, 'link')} mapped",
    ]
    if output:
        ours = len(output.site.redirects) - len(output.own_redirects)
        changes = f"{output.published.written:,} written, {output.published.removed:,} removed"
        parts.append(f"{counted(ours, 'redirect page')} ({changes})")
        if output.plan.forwards:
            parts.append(f"anchors forwarded on {counted(len(output.plan.forwards), 'page')}")
    if faults:
        parts.append(counted(len(faults), "fault"))
    return f"compiler-links: {', '.join(parts)}"
