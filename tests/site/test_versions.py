import pytest

from sphinx_compiler_links.findings import InputError
from sphinx_compiler_links.site.versions import read_versions


def write(root, name, text="<title>A page</title>"):
    (root / name).parent.mkdir(parents=True, exist_ok=True)
    (root / name).write_text(text)


def redirect(root, name, target):
    write(root, name, f'<meta http-equiv="refresh" content="0; url={target}">')


def aliases(root):
    return {version.name: version.alias_of for version in read_versions(root) if version.alias_of}


def test_releases_are_ordered_as_numbers_ahead_of_branches_and_pre_releases(tmp_path):
    for name in ("1.9.1", "2.10", "2.9", "v1.10", "main", "2.11rc1", "blog", ".git"):
        write(tmp_path, f"{name}/index.html")
    write(tmp_path, "my-branch/objects.inv")
    write(tmp_path, "2024/photo.png")
    names = [version.name for version in read_versions(tmp_path)]
    assert names == ["2.10", "2.9", "v1.10", "1.9.1", "2.11rc1", "main", "my-branch"]


@pytest.mark.parametrize("prefix", ["../../", "/docs/", "https://example.org/docs/"])
def test_a_folder_of_redirect_pages_into_a_sibling_is_its_alias(tmp_path, prefix):
    write(tmp_path, "2.0/guide/a.html")
    redirect(tmp_path, "stable/guide/a.html", f"{prefix}2.0/guide/a.html")
    assert aliases(tmp_path) == {"stable": "2.0"}


def test_real_pages_make_a_version_of_its_own_unless_it_mirrors_a_sibling(tmp_path):
    write(tmp_path, "2.0/a.html")
    redirect(tmp_path, "stable/a.html", "../2.0/a.html")
    write(tmp_path, "stable/search.html")
    assert aliases(tmp_path) == {}
    write(tmp_path, "2.0/b.html")
    redirect(tmp_path, "stable/b.html", "../2.0/b.html")
    assert aliases(tmp_path) == {"stable": "2.0"}
    for name in "cde":
        write(tmp_path, f"2.0/{name}.html")
    assert aliases(tmp_path) == {}


def test_chains_of_aliases_end_at_the_real_version_and_loops_at_none(tmp_path):
    write(tmp_path, "2.0/a.html")
    (tmp_path / "stable").symlink_to("2.0")
    (tmp_path / "knot").symlink_to("knot")
    redirect(tmp_path, "current/a.html", "../stable/a.html")
    redirect(tmp_path, "main/a.html", "../master/a.html")
    redirect(tmp_path, "master/a.html", "../main/a.html")
    assert aliases(tmp_path) == {"stable": "2.0", "current": "2.0"}


def test_a_missing_folder_is_bad_input(tmp_path):
    with pytest.raises(InputError, match="no such file"):
        read_versions(tmp_path / "missing")
