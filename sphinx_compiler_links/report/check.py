"""The result of `check` in words, and as the content of an HTML report."""

from __future__ import annotations

from collections import Counter

from sphinx_compiler_links.findings import Finding, counted
from sphinx_compiler_links.report.html import Report, Row, Side, Totals
from sphinx_compiler_links.report.text import location
from sphinx_compiler_links.tasks.check.run import Checked
from sphinx_compiler_links.tasks.check.verdict import REDIRECTED, Verdict

# A fault in a theme's footer is on every page, and the first places tell all there is to know.
_PLACES_IN_A_ROW = 200


def summary(checked: Checked) -> str:
    counts = Counter(finding.code for finding in checked.findings)
    redirected = counts.pop(REDIRECTED, 0)
    parts = [counted(count, code.replace("_", " ")) for code, count in counts.items()]
    parts = parts or ["nothing is broken"]
    parts += [f"{redirected:,} redirected"] if redirected else []
    return (
        f"Read {counted(checked.links, 'link')} on {counted(checked.pages, 'page')}: "
        f"{', '.join(parts)}."
    )


def caveats(checked: Checked) -> list[str]:
    """What was not checked."""
    unchecked = []
    if checked.from_host_root:
        unchecked.append(f"{counted(checked.from_host_root, 'link')} starting with /")
    if checked.absolute_canonicals:
        unchecked.append(counted(checked.absolute_canonicals, "absolute canonical link"))
    return [f"Not checked without --base-url: {' and '.join(unchecked)}."] if unchecked else []


def origin(finding: Finding) -> str:
    return f" (from {finding.source})" if finding.source else ""


def check_report(checked: Checked, site: str) -> Report:
    redirected = {verdict.target for verdict in checked.groups if verdict.code == REDIRECTED}
    lost = {verdict.target for verdict in checked.groups if verdict.code != REDIRECTED}
    return Report(
        "Link check",
        site,
        Totals(checked.kept, len(redirected - lost), len(lost)),
        [_row(verdict, findings) for verdict, findings in checked.groups.items()],
        [
            f"{summary(checked)} The totals count each URL once, however many links name it.",
            *caveats(checked),
            *(finding.message for finding in checked.unreadable),
        ],
        columns=("Linked URL", "Now at"),
    )


def _row(verdict: Verdict, findings: list[Finding]) -> Row:
    details = [verdict.message, *(location(f) + origin(f) for f in findings[:_PLACES_IN_A_ROW])]
    if rest := findings[_PLACES_IN_A_ROW:]:
        details.append(f"and {counted(len(rest), 'other place')}; --format json lists all")
    instead = verdict.instead and Side(str(verdict.instead), verdict.instead.title)
    return Row(verdict.code, Side(verdict.target), instead, details=details)
