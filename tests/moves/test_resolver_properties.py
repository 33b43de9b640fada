"""The resolver against the rules, written out in the most obvious way."""

from hypothesis import given, settings
from hypothesis import strategies as st

from sphinx_compiler_links.moves.audit import find_dead_ends, find_loops
from sphinx_compiler_links.moves.redirects import plan_redirects
from support.moves import end_for, resolver, where

PAGES = ["a", "b", "c", "d/a", "d/b", "e/a", "e/d/a"]
PLACES = [page + anchor for page in PAGES for anchor in ("", "#x", "#y")]
PATTERNS = ["d/*", "e/*", "e/d/*", "*", "*/a"]

exact = st.tuples(st.sampled_from(PLACES + PAGES), st.sampled_from([*PLACES, *PAGES, "-"]))
folders = st.tuples(st.sampled_from(PATTERNS), st.sampled_from([*PATTERNS, "a", "b#x", "-"]))
anchors = st.tuples(st.sampled_from(["a#*", "b#*"]), st.sampled_from(["a#*", "c#*", "d/*#*", "c"]))
move_lists = st.lists(exact | exact | folders | anchors, max_size=7, unique_by=lambda pair: pair[0])
live_sets = st.sets(st.sampled_from(PLACES), max_size=6)


def real(moves, places):
    return resolver("; ".join(f"{old} {new}" for old, new in moves), " ".join(sorted(places)))


def stems(pattern, name):
    pieces = {name[i:j] for i in range(len(name) + 1) for j in range(i, len(name) + 1)}
    return [stem for stem in pieces if "*" in pattern and pattern.replace("*", stem) == name]


def naive_target(moves, name):
    options = []
    for old, new in moves:
        if old == name:
            return new
        feeds_itself = stems(new, name) and not stems(new, old)
        if ("#" in old) == ("#" in name) and stems(old, name) and not feeds_itself:
            options.append((len(old), old.index("*"), new.replace("*", stems(old, name)[0])))
    return max(options)[2] if options else None


def naive(moves, places, page, anchor, depth=0):
    """`(place or outcome, whether the anchor was accounted for)`."""
    if depth > 30 or len(page) > 24:
        raise RecursionError
    is_live = any(place.partition("#")[0] == page for place in places)
    here = f"{page}#{anchor}" if anchor else page
    if is_live and (not anchor or here in places):
        return here, bool(anchor)

    def go(target, carried):
        if target == "-":
            return "GONE", False
        new, _, own = target.partition("#")
        end, found = naive(moves, places, new, carried or own, depth + 1)
        if own and not (carried and found and end != "GONE"):
            return naive(moves, places, new, own, depth + 1)[0], False
        return end, found

    if anchor and (target := naive_target(moves, here)) and go(target, "")[0] != "NOWHERE":
        return go(target, "")[0], True
    if not is_live and (target := naive_target(moves, page)):
        return go(target, anchor)
    return (here if is_live else "NOWHERE"), False


def naive_end(moves, places, name):
    try:
        return naive(moves, places, *name.partition("#")[::2])[0]
    except RecursionError:
        return "LOOP"


@settings(max_examples=400)
@given(move_lists, live_sets)
def test_it_agrees_with_a_naive_reference(moves, places):
    under_test = real(moves, places)
    for name in PLACES:
        expected = naive_end(moves, places, name)
        result = where(under_test, name)
        outcomes = {"LIVE": name, "CYCLE": "LOOP", "ENDLESS": "LOOP"}
        outcomes |= {"UNKNOWN": "NOWHERE", "DANGLING": "NOWHERE"}
        assert outcomes.get(result, result) == expected, name


@settings(max_examples=200)
@given(st.lists(exact | folders | anchors, max_size=7), live_sets, st.randoms())
def test_neither_the_order_of_moves_nor_of_questions_matters(moves, places, random):
    first, second = real(moves, places), real(random.sample(moves, len(moves)), places)
    answers = {name: where(first, name) for name in PLACES}
    assert {name: where(second, name) for name in random.sample(PLACES, len(PLACES))} == answers
    assert plan_redirects(first) == plan_redirects(second)


@settings(max_examples=300)
@given(move_lists, live_sets)
def test_the_plan_takes_each_visitor_where_the_resolver_says_in_one_hop(moves, places):
    # Old names cannot be listed through a wildcard whose target has no `*`.
    under_test = real(
        [(old, new) for old, new in moves if "*" in new or old not in PATTERNS], places
    )
    plan = plan_redirects(under_test)
    assert not plan.redirects.keys() & under_test.live.pages.keys()
    exact = under_test.tables[0].pages
    assert {page for page in exact if under_test.resolve(page).moved} <= plan.redirects.keys()
    for page, route in {**plan.redirects, **plan.forwards}.items():
        for anchor in ("", "x", "y"):
            end = under_test.resolve(page, anchor)
            if end.moved and end.place != (page, anchor):
                assert end_for(route, anchor) == end.place
                assert end.page in under_test.live.pages


page_lists = st.lists(
    st.tuples(st.sampled_from(PAGES), st.sampled_from([*PLACES, *PAGES, "-"])),
    max_size=6,
    unique_by=lambda pair: pair[0],
)


@settings(max_examples=300)
@given(page_lists, live_sets)
def test_a_dead_end_is_reported_at_the_very_move_that_names_it(moves, places):
    live, olds = {place.partition("#")[0] for place in places}, dict(moves)
    expected = set()
    for old, new in moves:
        page, _, anchor = new.partition("#")
        end = naive_end(moves, places, new)
        if old in live or new == "-":
            continue
        if page not in live and page not in olds:
            expected.add(("missing_target", old))
        elif anchor and end.endswith(f"#{anchor}") and end not in places:
            expected.add(("missing_anchor", old))
    under_test = real(moves, places)
    findings = list(find_dead_ends(under_test.tables[0], under_test))
    assert sorted((finding.code, finding.link) for finding in findings) == sorted(expected)


@settings(max_examples=300)
@given(move_lists, live_sets)
def test_an_exact_page_move_that_fails_is_never_silent(moves, places):
    under_test = real(moves, places)
    table = under_test.tables[0]
    ends = {naive_end(moves, places, old) for old in table.pages}
    loops = {finding.code for finding in find_loops(table, under_test)}
    dead_ends = {finding.code for finding in find_dead_ends(table, under_test)}
    assert loops == {"cycle"} if "LOOP" in ends else loops <= {"cycle"}
    assert "missing_target" in dead_ends or "NOWHERE" not in ends
    assert dead_ends <= {"missing_target", "missing_anchor"}
