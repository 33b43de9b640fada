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
