"""Whatever was reorganised, the lines that `--write` adds mend every loss in one round."""

import re
import tempfile
from pathlib import Path

from hypothesis import example, given
from hypothesis import strategies as st

from sphinx_compiler_links.moves.file import parse_moves
from sphinx_compiler_links.moves.names import Place, parse_name
from support.command import run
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


def _is_plain(site):
    """As a target, that name is a page only if a site record says so."""
    return "a%20b" not in site


def _taken(lines):
    return re.sub(rb"(?m)^# ", b"", lines)


def _old_places(lines):
    return [Place.of(move.old) for move in parse_moves(lines, "").moves]


def _pages(**pages):
    return {name: page(title, prose(text)) for name, (title, text) in pages.items()}


# Only the moves from the other releases show where `b` went.
@example(
    [_pages(a=("Red", 0), z=("Red", 0)), _pages(z=("Red", 1)), _pages(a=("Red", 0), b=("Red", 0))],
    _pages(a=("Red", 0)),
)
@given(st.lists(SITES, min_size=1, max_size=3), SITES.filter(_is_plain))
def test_taking_every_line_leaves_no_loss(olds, new):
    with tempfile.TemporaryDirectory() as temporary:
        root, folders = Path(temporary), list("xyz"[: len(olds)])
        for folder, old in zip(folders, olds, strict=True):
            write_site(root / folder, old | {"kept": page("Kept"), "first": redirect("a.html")})
        write_site(root / "new", new | {"kept": page("Kept")})
        path = root / "moves.txt"

        def write():
            ran = run("diff", *folders, "new", "--write", path, "--format", "json", cwd=root)
            assert ran.status in (0, 1), ran.stderr
            return [row["link"] for row in ran.findings]

        path.touch()
        lost = write()
        assert len(lost) == len(set(lost))
        assert {parse_name(name) for name in lost} >= set().union(*olds) - new.keys()
        first = path.read_bytes()
        write()
        # Only an anchor may follow, which waited for a guess at its page that no longer holds.
        added = path.read_bytes().removeprefix(first)
        guessed = set(_old_places(_taken(first))) - set(_old_places(first))
        assert added == _taken(added)
        assert all(at.anchor and Place(at.page) in guessed for at in _old_places(added))
        path.write_bytes(_taken(first))
        assert write() == []
