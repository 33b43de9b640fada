"""The life of the server files in an output folder. What they do is tested on the hosts."""

import pytest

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
