"""On random sites, the gate, `diff`, `check` and `verify` lose the same URLs."""

import random

import pytest

from support.checking import links, refresh, write_site
from support.command import run
from support.prose import page, section

OLD_PAGES = ["a", "b", "c", "d/a", "d/b", "d/e/f", "g"]
NEW_PAGES = ["n", "d/n", "m/index"]
ANCHORS = ["one", "two"]


def own_redirect(chance, source, target):
    url = "../" * source.count("/") + target
    script = f"<script>location.replace('{url}' + location.hash)</script>"
    return chance.choice(["", script]) + refresh(url)


@pytest.mark.parametrize("builder", ["html", "dirhtml"])
@pytest.mark.parametrize("seed", range(6))
def test_the_judges_lose_the_same_urls(project, serve, seed, builder):
    chance = random.Random(f"{seed} {builder}")

    def url(name):
        return f"{name}.html" if builder == "html" else f"{name}/".replace("/index/", "/")

    def file(name):
        return url(name) + "index.html" * (builder == "dirhtml")

    sections = "".join(section(anchor) for anchor in ANCHORS)
    old = {file(name): page(name, sections) for name in OLD_PAGES}
    published = write_site(project.root / "published", {"index.html": page("Home"), **old})
    moves, copied = {}, {"robots.txt": ""}
    fates = ["kept", "moved", "moved", "own", "own", "deleted", "moved"]
    chance.shuffle(fates)
    for number, (name, fate) in enumerate(zip(OLD_PAGES, fates, strict=True)):
        # A target is a later old page at times, so there are chains, but no loops.
        target = chance.choice([*NEW_PAGES, *OLD_PAGES[number + 1 : number + 3]])
        if fate == "moved":
            moves[name] = target
        elif fate == "own":
            copied[file(name)] = own_redirect(chance, file(name), url(target))
        elif fate == "kept":
            project.page(name, sections=chance.sample(ANCHORS, chance.randint(0, 2)))
        if fate in {"moved", "kept"} and chance.random() < 0.4:
            moves[f"{name}#one"] = "d/n#two"
    for name in NEW_PAGES:
        project.page(name, sections=ANCHORS[chance.randint(0, 1) :])
    write_site(project.source / "extra", copied)
    project.moves(moves).configure(html_extra_path=["extra"])
    project.configure(compiler_links_baseline=str(published))
    built = project.build(builder=builder, strict=False)

    names = {
        url(name) + anchor: name + anchor
        for name in OLD_PAGES
        for anchor in ("", *(f"#{anchor}" for anchor in ANCHORS))
    }
    by_gate = {line.split("'")[1] for line in built.warnings if "compiler_links.lost" in line}
    by_diff = {f["link"] for f in run("diff", published, built.out, "--format", "json").findings}
    write_site(built.out, {"post.html": links(*names)})
    checked = [
        f for f in run("check", built.out, "--format", "json").findings if "post" in f["file"]
    ]
    by_check = {
        names[f["link"]] for f in checked if f["code"] != "redirected" or "loses" in f["message"]
    }
    # A split page only lists its sections, which is no successor of the page.
    by_check |= {name for name in built.record["redirects"] if not built.refresh(file(name))}

    def summed_up(lost):
        """The anchors of a lost page are lost with it, listed or not."""
        return {name for name in lost if "#" not in name or name.partition("#")[0] not in lost}

    assert summed_up(by_gate) == summed_up(by_diff) == summed_up(by_check) != set()

    # Each old URL is promised to lead where `check` saw it end, or would have with its fragment.
    ends = {names[f["link"]]: f["replacement"] for f in checked if f["replacement"]}
    promised = {
        name: ends.get(name, "n#two" if "#" in name else "n") for name in {*ends, *by_check}
    }
    (project.root / "promise.txt").write_text("".join(f"{a} {b}\n" for a, b in promised.items()))
    (built.out / "compiler-links.json").unlink()
    base = serve(built.out)
    verified = run("verify", base, "--moves", project.root / "promise.txt", "--format", "json")
    failed = {f["link"].removeprefix(base) for f in verified.findings if f["code"] != "extra_hops"}
    assert summed_up({names[link] for link in failed}) == summed_up(by_check)
    # A made-up promise fails anyway, so the two must also agree on which pages are dead.
    dead = {f["link"] for f in checked if f["code"] in {"broken_link", "broken_redirect"}}
    is_404 = (f for f in verified.findings if f["code"] == "broken_redirect")
    assert summed_up({f["link"].removeprefix(base) for f in is_404}) == summed_up(dead)
