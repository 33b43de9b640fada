import pytest

from sphinx_compiler_links.tasks.exclude import Excludes


@pytest.mark.parametrize(
    "glob", ["api", "api/", "./docs/api", "docs\\api", "*.html", "docs/*.html", "**/docs/**", "?.*"]
)
def test_a_glob_matches_any_run_of_parts(glob):
    assert Excludes(["other", glob]).match("docs/api/a.html")


@pytest.mark.parametrize("glob", ["ap", "API", "docs/a.html", "*.rst", "", "["])
def test_a_glob_matches_whole_parts_only(glob):
    assert not Excludes([glob]).match("docs/api/a.html")


@pytest.mark.parametrize("top", ["web/site", "./web/site/", "/home/web/site"])
def test_a_glob_may_start_with_the_folder_but_cannot_leave_it_out(top):
    for glob in ("site/1.0", "web/site/1.*", "*/1.0"):
        assert Excludes([glob]).below(top).match("1.0/a.html")
    for glob in ("site", "s*.html", "site/a.html", "web/1.0"):
        assert not Excludes([glob]).below(top).match("1.0/a.html")
