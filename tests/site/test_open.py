"""A built site on disk, with a record and without."""

import pytest

from sphinx_compiler_links.findings import InputError
from sphinx_compiler_links.site.model import PageSummary, Site
from sphinx_compiler_links.site.open import open_site
from sphinx_compiler_links.site.record import dump_record
from sphinx_compiler_links.site.url import join_path
from support.prose import page, redirect, write_site


def test_without_a_record_the_files_say_what_is_live(tmp_path):
    others = dict.fromkeys(["_static/demo", ".hidden/page"], page("No page"))
    site = open_site(write_site(tmp_path, {"a/b c": page("Title"), **others}))
    assert site.source == "folder"
    assert sorted(site.pages) == ["a/b c", "index"]
    assert (site.pages["a/b c"].url, site.pages["a/b c"].title) == ("a/b%20c.html", "Title")


def test_redirect_pages_become_moves(tmp_path):
    targets = {"a/in": "../index.html#top", "a/up": "../../x.html", "out": "https://Example.org/x"}
    site = open_site(write_site(tmp_path, {name: redirect(to) for name, to in targets.items()}))
    assert list(site.pages) == ["index"]
    assert sorted(site.redirects) == sorted(targets)
    assert site.moves == {
        "a/in": "index#top",
        "a/up": "href:../x.html",
        "out": "https://example.org/x",
    }


def test_a_site_of_index_files_has_the_folder_layout(tmp_path):
    site = open_site(write_site(tmp_path, {"a/index": page("A"), "404": page("Not found")}))
    assert {name: page.url for name, page in site.pages.items()} == {"index": "", "a": "a/"}


def test_a_record_tells_which_pages_are_left_over(tmp_path):
    write_site(tmp_path, {"leftover": page("Old")})
    (tmp_path / "compiler-links.json").write_bytes(
        dump_record(Site({"index": PageSummary("index.html")}))
    )
    assert list(open_site(tmp_path, with_unrecorded=False).pages) == ["index"]
    assert list(open_site(tmp_path).pages) == ["index", "leftover"]


def test_a_damaged_record_or_a_missing_folder_is_refused(tmp_path):
    (write_site(tmp_path, {}) / "compiler-links.json").write_text("{")
    with pytest.raises(InputError, match="is not a site record"):
        open_site(tmp_path)
    with pytest.raises(InputError, match="no such file"):
        open_site(tmp_path / "missing")


@pytest.mark.parametrize(
    ("page_url", "link", "path"),
    [
        ("a/b.html", "c.html", "a/c.html"),
        ("a/b.html", "", "a/b.html"),
        ("a/b/", "..", "a/"),
        ("a/", "../", ""),
        ("a.html", "../x.html", "../x.html"),
        ("a.html", "/x.html", "/x.html"),
    ],
)
def test_links_are_joined_as_a_browser_does(page_url, link, path):
    assert join_path(page_url, link) == path
