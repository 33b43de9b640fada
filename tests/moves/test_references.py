"""Labels and objects in the resolver, and the page moves that follow from them."""

import json
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sphinx_compiler_links.moves import old_names
from sphinx_compiler_links.moves.file import format_move, parse_moves
from sphinx_compiler_links.moves.names import bare, label_name, object_name, parse_name
from sphinx_compiler_links.site.model import Site
from sphinx_compiler_links.site.open import parse_site
from sphinx_compiler_links.site.record import dump_record
from support.moves import catalog, live, where


def api(moves, names):
    return catalog(moves).at({f"py:{name}": f"api#{name}" for name in names.split()})


@pytest.mark.parametrize(
    ("written", "name"),
    [
        ("py:class:pkg.Old", "py:pkg.Old"),
        ("py:~pkg.run()", "py:pkg.run"),
        ("std:label:My  Label", "ref:my label"),
        ("std:doc:guide/a.rst", "guide/a"),
        ("std:term:C#", "std:term:C%23"),
        ("./py:old.html#a", "/py:old#a"),
        ("faq:gpu:cuda", "faq:gpu:cuda"),
        ("c:notes", "c:notes"),
    ],
)
def test_spellings(written, name):
    assert parse_name(written) == parse_name(name) == name


@pytest.mark.parametrize("text", ["c# *args", "a, b", 'say "hi"', "ends in:", "größe"])
def test_any_label_or_term_can_be_written_in_a_moves_file(text):
    for name in (label_name(text), object_name("std:term", text)):
        [move] = parse_moves(format_move(name, "-").encode(), "").moves
        assert (move.old, bare(move.old)) == (name, text)


@pytest.mark.parametrize(
    ("moves", "names", "old", "new"),
    [
        ("py:A py:B; py:B py:C", "C C.m", "A.m", "py:C.m"),
        ("py:A py:B; py:B.m py:B.n", "B B.n", "A.m", "py:B.n"),
        ("py:A py:B; py:A.m py:f", "B B.m f", "A.m", "py:f"),
        ("py:p.* py:q.*; py:p.A py:r.B", "q.A.m r.B r.B.m", "p.A.m", "py:r.B.m"),
        ("py:p py:q; py:p.A.* py:r.*", "q.A.m r.m", "p.A.m", "py:r.m"),
        ("py:p.*Old py:p.*New", "p.XNew p.XNew.m", "p.XOld.m", "py:p.XNew.m"),
        ("py:p py:p.core", "p.core p.core.f", "p.f", "py:p.core.f"),
        ("py:p py:p.core", "p.core", "p.f", "DANGLING"),
        ("py:p.compat py:p", "p p.f", "p.compat.f", "py:p.f"),
        ("py:A py:B", "B", "A.m", "DANGLING"),
        ("py:A py:B", "A B B.m", "A.m", "UNKNOWN"),
        ("py:A py:B", "A.m B B.m", "A.m", "LIVE"),
        ("py:A py:B", "B B.m", "Am", "UNKNOWN"),
        ("py:A -", "B", "A.m", "GONE"),
        ("py:A changes#x", "B", "A.m", "UNKNOWN"),
        ("py:a py:b.x; py:b py:a.y", "c", "a.q", "ENDLESS"),
    ],
)
def test_members(moves, names, old, new):
    references = api(moves, names).references
    assert where(references, f"py:{old}") == new
    assert references.old_names.get(f"py:{old}") == (new if new.startswith("py:") else None)


NAMES = [".".join(parts) for size in (1, 2) for parts in product("abc", repeat=size)]


@settings(max_examples=300)
@given(
    st.dictionaries(st.sampled_from(NAMES), st.sampled_from(NAMES), max_size=4),
    st.sets(st.sampled_from(NAMES), min_size=1),
)
def test_the_listed_names_are_those_that_resolve(moves, names):
    lines = "; ".join(f"py:{old} py:{new}" for old, new in moves.items())
    references = api(lines, " ".join(names)).references
    for old, new in references.old_names.items():
        assert where(references, old) == new
    for name in (f"py:{name}" for name in NAMES):
        assert references.resolve(name).moved == (name in references.old_names)


def test_a_wildcard_to_objects_yields_to_what_says_more():
    moves = "old#* py:*; old#p.b* other#*; old#p.a other#x; old index"
    resolver = api(moves, "p.a p.bc p.d").resolver(live("index other#x other#c api#p.d"))
    ends = [where(resolver, f"old#{name}") for name in ("p.a", "p.bc", "p.d", "intro")]
    assert ends == ["other#x", "other#c", "api#p.d", "index#intro"]


def test_with_nothing_to_place_a_target_no_weaker_move_takes_over():
    assert where(catalog("old#* py:*; old new").resolver(None), "old#p.a") == "UNPLACED"


def test_names_past_the_limit_are_refused(monkeypatch):
    monkeypatch.setattr(old_names, "MAX_MOVES", 3)
    for moves in ("py:o py:p", "a#* py:*"):
        assert "limit" in api(moves, "p.a p.b p.c p.d").page_moves.refusal.message


def test_a_record_keeps_new_kinds_apart_from_the_moves_that_the_first_release_reads():
    known = api("py:p.old py:p.a; faq#x py:p.a; ref:a ref:b; ref:c api#p.a; /py:x api", "p.a")
    site = Site(
        objects={"py:p.a": "api#p.a"},
        object_types={"py:p.a": "py:function"},
        moves=known.moves.pairs(),
        derived_moves={move.old: move.new for move in known.page_moves.derived.values()},
    )
    assert parse_site(dump_record(site), "") == site
    assert json.loads(dump_record(site))["moves"] == {
        "api#p.old": "api#p.a",
        "faq#x": "api#p.a",
        "py:x": "api",
        "ref:a": "ref:b",
    }
