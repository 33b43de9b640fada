"""A link is taken whole or not at all, and one that states a move is left."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.folder import Folder

BASE = "https://docs.example.org/"
OWN_SITE = ("--moves", "moves.txt", "--base-url", BASE)
# Each name that a link is cut down to has a move too.
MOVES = "a x\na_b new_page\na#c wrong\na#c_d other#e\ncafe x\nmid new_page\nolder mid\n"


def after_fix(folder, name, text):
    """The file's text, and the code of each finding. `@` stands for the base URL."""
    folder.write("moves.txt", MOVES)
    folder.write(name, text.replace("@", BASE).encode())
    codes = [finding["code"] for finding in folder.fix(name, *OWN_SITE).findings]
    return folder.read(name).replace(BASE, "@"), codes


def test_an_escaped_link_to_pytorch_is_mended_with_no_option(folder):
    folder.write("post.md", r"https://pytorch.org/docs/stable/torch.compiler\_faq.html")
    assert folder.fix(".").status == 0
    assert folder.read("post.md") == (
        r"https://docs.pytorch.org/docs/stable/user\_guide/torch\_compiler/torch.compiler\_faq.html"
    )


@pytest.mark.parametrize("options", [(), ("--root", ".")])
@pytest.mark.parametrize(
    ("link", "code"),
    [
        ('"@export.html#torch.export.%s" % name', "uncertain"),
        ("@export.html#torch.export.unheard_of", "uncertain"),
        ("@user_guide/torch_compiler/export.html#torch.export.export", "fixed"),
    ],
)
def test_only_an_anchor_that_the_preset_knows_leaves_a_split_page(folder, link, code, options):
    folder.write("conf.py", link.replace("@", "https://docs.pytorch.org/docs/stable/"))
    assert [found["code"] for found in folder.fix(".", *options).findings] == [code]


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("a.md", r"[@a\_b.html](@a_b.html)", r"[@new\_page.html](@new_page.html)"),
        ("a.md", r"[x](@a.html#c\_d)", "[x](@other.html#e)"),
        ("a.rst", r"`x <@a\_b.html>`_", r"`x <@new\_page.html>`_"),
        ("a.tex", r"@a\_b.html.", r"@new\_page.html."),
        ("a.tex", r"@a{\_}b.html", r"@new{\_}page.html"),
        ("a.tex", r"\href{@a.html\#c\_d}{x}", r"\href{@other.html\#e}{x}"),
        ("a.ipynb", r'"@a\\_b.html\n"', r'"@new\\_page.html\n"'),
        ("a.json", r'"@a\u005fb.html\u003c"', r'"@new\u005fpage.html\u003c"'),
        ("a.html", "@a&#95;b.html", "@new&#95;page.html"),
        ("a.html", "@a&lowbar;b", "@new&lowbar;page"),
        ("a.html", "@a.html&#x23;c_d", "@other.html&#x23;e"),
        ("a.xml", "&amp;quot;@a&amp;#95;b&amp;quot;", "&amp;quot;@new&amp;#95;page&amp;quot;"),
        (
            "a.html",
            "<b>@a</b>, <td>@a</td><td>b</td>",
            "<b>@x</b>, <td>@x</td><td>b</td>",
        ),
        ("a.md", "@a\u200b and @a\\.", "@x\u200b and @x\\."),
    ],
)
def test_a_link_with_escapes_is_mended_in_its_own_spelling(folder, name, old, new):
    assert after_fix(folder, name, old)[0] == new
    assert after_fix(folder, name, new) == (new, [])


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.html", "@a<wbr>_b.html"),
        ("a.html", "@a_<WBR />b.html"),
        ("a.html", "@a&shy;_b.html"),
        ("a.md", "@a\u200b_b.html"),
        ("a.html", "@a<em>_b</em>.html"),
        ("a.html", "<span>@a</span><span>_b</span>"),
        ("a.html", "@a<!-- -->_b"),
        ("a.html", "@a<my-tag>_b</my-tag>.html"),
        ("a.sty", r"@a\relax\_b"),
        ("a.sty", r"@a\\\_b.html"),
        ("a.html", "@a.html<b>#c_d</b>"),
        ("a.html", "@a.html#c<i>_d</i>"),
        ("a.md", "@a*_b*.html"),
        ("a.md", "`@a`_b.html"),
        ("a.md", "[x](<@a b.html>)"),
        ("a.md", "[x](@a.html#c'd)"),
        ("a.rst", r"@a\ _b.html"),
        ("a.rst", "`x <@a\n_b>`_"),
        ("a.rst", ".. _x: @a.html\n   #c_d"),
        ("a.tex", r"@a\textunderscore{}b.html"),
        ("a.tex", r"@a\allowbreak\_b.html"),
        ("a.tex", "@a%\n\\_b.html"),
        ("a.tex", "@mid.html"),
        ("a.eml", "@a.html#c=\n_d"),
        ("a.txt", "> @a\n> _b.html"),
        ("a.c", "// @a\n// _b.html"),
        ("a.c", "/* @a.\n * b.html */"),
        ("a.php", '"@a" . $rest'),
        ("a.R", 'paste0("@a", "_b.html")'),
        ("a.py", '("@a.html"\n "#c_d")'),
        ("a.py", 'f"@a.html#{name}"'),
        ("a.py", '"""`x <@a.html\n #c_d>`_"""'),
        ("a.txt", "@a,b.html"),
        ("a.txt", "@a.*"),
        ("a.txt", "@cafe\u0301.html"),
        ("a.py", r'r"@a\.html"'),
    ],
)
def test_a_link_that_markup_cuts_in_two_is_left(folder, name, text):
    assert after_fix(folder, name, text) == (text, ["uncertain"])


@pytest.mark.parametrize("text", [r"@a\_live.html", "@a&#95;live", "@a<wbr>_live.html"])
def test_an_escaped_link_that_has_not_moved_is_no_finding(folder, text):
    assert after_fix(folder, "a.md", text) == (text, [])


_JOINTS = ["", "\\", "\\\\", "<wbr>", "&shy;", "\u2060", "<b>", "</span><span>", "**", "\n", "=\n"]


@given(st.lists(st.sampled_from(_JOINTS), min_size=2, max_size=2), st.booleans())
def test_whatever_stands_in_a_link_its_front_is_never_mended_alone(
    tmp_path_factory, joints, entity
):
    text = f"@a{joints[0]}{'&#95;' if entity else '_'}b{joints[1]}.html"
    after, _ = after_fix(Folder(tmp_path_factory.mktemp("joints")), "page", text)
    assert after == text or after.replace("\\", "").replace("&#95;", "_") == "@new_page.html"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("redirects.list", "@a.html @x.html  # since 2.0"),
        ("redirects.list", "@a.html x"),
        ("redirects.list", "@a#c @wrong"),
        ("_redirects", "@a.html   /x.html   301!"),
        ("_redirects", "@a.html @elsewhere.html 302"),
        ("conf.py", '    "@a.html": "@x.html#top",'),
        ("conf.py", '"@a.html":\r\n    "@x.html",'),
        ("rules.csv", "@x.html,@a.html"),
        ("netlify.toml", 'from = "@a.html"\n  to = "@x.html"'),
        ("vercel.json", '"source": "@a.html",\n"destination": "/x"'),
        ("conf.py", 'moves = {"@older.html": "new_page"}'),
        ("conf.py", '"@a.html": (\n    "@x.html"\n),'),
        ("redirects.list", "@older.html mid.rst"),
        ("redirects.list", "@a.html\t../x.html"),
        ("rules.csv", "@a.html,/elsewhere.html,301"),
        ("_redirects", "@a.html /x.html 200 Country=us"),
        ("Caddyfile", "redir @a.html /x.html permanent"),
        ("rules.py", '("@a.html", "/x.html"),'),
        ("rules.json", '{"source": "@a.html", "destination": "/x.html"}'),
        ("rules.yaml", "- to: /x.html\n  status: 301\n  from: @a.html"),
        ("log", "fixed: @a.html -> @x.html"),
    ],
)
def test_a_rule_keeps_its_old_url(folder, name, text):
    assert after_fix(folder, name, text) == (text, [])


@pytest.mark.parametrize(
    "text",
    [
        "Moved from @a.html to @x.html.",
        "[new](@x), was [old](@a)",
        "@a.html id=:id /x.html 301",
        "@a.html#f, @x.html",
    ],
)
def test_a_sentence_with_both_addresses_is_left_to_judge(folder, text):
    assert after_fix(folder, "a.md", text) == (text, ["uncertain"])


def test_two_old_names_of_one_page_may_be_a_step_of_a_chain(folder):
    text = "@older.html @mid.html"
    assert after_fix(folder, "redirects.list", text) == (text, ["uncertain"] * 2)


def test_a_link_with_another_servers_ending_gets_ours(folder):
    folder.write("moves.txt", "faq.htm guide/start")
    folder.write("a.md", f"{BASE}faq.htm")
    folder.fix("a.md", *OWN_SITE)
    assert folder.read("a.md") == f"{BASE}guide/start.html"


@pytest.mark.parametrize(
    "text",
    [
        "@a.html\n@x.html",
        "@a.html @a.html",
        "- @a.html - a",
        "@a.html x marks the spot",
        "@a.html#f @a.html#g",
        "@a.html#f, @x.html#g",
    ],
)
def test_links_that_only_stand_close_are_mended(folder, text):
    assert after_fix(folder, "a.md", text)[0] == text.replace("@a", "@x")
