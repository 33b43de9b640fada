import pytest

from sphinx_compiler_links.moves.catalog import Bases, Catalog
from support.checking import BASE, findings, found, links, refresh, write_site


def canonical(path, base=BASE):
    return f'<head>\n<LINK REL=Canonical HREF="{base}{path}"></head>\n'


SITE = {
    "real.html": canonical("real.html"),
    "plain.html": "",
    "guide/index.html": canonical("guide/index.html"),
    "old.html": canonical("real.html") + refresh("real.html"),
    "copy.html": canonical("real.html"),
    "mirror.html": canonical("real.html", "https://other.example/"),
}


@pytest.mark.parametrize("path", ["page.html", "real.html", "plain.html", "guide/"])
def test_a_canonical_may_name_any_page_that_ends_the_chain(tmp_path, path):
    assert found(write_site(tmp_path, {**SITE, "page.html": canonical(path)}), BASE) == []


@pytest.mark.parametrize(
    ("path", "cause", "replacement"),
    [
        ("gone.html", "does not exist", None),
        ("guide.html", "does not exist", None),
        ("old.html", "is a redirect to real.html", f"{BASE}real.html"),
        ("copy.html", "its own canonical is real.html", f"{BASE}real.html"),
        ("mirror.html", "starts a chain", "https://other.example/real.html"),
    ],
)
def test_a_missing_page_a_redirect_and_a_chain_are_bad(tmp_path, path, cause, replacement):
    [finding] = findings(write_site(tmp_path, {**SITE, "page.html": canonical(path)}), BASE)
    assert (finding.code, finding.line, finding.link) == ("bad_canonical", 2, BASE + path)
    assert cause in finding.message
    assert finding.replacement == replacement


def test_two_pages_that_name_each_other_are_both_bad(tmp_path):
    write_site(tmp_path, {"a.html": canonical("b.html"), "b.html": canonical("a.html")})
    assert [(f.code, f.replacement) for f in findings(tmp_path, BASE)] == [
        ("bad_canonical", f"{BASE}b.html"),
        ("bad_canonical", f"{BASE}a.html"),
    ]


def test_two_canonicals_that_differ_are_bad(tmp_path):
    write_site(tmp_path, {**SITE, "page.html": canonical("real.html") + canonical("plain.html")})
    assert found(tmp_path) == [("bad_canonical", "page.html", f"{BASE}plain.html")]


def test_only_relative_canonicals_are_checked_without_a_base_url(tmp_path):
    write_site(tmp_path, {"a.html": canonical("gone.html"), "b.html": canonical("gone.html", "")})
    assert found(tmp_path) == [("bad_canonical", "b.html", "gone.html")]


def test_a_canonical_under_a_legacy_base_is_bad(tmp_path):
    write_site(tmp_path, {"a.html": canonical("a.html", "https://old.example/")})
    [finding] = findings(tmp_path, BASE, Catalog(bases=Bases((BASE,), ("https://old.example/",))))
    assert (finding.code, finding.replacement) == ("bad_canonical", f"{BASE}a.html")


@pytest.fixture
def versions(tmp_path):
    for name in ("index.html", "a.html"):
        page = canonical(f"stable/{name}") + "<p id=x>"
        write_site(tmp_path, {f"1.0/{name}": page, f"2.0/{name}": page})
    return tmp_path


def add_alias(root, *names):
    write_site(root, {f"stable/{name}": refresh(f"../2.0/{name}") for name in names})


def test_canonicals_that_name_an_alias_folder_are_noted_once(versions):
    add_alias(versions, "index.html", "a.html")
    write_site(versions, {"index.html": links("stable/", "stable/a.html")})
    [finding] = findings(versions, BASE)
    assert finding.code == "redirected"
    assert "stable/, an alias folder that redirects to 2.0/" in finding.message


def test_an_alias_folder_excuses_no_other_fault(versions):
    add_alias(versions, "index.html", "a.html", "moved.html", "gone.html")
    write_site(versions, {"2.0/moved.html": refresh("a.html")})
    write_site(versions, {f"1.0/{n}.html": canonical(f"stable/{n}.html") for n in ("moved", "no")})
    assert [(code, file) for code, file, _ in found(versions, BASE) if code != "redirected"] == [
        ("bad_canonical", "1.0/moved.html"),
        ("bad_canonical", "1.0/no.html"),
        ("broken_redirect", "stable/gone.html"),
    ]


def test_stable_may_be_a_symlink(versions):
    (versions / "stable").symlink_to("2.0")
    assert found(versions, BASE) == []


def test_a_moved_section_of_one_build_is_no_alias(tmp_path):
    files = {".buildinfo": "", "dev/a.html": "", "hacking/a.html": refresh("../dev/a.html")}
    write_site(tmp_path, {**files, "index.html": canonical("hacking/a.html")})
    assert found(tmp_path, BASE) == [("bad_canonical", "index.html", f"{BASE}hacking/a.html")]
