import pytest

from support.checking import BASE, findings, found, links, refresh, write_site

TOOLS = {
    "ours": {"extensions": ["sphinx_compiler_links"], "compiler_links_moves": {"old": "a/new"}},
    "rediraffe": {
        "extensions": ["sphinxext.rediraffe"],
        "rediraffe_redirects": {"old.rst": "a/new.rst"},
    },
    "reredirects": {"extensions": ["sphinx_reredirects"], "redirects": {"old": "a/new.html"}},
}


@pytest.mark.parametrize("builder", ["html", "dirhtml"])
@pytest.mark.parametrize("tool", TOOLS)
def test_links_are_followed_through_the_redirect_pages_of_each_tool(project, tool, builder):
    project.configure(**TOOLS[tool]).page("a/new", sections=["Sec"])
    old, new = ("old.html", "a/new.html") if builder == "html" else ("old/", "a/new/")
    if (tool, builder) == ("reredirects", "dirhtml"):
        project.configure(redirects={"old": "../a/new/"})
    site = project.build(builder=builder).out
    assert found(site) == []

    write_site(site, {"links.html": links(f"{old}?q=1#sec", f"{old}#nope")})
    broken, redirected = findings(site)
    assert (redirected.code, redirected.line) == ("redirected", 1)
    # rediraffe names a folder's index.html.
    assert redirected.replacement.replace("index.html", "") == f"{new}?q=1#sec"
    assert "loses the fragment" not in redirected.message
    assert (broken.code, broken.line) == ("broken_anchor", 2)

    files = {"html": (old, new), "dirhtml": (f"{old}index.html", f"{new}index.html")}[builder]
    (site / files[1]).unlink()
    assert [(code, file) for code, file, _ in found(site)] == [
        ("broken_redirect", file) for file in ("links.html", "links.html", files[0])
    ]


def test_anchor_moves_are_followed_as_in_a_browser(project, serve, arrives):
    project.page("forms", sections=["New"]).page("one", sections=["A"]).pages("three")
    project.page("upgrade", sections=["To 4"])
    project.moves(
        """
        forms#old   forms#new
        forms#left  one#a
        big#a       one
        big         three
        split#b     one#a
        v4          upgrade#to-4
        forum       https://forum.example/
        """
    )
    site = project.build().out
    assert found(site) == []
    expected = {
        "forms.html#old": ("redirected", "forms.html#new"),
        "forms.html#left": ("redirected", "one.html#a"),
        "forms.html#nope": ("broken_anchor", None),
        "big.html#a": ("redirected", "one.html"),
        "big.html": ("redirected", "three.html"),
        "big.html#constructor": ("broken_anchor", None),
        "split.html#b": ("redirected", "one.html#a"),
        "split.html#nope": ("broken_anchor", None),
        "v4.html": ("redirected", "upgrade.html#to-4"),
        "v4.html#nope": ("broken_anchor", None),
        "forum.html#topic": ("redirected", "https://forum.example/#topic"),
    }
    write_site(site, {"links.html": links(*expected, "forms.html#new", "split.html")})
    assert {f.link: (f.code, f.replacement) for f in findings(site)} == expected
    url = serve(site)
    for link, (_, replacement) in expected.items():
        if replacement and "://" not in replacement:
            arrives(url + link, url + replacement)

    (site / "links.html").unlink()
    (site / "one.html").unlink()
    assert [(code, file) for code, file, _ in found(site)] == [
        ("broken_redirect", file) for file in ("big.html", "forms.html", "split.html")
    ]


def test_a_bare_refresh_is_said_to_lose_the_fragment(tmp_path):
    files = {"old.html": refresh("new.html"), "new.html": "<p id=sec>"}
    write_site(tmp_path, {**files, "index.html": links("old.html#sec", "old.html#nope")})
    broken, redirected = findings(tmp_path)
    assert (broken.code, broken.link) == ("broken_anchor", "old.html#nope")
    assert (redirected.code, redirected.replacement) == ("redirected", "new.html#sec")
    assert "loses the fragment" in redirected.message


def test_a_redirect_that_nothing_links_to_is_checked(tmp_path):
    files = {"a.html": "\n\n" + refresh("gone.html"), "b.html": refresh("c.html#x"), "c.html": ""}
    assert [(f.code, f.line, f.link) for f in findings(write_site(tmp_path, files))] == [
        ("broken_anchor", 1, "c.html#x"),
        ("broken_redirect", 3, "gone.html"),
    ]


def test_a_loop_is_listed(tmp_path):
    files = {"a.html": refresh("b.html"), "b.html": refresh("a.html"), "c.html": refresh("c.html")}
    assert [(f.code, f.message) for f in findings(write_site(tmp_path, files))] == [
        ("broken_redirect", "a.html redirects in a loop: a.html -> b.html -> a.html"),
        ("broken_redirect", "b.html redirects in a loop: b.html -> a.html -> b.html"),
        ("broken_redirect", "c.html redirects in a loop: c.html -> c.html"),
    ]


def test_a_chain_is_noted_and_is_broken_past_twenty_hops(tmp_path):
    chain = {f"{number}.html": refresh(f"{number - 1}.html") for number in range(1, 22)}
    too_long, *noted = findings(write_site(tmp_path, {"0.html": "", **chain}))
    assert too_long.message == "21.html redirects more than 20 times"
    assert [(f.code, f.replacement) for f in noted] == [("redirected", "0.html")] * 19


def test_an_absolute_redirect_is_followed_only_under_the_base_url(tmp_path):
    write_site(tmp_path, {"old.html": refresh(f"{BASE}gone.html")})
    assert found(tmp_path) == []
    assert found(tmp_path, BASE) == [("broken_redirect", "old.html", f"{BASE}gone.html")]


def test_a_replacement_keeps_the_style_of_the_link(tmp_path):
    page = links("../old.html", "/project/old.html", f"{BASE}old.html")
    write_site(tmp_path, {"old.html": refresh("a b.html"), "a b.html": "", "x/y.html": page})
    assert [finding.replacement for finding in findings(tmp_path, BASE)] == [
        "../a%20b.html",
        "/project/a%20b.html",
        f"{BASE}a%20b.html",
    ]
