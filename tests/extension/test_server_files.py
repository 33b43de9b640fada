"""The life of the server files in an output folder. What they do is tested on the hosts."""

import re

import pytest

from support import command
from support.web_servers import deployed

FILES = ("redirects.nginx.conf", ".htaccess", "_redirects")
OWN = b"# Mine, in Latin-1: \xe9\r\n/a /b 302"


@pytest.fixture
def moved(project):
    project.pages("new").moves({"old": "new"})
    return project.configure(compiler_links_server_files=["nginx", "apache", "netlify"])


def server_files(built):
    return {file: content for file, content in built.files().items() if file in FILES}


def assert_as_clean(project, name):
    files = server_files(project.build())
    assert files == server_files(project.build(out=name))
    return files


def test_there_are_none_unless_asked_for_and_none_beside_other_formats(moved):
    assert server_files(moved.build(builder="singlehtml")) == {}
    assert server_files(moved.configure(compiler_links_server_files=[]).build()) == {}


def test_a_site_without_moves_still_has_the_file_that_nginx_includes(moved):
    assert "location" not in moved.moves({}).build().read("redirects.nginx.conf")


def test_the_files_follow_the_moves_and_the_setting(moved):
    first = moved.build()
    assert all(b"/old.html" in server_files(first)[file] for file in FILES)
    stamps = [(first.out / file).stat().st_mtime_ns for file in FILES]
    moved.build()
    assert [(first.out / file).stat().st_mtime_ns for file in FILES] == stamps
    moved.moves({"older": "new"}).configure(compiler_links_server_files=["apache", "cloudflare"])
    files = assert_as_clean(moved, "changed")
    assert sorted(files) == [".htaccess", "_redirects"]
    assert b"/older.html /new 301\n" in files["_redirects"]
    assert server_files(moved.configure(compiler_links_server_files=[]).build()) == {}


def test_the_users_files_are_kept_through_every_change(moved):
    moved.write("extra/_redirects", OWN).write("extra/.htaccess", OWN)
    first = server_files(moved.configure(html_extra_path=["extra"]).build())
    assert first["_redirects"].endswith(OWN)
    assert first[".htaccess"].startswith(OWN)
    assert server_files(moved.build()) == first
    moved.write("extra/_redirects", b"/c /d\n").delete("extra/.htaccess")
    files = assert_as_clean(moved, "edited")
    assert files["_redirects"].endswith(b"\n/c /d\n")
    assert b"Mine" not in files[".htaccess"]
    moved.configure(compiler_links_server_files=[])
    assert server_files(moved.build()) == {"_redirects": b"/c /d\n"}


def test_files_from_elsewhere_keep_their_content(moved):
    out = moved.root / "html"
    out.mkdir()
    for file in FILES:
        (out / file).write_bytes(OWN)
    first = server_files(moved.build())
    assert all(OWN in content and b"/old.html" in content for content in first.values())
    assert server_files(moved.build()) == first
    moved.configure(compiler_links_server_files=[])
    assert server_files(moved.build()) == dict.fromkeys(FILES, OWN)


def test_a_symlink_is_left_alone(moved):
    (moved.root / "html").mkdir()
    (moved.root / "shared").write_bytes(OWN)
    (moved.root / "html/.htaccess").symlink_to(moved.root / "shared")
    built = moved.build(strict=False)
    assert built.codes == ["invalid"]
    assert (moved.root / "shared").read_bytes() == OWN
    assert built.has("_redirects")


def test_the_two_dialects_cannot_share_a_file(moved):
    moved.configure(compiler_links_server_files=["netlify", "cloudflare"])
    built = moved.build(strict=False)
    assert built.codes == ["invalid"]
    assert "/old.html /new.html 301!" in built.read("_redirects")


@pytest.mark.parametrize(
    ("base", "path"),
    [
        ("", "/"),
        ("https://docs.example.org", "/"),
        ("/docs", "/docs/"),
        ("https://docs.example.org/{language}/my docs/v:1/", "/en/my%20docs/v%3A1/"),
    ],
)
def test_paths_start_at_that_of_the_base_url(moved, base, path):
    moved.configure(html_baseurl=base, compiler_links_canonical_inventory=False)
    built = moved.configure(compiler_links_canonical_baseurl="https://other.example/x/").build()
    assert f"\n{path}old.html {path}new.html 301!\n" in built.read("_redirects")


@pytest.mark.parametrize("base", ["docs.example.org/v1/", "https://docs.example.org/a%0Ab/"])
def test_no_rule_is_written_under_a_path_that_is_not_clear(moved, base):
    built = moved.configure(html_baseurl=base).build(strict=False)
    assert built.codes == ["invalid"]
    assert not any(b"301" in content for content in server_files(built).values())


EDITS = {
    "crlf": lambda text: text.replace(b"\n", b"\r\n"),
    "cr": lambda text: text.replace(b"\n", b"\r"),
    "mark": lambda text: b"\xef\xbb\xbf" + text,
    "utf-16": lambda text: text.decode().replace("\n", "\r\n").encode("utf-16"),
    "no last newline": bytes.rstrip,
    "blanks": lambda text: b"  " + text.replace(b"\n", b" \n\t") + b"\n",
    "twice": lambda text: text.replace(b"\n", b"\r\n") + b"\n" + text,
}


@pytest.mark.parametrize("edit", EDITS.values(), ids=EDITS)
def test_a_file_that_git_or_an_editor_has_changed_gets_one_current_block(moved, edit):
    out = moved.build().out
    for file in FILES:
        (out / file).write_bytes(edit((out / file).read_bytes()))
    moved.moves({"older": "new"}).configure(compiler_links_server_files=["nginx", "netlify"])
    assert sorted(assert_as_clean(moved, "clean")) == ["_redirects", "redirects.nginx.conf"]


def test_in_such_a_file_the_users_rules_stay_and_a_copy_still_goes_with_its_source(moved):
    moved.write("extra/_redirects", b"/a /b\n").configure(html_extra_path=["extra"])
    out = moved.write("extra/robots.txt", "").build().out
    (out / ".htaccess").write_bytes(b"Options None\n\n" + (out / ".htaccess").read_bytes())
    for file in FILES:
        (out / file).write_bytes(EDITS["crlf"]((out / file).read_bytes()))
    moved.delete("extra/_redirects").configure(compiler_links_server_files=[])
    assert server_files(moved.build()) == {".htaccess": b"Options None\r\n"}


@pytest.mark.parametrize("marker", [b"# BEGIN", b"# END"])
def test_half_a_block_is_reported_and_left(moved, marker):
    path = moved.build().out / ".htaccess"
    lines = path.read_bytes().splitlines(keepends=True)
    path.write_bytes(half := b"".join(line for line in lines if not line.startswith(marker)))
    built = moved.build(strict=False)
    assert (built.codes, path.read_bytes()) == (["invalid"], half)
    assert ".htaccess:" in built.warnings[0]


@pytest.mark.parametrize("source", ["reredirects", "extra", "former layout"])
def test_netlify_would_loop_on_a_redirect_page_beside_a_live_folder(project, source):
    project.page("new/index")
    if source == "reredirects":
        project.use("sphinx_reredirects").configure(redirects={"new.html": "new/"})
    elif source == "extra":
        project.write("new.html", '<meta http-equiv="refresh" content="0; url=new/">')
        project.configure(html_extra_path=["new.html"])
    else:
        project.moves({"new": "new/index"}).configure(compiler_links_server_files=["netlify"])
        project.build(out="dirhtml")
    project.configure(compiler_links_server_files=["cloudflare"]).build(builder="dirhtml")
    project.configure(compiler_links_server_files=["netlify"])
    built = project.build(builder="dirhtml", strict=False)
    assert built.codes == ["server_limit"]
    assert "'new.html'" in built.warnings[0]


def test_an_old_page_gets_its_301_if_the_new_page_forwards_to_the_same_ends(project, serve):
    project.page("faq", sections=["Proxy", "Cache"]).page("api", ".. py:function:: pkg.run()")
    project.page("gen/pkg.New", ".. py:class:: pkg.New\n\n   .. py:method:: go()")
    built = (
        project.configure(compiler_links_server_files=["nginx"])
        .moves("""
        py:pkg.Old py:pkg.New
        reference api
        api#* py:*
        api#proxy faq#proxy
        split api
        split#proxy faq#cache
        all faq
        all#* py:*
    """)
        .build()
    )
    ruled = re.findall(r'location = "/(.*)\.html"', built.read("redirects.nginx.conf"))
    assert ruled == ["gen/pkg.Old", "reference"]
    assert command.run("check", built.out, "--format", "json").findings == []
    with deployed("nginx", built.out, "") as url:
        for base in (url, serve(built.out)):
            assert command.run("verify", base, "--format", "json").findings == []
