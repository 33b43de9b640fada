"""Whatever was reorganised, the lines that `--write` adds mend every loss in one round."""

import re
import tempfile
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from sphinx_compiler_links.moves.catalog import Catalog
from sphinx_compiler_links.site.open import open_site
from sphinx_compiler_links.tasks.diff.compare import compare, serve
from sphinx_compiler_links.tasks.diff.write import MovesFile
from support.prose import page, prose, redirect, section, write_site

ODD_NAMES = ["no\xa0break", "zero\u200bwidth", "–", "a,b", "a%20b", "old.htm", "q.html?x=1", "a b"]
NAMES = st.sampled_from(["a", "b", "it's c", "d/index", "d/a", "größe", "x.md", *ODD_NAMES])
HEADINGS = st.sampled_from(["One", "Two", "Three", "Four"])
TEXTS = st.integers(0, 5).map(prose)
PAGES = st.builds(
    lambda title, text, parts: page(title, text, *(section(*part) for part in parts.items())),
    st.sampled_from(["Red", "Green", "Blue"]),
    TEXTS,
    st.dictionaries(HEADINGS, TEXTS, max_size=3),
)
SITES = st.dictionaries(NAMES, PAGES, max_size=5)


@given(SITES, SITES, st.booleans())
def test_taking_every_line_leaves_no_loss(old, new, by_text):
    with tempfile.TemporaryDirectory() as temporary:
        root = Path(temporary)
        write_site(root / "old", old | {"kept": page("Kept"), "first": redirect("a.html")})
        write_site(root / "new", new | {"kept": page("Kept")})
        folders, path = (str(root / "old"), str(root / "new")), root / "moves.txt"

        def write():
            file = MovesFile(str(path))
            assert not file.problems
            serving, _ = serve(open_site(folders[1]), Catalog(), file.moves)
            found = compare(open_site(folders[0]), serving, by_text=by_text)
            file.add(found)
            return found.losses

        path.touch()
        lost = {loss.old.page for loss in write() if not loss.old.anchor}
        assert lost >= old.keys() - new.keys() - {"index"}
        first = path.read_bytes()
        write()
        assert path.read_bytes() == first
        path.write_bytes(re.sub(rb"(?m)^# ", b"", path.read_bytes()))
        assert write() == []
