import pytest

from support.folder import Folder

BASE = "https://example.org/docs/"
OPTIONS = ("site", "--root", "site", "--moves", "moves.txt", "--base-url", BASE)


@pytest.fixture
def site(folder):
    moves = "old guide/new\nalive guide/new\nblog/post#gone blog/post#here\n"
    folder.write("moves.txt", f"{moves}forum https://forum.example/?a=1\nimages/* index\n")
    for page in ("index", "alive", "guide/new"):
        folder.write(f"site/{page}.html", "<title>A page</title>")
    folder.write("site/peer.html", '<meta http-equiv="refresh" content="0; url=guide/new.html">')
    folder.write("site/images/logo.png", b"\0")
    return folder


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('<a href="../old.html?a=1&amp;b#c">', '<a href="../guide/new.html?a=1&amp;b#c">'),
        ("<A HREF=../old.html>../old.html</A>", "<A HREF=../guide/new.html>../old.html</A>"),
        ("<link rel=next href='/docs/old.html'>", "<link rel=next href='/docs/guide/new.html'>"),
        ('<a href="../peer.html">', '<a href="../guide/new.html">'),
        ('<a href="#gone" id="here">', '<a href="#here" id="here">'),
        ('<a href="../forum.html?b=2">', '<a href="https://forum.example/?a=1&amp;b=2">'),
        (f'<a href="{BASE}old.html">', f'<a href="{BASE}guide/new.html">'),
    ],
)
def test_links_to_moved_pages_keep_their_style(site, old, new):
    site.write("site/blog/post.html", old)
    assert site.fix(*OPTIONS).status == 0
    assert site.read("site/blog/post.html") == new
    assert site.fix(*OPTIONS).findings == []


@pytest.mark.parametrize(
    "text",
    [
        f'<a href="../alive.html"><a href="{BASE}alive.html">',
        '<a href="old.html"><a href="/old.html"><a href="../../old.html"><a href><a href="#">',
        '<a href="#gone" id="gone"><p id="here">',
        f'<a href="../images/logo.png"><img src="{BASE}images/logo.png">',
        '<!-- <a href="../old.html"> --><script>"<a href=../old.html>"</script>',
        '<base href="https://other.example/a/"><a href="../old.html">',
    ],
)
def test_live_pages_files_and_what_is_no_link_stay(site, text):
    site.write("site/blog/post.html", text)
    assert site.fix(*OPTIONS).findings == []


def test_a_built_site_brings_its_own_moves_and_layout(project):
    project.page("a", "`Old <../old/>`_").pages("guide/new").moves({"old": "guide/new"})
    built = project.build(builder="dirhtml")
    assert Folder(built.out).fix(".", "--root", ".").status == 0
    assert built.links("a/index.html") == [("../guide/new/", "Old")]


def test_a_folder_of_versions_is_no_root(folder):
    folder.write("1.0/objects.inv", "")
    ran = folder.fix(".", "--root", ".")
    assert (ran.status, "name one" in ran.stderr) == (2, True)
