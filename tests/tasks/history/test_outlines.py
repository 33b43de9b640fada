"""Which pages a source lists, by the rules that the build and `fix` go by."""

import pytest

from sphinx_compiler_links.source.conf import SourceSettings
from sphinx_compiler_links.source.page import Naming, read_page
from sphinx_compiler_links.tasks.history.outlines import listed

ENTRIES = ["self", "Site <https://example.org/>", "Start <intro{}>", "step?", "/top"]


@pytest.mark.parametrize(
    ("suffix", "start", "indent", "end"),
    [
        (".rst", ".. toctree::\n   :glob:\n\n", "   ", ""),
        (".txt", ".. toctree::\n   :glob:\n\n", "   ", ""),
        (".md", "```{toctree}\n:glob:\n", "", "```\n"),
        (".md", "```{toctree}\n---\ncaption: Guide\nglob:\n---\n", "", "```\n"),
    ],
)
def test_the_entries_of_a_toctree(suffix, start, indent, end):
    text = start + "".join(f"{indent}{entry.format(suffix)}\n" for entry in ENTRIES) + end
    page = read_page(f"a/index{suffix}", Naming(SourceSettings(), True), lambda file: text)
    found = listed("a/index", page, ["a/step2", "a/step1", "a/step10"])
    assert found == ["a/intro", "a/step1", "a/step2", "top"]
