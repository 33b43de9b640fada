"""What the two dialects of `_redirects` share."""

from __future__ import annotations

REDIRECTS_FILE = "_redirects"


def sources_in(content: bytes) -> list[str]:
    """The path or pattern of each rule, in order."""
    lines = (line.split() for line in content.decode("utf-8-sig", "replace").split("\n"))
    return [words[0] for words in lines if words and not words[0].startswith("#")]
