import pytest

from sphinx_compiler_links.moves.names import ANY
from sphinx_compiler_links.moves.redirects import plan_redirects
from support.moves import catalog, end_for, live, resolver, where

CASES = [
    # moves, what is live, name, result
    ("a b", "b", "a#x", "b#x"),
    ("a b; b c", "b c", "a", "b"),
    ("a b", "a b", "a", "LIVE"),
    ("a b", "c", "a", "DANGLING"),
    ("a b", "b", "c", "UNKNOWN"),
    ("a b; b c", None, "a", "c"),
    ("a b; b a", "c", "a", "CYCLE"),
    ("a b; b a", "a", "b", "a"),
    ("a b; b -", "c", "a", "GONE"),
    ("a https://o.example/p#x", "", "a#y", "https://o.example/p#x"),
    ("a https://o.example/p", "", "a#y", "https://o.example/p#y"),
    # A last slash.
    ("a b/", "b/index", "a", "b/index"),
    ("a b/; b/index c", "c", "a", "c"),
    ("a/ b", "b", "a/index", "b"),
    ("a/ b", "b a/index", "a", "UNKNOWN"),
    # Anchors.
    ("big#a one; big two", "one two", "big#a", "one"),
    ("big#a one; big two", "one two", "big#z", "two#z"),
    ("f#old f#new", "f#new", "f#old", "f#new"),
    ("f#old f#new", "f#new f#old", "f#old", "LIVE"),
    ("a b; b#x c#y; b d", "c#y d", "a#x", "c#y"),
    ("a#x nowhere; a b", "b", "a#x", "b#x"),
    ("a#x -; a b", "b", "a#x", "GONE"),
    ("gone new#intro", "new#intro new#x", "gone#x", "new#x"),
    ("gone new#intro", "new#intro", "gone#x", "new#intro"),
    ("gone new#intro; gone#x other#y", "new#x other#y", "gone#x", "other#y"),
    ("gone mid#intro; mid new#top", "new#intro new#top", "gone#x", "new#intro"),
    ("gone new#intro; new#x other", "new#intro other", "gone#x", "other"),
    # Wildcards.
    ("a/x one; a/* two/*", "one two/x", "a/x", "one"),
    ("a/* two/*; a/x one", "one two/b/y", "a/b/y", "two/b/y"),
    ("a/* one/*; a/b/* two/*", "one/b/y two/y", "a/b/y", "two/y"),
    ("old/* new/*", "old/fresh new/fresh", "old/fresh", "LIVE"),
    ("api#* gen/*#*", "api gen/pkg.f#pkg.f", "api#pkg.f", "gen/pkg.f#pkg.f"),
    ("api#* gen/*#*; api ref", "ref", "api#intro", "ref#intro"),
    ("guide/* guide/v1/*", None, "guide/x", "guide/v1/x"),
    ("guide/* guide/v1/*", None, "guide/v1/x", "UNKNOWN"),
    ("* user_guide/*", "user_guide/x", "x", "user_guide/x"),
    ("guide/v1/* guide/*", "guide/x", "guide/v1/x", "guide/x"),
    ("old/* -", "", "old/x", "GONE"),
    ("a/* b/x/*; b/* a/*", "", "a/p", "ENDLESS"),
    ("a/* b/**; b/* a/*", "", "a/p", "ENDLESS"),
]


@pytest.mark.parametrize(("moves", "places", "name", "result"), CASES)
def test_where_a_name_is_now(moves, places, name, result):
    assert where(resolver(moves, places), name) == result


def test_a_chain_may_be_far_deeper_than_the_call_stack():
    chain = "; ".join(f"p{number} p{number + 1}" for number in range(20_000))
    plan = plan_redirects(resolver(chain, "p20000"))
    assert {route.target.page for route in plan.redirects.values()} == {"p20000"}
    assert len(plan.redirects) == 20_000


def test_a_result_by_wildcard_is_a_guess_only_when_nothing_is_known():
    assert resolver("a/* b/*", None).resolve("a/x").guessed
    assert not resolver("a/* b/*", "b/x").resolve("a/x").guessed
    assert not resolver("a/x b/x", None).resolve("a/x").guessed


def test_under_dirhtml_a_target_may_leave_out_its_index():
    assert where(catalog("a b").resolver(live("b/index", folders=True)), "a") == "b/index"


def test_the_users_moves_beat_a_presets():
    own = resolver("dynamo/* mine/*", "torch.compiler_faq mine/faq", preset="pytorch")
    assert where(own, "dynamo/faq#dynamo-compilation") == "mine/faq#dynamo-compilation"


def test_conflicts_are_settled_by_name_and_reported_at_the_later_line():
    for moves in ("a c; a b", "a b; a c"):
        (conflict,) = catalog(moves).moves.conflicts
        assert (conflict.code, conflict.line) == ("conflict", 2)
        assert "moves.txt:1" in conflict.message
        assert where(resolver(moves, "b c"), "a") == "b"


@pytest.mark.parametrize(
    ("moves", "places", "old_pages"),
    [
        ("old/* new/*", "new/a new/b/c other", {"old/a", "old/b/c"}),
        ("v1/* v2/*; v2/* v3/*", "v3/a", {"v1/a", "v2/a"}),
        ("old/* new/*; new/a b", "b", {"old/a", "new/a"}),
        ("old/* new/*; old/a -", "new/a new/b", {"old/b"}),
        ("old/* index", "index", set()),
        ("a/* *; b/* *", "x", {"a/x", "b/x"}),
        ("guide/* guide/v1/*", "guide/v1/a guide/v1/v1/b", {"guide/a"}),
        ("* x*", "x.. xa", {"a"}),
    ],
)
def test_wildcards_list_the_names_that_map_onto_something_live(moves, places, old_pages):
    assert set(plan_redirects(resolver(moves, places)).redirects) == old_pages


@pytest.mark.parametrize(
    ("moves", "depends"),
    [
        ("old new", False),
        ("old new; old#a new#a", False),
        ("old https://o.example/#x", False),
        ("old new#a", True),
        ("old new; new#gone new#a", True),
        ("old new; old#* other", True),
    ],
)
def test_a_route_knows_whether_its_end_depends_on_the_fragment(moves, depends):
    route = plan_redirects(resolver(moves, "new#a new#b other")).redirects["old"]
    assert route.depends_on_fragment is depends


@pytest.mark.parametrize("moves", ["old a; a#* b#*", "old a#x; a#* b#*"])
def test_a_catch_all_does_not_take_an_anchor_that_is_live(moves):
    route = plan_redirects(resolver(moves, "a#here b")).redirects["old"]
    assert end_for(route, "here") == ("a", "here")
    assert end_for(route, "other") == ("b", "other")


def test_a_section_retitled_on_many_pages_is_forwarded_only_where_it_is():
    assert list(plan_redirects(resolver("*#old *#new", "a#new b")).forwards) == ["a"]


def test_only_a_live_page_that_lost_an_anchor_forwards():
    plan = plan_redirects(resolver("a#* b#*; c#here b#x", "a#top b#top b#x c#here"))
    assert list(plan.forwards) == ["a"]
    assert plan.forwards["a"].other == ("b", ANY)
    assert end_for(plan.forwards["a"], "") is None
