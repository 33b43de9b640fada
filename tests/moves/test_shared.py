"""Routes that share a table lead where those with a table each do."""

import random

import pytest

from sphinx_compiler_links.moves import redirects, shared
from sphinx_compiler_links.moves.redirects import plan_redirects
from support.moves import end_for, resolver

IDS = ["a", "b", "c", "ab", "p-a", "p-b"]
LOST = ["x", "y", "xa", "p-x"]
LIVE = ["big", "other", "gen/a", "gen/x"]
OLD = [f"old/{number}" for number in range(8)]


def random_site(chance):
    def page(after):
        return chance.choice(["big", "big", "big", "other", *OLD[after + 1 :][-2:]])

    def target(after):
        anchor = chance.choice(["", "", *(f"#{each}" for each in (*IDS, "x"))])
        rare = ["-", "missing", "https://example.org/e", f"{page(after)}#a:~:text=t"]
        return chance.choice([page(after) + anchor] * 20 + rare)

    moves = {name: target(n) for n, name in enumerate(OLD) if chance.random() < 0.95}
    for _ in range(chance.randint(0, 8)):
        n, name = chance.choice([*enumerate(OLD), *[(7, "big"), (7, OLD[7])] * 3, (7, "other")])
        moves[f"{name}#{chance.choice(LOST + IDS)}"] = target(n)
    for _ in range(chance.choice([0, 0, 1, 2])):
        name = chance.choice([*OLD, "big"])
        wildcards = {
            f"{name}#*": chance.choice(["other#*", "other#p-*", "gen/*#*", "other#a", "-"]),
            f"{name}#a*": chance.choice(["other#b", "other#p-*"]),
            "old/*#b": "other#c",
        }
        moves.update([chance.choice(list(wildcards.items()))])
    places = [f"{name}#{id_}" for name in LIVE for id_ in chance.sample(IDS, 5)]
    return "; ".join(f"{old} {new}" for old, new in moves.items()), " ".join(places)


@pytest.mark.parametrize("seed", range(4))
def test_sharing_changes_no_end_and_no_server_rule(monkeypatch, seed):
    chance, sharing = random.Random(seed), 0
    for _ in range(100):
        moves, places = random_site(chance)
        site = resolver(moves, places)
        alone = plan_redirects(site)
        with monkeypatch.context() as patched:
            for module in (shared, redirects):
                patched.setattr(module, "is_worth_sharing", lambda pages, rows: rows > seed % 2)
            together = plan_redirects(site)
        assert (together.redirects.keys(), together.forwards) == (
            alone.redirects.keys(),
            alone.forwards,
        )
        for page, route in together.redirects.items():
            sharing += route.shared is not None
            for fragment in ("", "unknown", *IDS, *LOST):
                expected = end_for(alone.redirects[page], fragment)
                assert end_for(route, fragment) == expected, (moves, page, fragment)
        if "*" not in moves:
            rules = together.by_server(together.redirects, site.pages)
            assert rules == alone.by_server(alone.redirects, site.pages), moves
    assert sharing > 100


SHAPES = {
    "merged": "old/{n} big#s{n}",
    "renamed": "old/{n} big; big#lost{n} big#s{n}",
    "merged, with own anchor moves": "old/{n} big#s{n}; old/{n}#intro big#s{n}; old/{n}#s0 other",
    "merged, with prefixed ids": "old/{n} big#s{n}; old/{n}#* big#s{n}-*",
    "merged by a wildcard": "old/* big#s*; big#lost{n} other",
    "merged, and moved on": "old/{n} big#lost{n}; big#lost{n} other#s{n}",
    "renamed twice": "old/{n} mid/{n}; mid/{n} big#s{n}; mid/{n}#x other",
    "names of a split page": "old/{n} split; split#s{n} big#s{n}; split other",
    "names of a removed page": "old/{n} split; split#s{n} big#s{n}; split -",
}


@pytest.mark.parametrize("shape", SHAPES.values(), ids=SHAPES)
def test_the_rows_grow_linearly(shape):
    count = 300
    moves = "; ".join(shape.format(n=n) for n in range(count))
    places = (
        f"{page}#s{n}{end}" for page in ("big", "other") for n in range(count) for end in ("", "-a")
    )
    routes = plan_redirects(resolver(moves, " ".join(places))).redirects.values()
    tables = [*routes, *{route.shared for route in routes} - {None}]
    assert len(routes) >= count
    assert sum(len(table.sections) for table in tables) < 10 * count


def test_a_table_takes_no_name_that_the_site_has():
    moves = "; ".join(f"old/{n} big#s{n}" for n in range(100))
    places = " ".join(f"big#s{n}" for n in range(100))
    name = plan_redirects(resolver(moves, places)).redirects["old/0"].shared.page
    for site in (resolver(moves, f"{places} {name}"), resolver(f"{moves}; {name} big", places)):
        assert plan_redirects(site).redirects["old/0"].shared.page != name
