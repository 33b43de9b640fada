"""Findings as lines of text, in the `file:line:` form that editors and CI logs link up."""

from __future__ import annotations

import re

from sphinx_compiler_links.findings import Finding, SourceLine

_UNPRINTABLE = re.compile("[\x00-\x08\x0a-\x1f\x7f-\x9f\ud800-\udfff]")


def location(finding: Finding) -> str:
    return str(SourceLine(finding.file, finding.line)) if finding.file else ""


def printable(text: str) -> str:
    """One line in which nothing from a site or a file can steer the terminal."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)
