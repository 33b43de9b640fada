"""Findings as JSON. Scripts read this, so a key never changes its name or meaning."""

from __future__ import annotations

import json
from collections.abc import Iterable

from sphinx_compiler_links.findings import Finding


def as_json(findings: Iterable[Finding]) -> str:
    rows = [dict(vars(finding)) for finding in findings]
    for row in rows:
        if row["confident"] is None:
            del row["confident"]  # Only `diff` has it.
        del row["source"]
    return json.dumps({"findings": rows}, indent=2) + "\n"
