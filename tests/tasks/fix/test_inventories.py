import zlib

import pytest

from support.folder import NEW, OLD, Folder

UP = "https://up.example/docs/"
INVENTORY = ("--inventory", f"{UP}=up.inv")
ENTRIES = """\
index std:doc -1 index.html Home
api std:doc -1 api.html API
faq std:doc -1 faq.html FAQ
guide/index std:doc -1 guide/index.html Guide
guide/setup std:doc -1 guide/setup.html Setup
setup std:doc -1 guide/setup.html Setup
v4 std:doc -1 faq.html#part Part
forum std:doc -1 ./forum.html -
genindex std:label -1 genindex.html Index
routes std:label -1 routes.html Routes
install std:label -1 guide/setup.html#$ Install
old-install std:label -1 guide/setup.html#install Install
usage std:label -1 faq.html#id1 Usage
footnote-1 std:label -1 faq.html#$ Note
faq:old title std:label -1 faq.html#part Part
pkg py:module 0 api.html#module-$ -
pkg.New py:class 1 api.html#$ -
pkg.Old py:class -1 api.html#pkg.New -
run py:function 1 api.html#$ -
gadget std:term -1 faq.html#term-$ -
-h std:cmdoption 1 api.html#cmdoption-h -
--help std:cmdoption 1 api.html#cmdoption-h -
widget std:term -1 faq.html#term-gadget -
"""


def inventory(entries):
    return b"# Sphinx inventory version 2\n#\n#\n# zlib\n" + zlib.compress(entries.encode())


@pytest.fixture
def up(folder):
    folder.write("up.inv", inventory(ENTRIES))
    return folder


def verdicts(folder, text, *arguments):
    folder.write("post.txt", text)
    ran = folder.fix("post.txt", *(arguments or INVENTORY))
    assert ran.status == any(finding["code"] != "fixed" for finding in ran.findings), ran.stderr
    after = folder.read("post.txt")
    again = folder.fix("post.txt", *(arguments or INVENTORY))
    assert again.findings == [finding for finding in ran.findings if finding["code"] != "fixed"]
    return after, [finding["code"] for finding in ran.findings]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("setup.html?a=1#proxy", "guide/setup.html?a=1#proxy"),
        ("setup#install", "guide/setup.html#install"),
        ("v4.html", "faq.html#part"),
        ("v4.html#below", "faq.html#below"),
        ("faq/", "faq.html"),
        ("faq.html?a#pkg.New", "api.html?a#pkg.New"),
        ("api.html#pkg.Old", "api.html#pkg.New"),
        ("setup.html#pkg.Old", "api.html#pkg.New"),
        ("faq.html#module-pkg", "api.html#module-pkg"),
        ("api.html#term-widget", "faq.html#term-gadget"),
        ("gone.html#install", "guide/setup.html#install"),
        ("faq.html#install", "guide/setup.html#install"),
        ("setup.html#run", "api.html#run"),
        ("gone.html#run", "api.html#run"),
        ("guide/setup.html#old-install", "guide/setup.html#install"),
        ("faq.html#old-title", "faq.html#part"),
    ],
)
def test_a_link_follows_its_page_label_or_object(up, old, new):
    assert verdicts(up, f"See {UP}{old}.") == (f"See {UP}{new}.", ["fixed"])


def test_what_works_and_what_no_inventory_lists_stays(up):
    paths = """guide guide/ api api.html#pkg.New faq.html#heading faq.html#usage api.html#id1
        faq.html#genindex forum.html routes.html search.html?q=a genindex-A.html py-modindex.html
        _modules/pkg.html#pkg.New _static/a.html _downloads/1/a _sources/a.rst.txt a.pdf
        api.html#cmdoption-help api.html#footnote-1
        1.0/gone.html en/latest/api.html#pkg.Old ../gone.html gone/{name}.html gone/%s"""
    text = " \n".join([UP, UP[:-1], *(UP + path for path in paths.split())])
    text += f"\n{UP}gone.html /new.html 301\n"
    assert verdicts(up, text) == (text, [])


@pytest.mark.parametrize("link", ["faq.html#install", "faq.html#run", "setup.html#run"])
def test_an_anchor_that_is_also_a_heading_on_some_page_is_left(up, link):
    headings = "a std:label -1 api.html#a Install\nb std:label -1 faq.html#b Run\n"
    up.write("up.inv", inventory(ENTRIES + headings))
    assert verdicts(up, UP + link) == (UP + link, ["uncertain"])


def test_a_dead_link_is_left_with_the_nearest_page(up):
    text = f"http://up.example/docs/setup.html\n\n[Setup]({UP}guide/setpu.html#a)\n"
    up.write("post.md", text)
    patched = up.run("fix", "post.md", *INVENTORY, "--diff")
    assert "+http://up.example/docs/guide/setup.html" in patched.stdout
    assert "post.md:3: dead_link" in patched.stderr
    assert patched.stderr.endswith("Would change 1 link in 1 of 1 file; 1 dead link.\n")
    ran = up.fix("post.md", "--inventory", "up.inv", "--base-url", UP[:-1], "--check")
    assert (ran.status, [finding["code"] for finding in ran.findings]) == (
        1,
        ["legacy", "dead_link"],
    )
    assert ran.findings[1]["message"].endswith("did you mean 'guide/setup'?")
    assert up.read("post.md") == text


@pytest.mark.parametrize(("page", "near"), [("gone", ""), ("gone/index", ""), ("a/faq", "faq")])
def test_only_a_near_page_is_suggested(up, page, near):
    up.write("post.md", f"{UP}{page}.html")
    (found,) = up.fix("post.md", "--inventory", f"{UP}index.html=up.inv").findings
    assert found["message"].endswith(f"did you mean {near!r}?" if near else "has no such page")


def test_moves_and_presets_come_first_and_their_result_is_held(up):
    moves = {"a": "setup.html", "b": "gone.html"}
    lines = [f"https://old.example/{old} {UP}{new}\n" for old, new in moves.items()]
    up.write("moves.txt", f"{''.join(lines)}{UP}v4.html {UP}api.html\n{UP}extra.html -\n")
    torch, _, page = NEW.partition("stable/")
    up.write(
        "torch.inv", inventory(f"faq std:doc -1 faq.html -\n{page[:-5]} std:doc -1 faq.html -")
    )
    text = f"https://old.example/a\nhttps://old.example/b\n{UP}v4.html\n{UP}extra.html\n{OLD}"
    options = (*INVENTORY, "--moves", "moves.txt", "--inventory", f"{torch}stable=torch.inv")
    assert verdicts(up, text, *options) == (
        f"{UP}guide/setup.html\nhttps://old.example/b\n{UP}api.html\n{UP}extra.html\n"
        f"{torch}stable/faq.html",
        ["fixed", "dead_link", "fixed", "fixed"],
    )


def test_the_innermost_site_judges(up):
    up.write("sub.inv", inventory("a std:doc -1 a/ -\nb std:doc -1 b/ -\nold std:doc -1 a/ -\n"))
    options = (*INVENTORY, "--inventory", f"{UP}sub/=sub.inv", "--base-url", f"{UP}ours/")
    links = "{0}sub/{1}\n{0}sub/{2}\n{0}sub/b\n{0}sub/b/index.html\n{0}ours/a.html\n{0}sub/c.d/"
    assert verdicts(up, links.format(UP, "old/", "b.html"), *options) == (
        links.format(UP, "a/", "b/"),
        ["fixed", "fixed", "dead_link"],
    )


@pytest.mark.parametrize(
    ("location", "cause"),
    [
        ("up.inv", "write BASE=PATH, or add --base-url"),
        ("up.example=up.inv", "there is no file 'up.example=up.inv'"),
        (f"{UP}=", "names no file"),
        (f"{UP}=post.txt", "neither an objects.inv nor a site record"),
        (f"{UP}=empty.inv", "lists no pages"),
        ("https://=up.inv", "valid host"),
        ("http://up.example/docs=./up.inv", "is the second for"),
    ],
)
def test_a_bad_location_stops_the_command(up, location, cause):
    up.write("empty.inv", inventory(""))
    up.write("post.txt", f"{UP}setup.html")
    ran = up.fix("post.txt", *INVENTORY, "--inventory", location)
    assert (ran.status, up.read("post.txt")) == (2, f"{UP}setup.html")
    assert cause in ran.stderr


@pytest.mark.slow
def test_a_site_is_named_by_its_url_or_its_inventorys(up, serve):
    up.write("host/docs/objects.inv", inventory(ENTRIES))
    host = serve(up.path / "host")
    for location in ("docs", "docs/index.html", "docs/objects.inv?token=1"):
        assert verdicts(up, f"{host}docs/setup.html", "--inventory", host + location) == (
            f"{host}docs/guide/setup.html",
            ["fixed"],
        )
    ran = up.fix("post.txt", "--inventory", host)
    assert (ran.status, "objects.inv: the server answered 404" in ran.stderr) == (2, True)


def test_a_record_shows_headings_and_anchor_moves(project, folder):
    project.page("faq", sections=["Install"]).page("setup", ".. _install:\n\nPart\n----")
    project.page("api", ".. py:class:: pkg.New").configure(html_baseurl=UP)
    project.moves("faq#part setup#part\npy:pkg.Old py:pkg.New\nleft -\nold/* index\na/* b/*")
    project.write("extra/b/guide.pdf", "PDF")
    project.write("extra/demo.html", "<p>").configure(html_extra_path=["extra"])
    record = project.build().out / "compiler-links.json"
    links = {
        "faq.html#install": "faq.html#install",
        "demo.html": "demo.html",
        "old/a.png": "old/a.png",
        "api.html#install": "setup.html#install",
        "faq.html#part": "setup.html#part",
        "faq.html#pkg.Old": "api.html#pkg.New",
        "a/guide.pdf": "b/guide.pdf",
        "left.html": "left.html",
    }
    old, new = ("\n".join(UP + link for link in side) for side in (links, links.values()))
    assert verdicts(folder, old, "--inventory", record) == (new, [*["fixed"] * 4, "dead_link"])


@pytest.mark.parametrize("moves", ["api#* py:*\napi index", "py:pkg.Old py:pkg.New"])
def test_a_move_to_an_object_needs_its_place(project, folder, moves):
    name = "pkg.New" if "*" in moves else "pkg.Old"
    built = project.page("classes", ".. py:class:: pkg.New").moves(moves).build()
    old = f"{'api' if '*' in moves else 'classes'}.html#{name}"
    options = ("--moves", project.source / "moves.txt", "--base-url", UP)
    assert verdicts(folder, UP + old, *options) == (UP + old, ["uncertain"])
    assert "site record" in folder.fix("post.txt", *options).findings[0]["message"]
    with_record = verdicts(folder, UP + old, *options, "--moves", built.out)
    assert with_record == (f"{UP}classes.html#pkg.New", ["fixed"])

    site = Folder(built.out)
    site.write("post.html", f'<a href="{old}">')
    assert site.fix("post.html", "--root", ".").status == 0
    assert site.read("post.html") == '<a href="classes.html#pkg.New">'
    bare = Folder(folder.path / "bare")
    bare.write("index.html", f'<a href="{old}">')
    assert [found["code"] for found in bare.fix(".", "--root", ".", *options).findings] == [
        "uncertain"
    ]


def test_a_relative_link_that_moves_to_a_url_is_held_too(up):
    up.write("moves.txt", f"a {UP}setup.html\nb {UP}gone.html\n")
    up.write("site/index.html", '<a href="a.html"><a href="b.html">')
    ran = up.fix("site", "--root", "site", "--moves", "moves.txt", *INVENTORY)
    assert [finding["code"] for finding in ran.findings] == ["fixed", "dead_link"]
    assert up.read("site/index.html") == f'<a href="{UP}guide/setup.html"><a href="b.html">'


def test_the_sources_place_a_label_but_not_autodocs_objects(folder):
    folder.write("docs/index.rst", ".. _proxies:\n\nHome\n====\n\n.. automodule:: pkg\n")
    folder.write("moves.txt", "faq#proxy ref:proxies\napi#* py:*\napi index\n")
    options = ("--root", "docs", "--moves", "moves.txt", "--base-url", UP)
    assert verdicts(folder, f"{UP}faq.html#proxy\n{UP}api.html#pkg.A", *options) == (
        f"{UP}index.html#proxies\n{UP}api.html#pkg.A",
        ["fixed", "uncertain"],
    )
