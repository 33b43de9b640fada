"""Whatever is pasted into a moves file, what comes of it is safe to write and to store."""

from hypothesis import given, settings
from hypothesis import strategies as st

from sphinx_compiler_links.moves.file import parse_moves
from sphinx_compiler_links.moves.layout import Layout
from sphinx_compiler_links.moves.redirects import plan_redirects
from sphinx_compiler_links.moves.resolver import Resolver
from sphinx_compiler_links.moves.table import MoveSet
from sphinx_compiler_links.site.addresses import OwnSite
from sphinx_compiler_links.site.record import check_move
from support.moves import live

BASE = "https://own.example/docs/"
STARTS = st.sampled_from(["", "", BASE, BASE, BASE[8:], "/docs/", "/", "_static/"])
PIECES = ["a", "a", "new", "index", "/", "/", ".html", ".htm", ".rst", "?", "?x=", "#", "*", "-"]
PIECES += ["%20", "%23", "%2A", "%2F", "%2E%2E", "%0A", "%E9", "%", ":~:", "ref:", "..", ","]
NAMES = st.builds(str.__add__, STARTS, st.lists(st.sampled_from(PIECES), max_size=5).map("".join))
TARGETS = NAMES | st.sampled_from(["new", "a/*", "-", f"{BASE}new.html#a%23b"])


@settings(max_examples=600)
@given(st.lists(st.tuples(NAMES, TARGETS), max_size=6), st.sampled_from([None, False, True]))
def test_each_line_gives_a_move_that_a_record_can_hold_or_a_finding(lines, folders):
    pages = live("index new#a a/new", folders=bool(folders))
    site = OwnSite([BASE], None if folders is None else Layout(folders), pages)
    content = "".join(f'"{old}" "{new}"\n' for old, new in lines).encode()
    declared = site.read_addresses(parse_moves(content, "moves.txt", site=site))
    assert {one.line for one in (*declared.moves, *declared.findings)} == {
        *range(1, len(lines) + 1)
    }
    for move in declared.moves:
        check_move(move.old, move.new)
    plan = plan_redirects(Resolver([MoveSet(declared.moves).pages], pages))
    assert not any(".." in page.split("/") or page[0] == "/" for page in plan.redirects)
