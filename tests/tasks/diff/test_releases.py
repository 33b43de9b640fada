"""`diff OLD... NEW`: several releases, in any order, as one result."""

import itertools

import pytest

from support.command import run
from support.prose import entry, page, prose, redirect, section, write_inventory, write_site

A, B, C = map(prose, "abc")
NAMES = ["alpha", "kilo", "bravo", "zulu", "echo"]


def drifted(subject, step):
    """Each step replaces a quarter, so nothing is left after four."""
    return " ".join(prose(f"{subject} {part}", 40) for part in range(step, step + 4))


def write_release(folder, step, version=""):
    """A page, a section with a label, and a function get a new name and some new text."""
    name = NAMES[step]
    part = section(f"On {name}", drifted("section", step), label=f"{name}-label")
    pages = {
        name: page(name.title(), drifted("page", step)),
        "guide": page("Guide", A, section("Kept", B), part),
        "api": page("API", C, entry(f"pkg.{name}", drifted("entry", step))),
    }
    lines = [
        *(f"{doc} std:doc -1 {doc}.html {doc.title()}" for doc in pages),
        f"{name}-label std:label -1 guide.html#$ On {name}",
        f"pkg.{name} py:function 1 api.html#$ -",
    ]
    write_inventory(write_site(folder, pages), lines, version)
    return folder


def suggestions(*arguments, cwd=None):
    ran = run("diff", *arguments, "--format", "json", cwd=cwd)
    found = {row["link"]: (row["replacement"], row["confident"]) for row in ran.findings}
    assert (ran.status, len(found)) == (bool(found), len(ran.findings)), ran.stderr
    return found


@pytest.mark.parametrize(
    ("folders", "versions"),
    [
        (["v1.9", "v1.10", "v2.0rc1", "v2.0"], [""] * 4),
        (["q", "c", "x", "m"], ["0.9", "0.10", "1", "2"]),
        (["q", "c", "x", "m"], [""] * 4),
        (["1.0", "before", "2.0", "stable"], [""] * 4),
    ],
)
def test_what_changed_a_little_in_each_release_is_found(tmp_path, folders, versions):
    for step, name in enumerate(folders):
        write_release(tmp_path / name, step, versions[step])
    write_release(tmp_path / "new", 4)
    assert not any(sure for _, sure in suggestions(folders[0], "new", cwd=tmp_path).values())
    forms = ("{}", "guide#on-{}", "guide#{}-label", "ref:{}-label", "py:pkg.{}", "api#pkg.{}")
    found = suggestions(*folders, "new", cwd=tmp_path)
    assert found.keys() == {form.format(name) for form in forms for name in NAMES[:4]}
    assert {(sure, "echo" in place) for place, sure in found.values()} == {(True, True)}
    assert ", ".join(reversed(folders)) in run("diff", *folders, "new", cwd=tmp_path).stderr
    assert run("diff", *folders, "new", "--write", "moves.txt", cwd=tmp_path).status == 0
    assert suggestions(*folders, "new", "--moves", "moves.txt", cwd=tmp_path) == {}


def test_the_order_makes_no_difference_to_any_output(tmp_path, serve):
    a, b, c = (write_release(tmp_path / name, step) for step, name in enumerate("abc"))
    new, outputs = write_release(tmp_path / "new", 3), set()
    files = tmp_path / "moves.txt", tmp_path / "report.html"
    for olds in itertools.permutations([a, b, serve(c) + "objects.inv"]):
        files[0].write_text("")
        ran = run("diff", *olds, new, "--write", files[0], "--html", files[1])
        outputs.add((ran.stdout, ran.stderr, *(file.read_text() for file in files)))
    assert len(outputs) == 1


def test_each_url_counts_once_and_new_may_lie_among_the_versions(tmp_path):
    site = tmp_path / "site"
    write_site(site / "1.0", {"a": page("A", A, section("One", B))})
    write_site(site / "1.1", {"a": page("A", A, section("Two", C))})
    write_site(site / "2.0", {})
    write_site(site / "3.0", {"later": page("Later")})
    write_site(site / "stable", {"index": redirect("../1.1/index.html")})
    (site / "latest").symlink_to("2.0")
    ran = run("diff", "site", "site/1.1", "site/latest", cwd=tmp_path)
    assert ran.stdout.startswith("lost: the page 'a' is lost, with 2 anchors; ")
    assert "newest first, are site/1.1, site/1.0." in ran.stderr
    assert "Compared 4 URLs of pages and anchors: 1 kept, 0 redirected, 3 lost" in ran.stderr
    assert run("diff", "site", "site/1.0", cwd=tmp_path).status == 2


def test_a_site_with_a_folder_like_a_version_is_one_site(tmp_path):
    old = write_site(tmp_path / "old", {"a": page("A"), "2.0/notes": page("Notes")})
    assert suggestions(old, write_site(tmp_path / "new", {})).keys() == {"a", "2.0/notes"}


def test_a_guess_from_a_later_release_does_not_block_a_confident_move(tmp_path):
    write_site(tmp_path / "1", {"a": page("Old", A, section("Part", B))})
    write_site(tmp_path / "2", {"a": page("Soon", C)})
    write_site(tmp_path / "new", {"b": page("New", A, section("Part", B))})
    assert suggestions("1", "2", "new", cwd=tmp_path) == {"a": ("b", True)}


def test_a_redirect_of_an_old_release_is_evidence_and_is_kept(tmp_path):
    write_site(tmp_path / "1", {"a": page("A", A), "first": redirect("a.html")})
    write_site(tmp_path / "2", {"a": redirect("b.html"), "b": page("B", B)})
    write_site(tmp_path / "new", {"c": page("C", B)})
    found = suggestions("1", "2", "new", cwd=tmp_path)
    assert found == dict.fromkeys(["first", "a", "b"], ("c", True))


def test_a_move_whose_target_has_moved_on_gets_a_line_for_that_target(tmp_path):
    for folder, name in (("1", "a"), ("2", "b"), ("new", "c")):
        write_site(tmp_path / folder, {name: page("Same", A, section("Part", B))})
    (tmp_path / "moves.txt").write_text("a b\n")
    assert run("diff", "1", "2", "new", "--write", "moves.txt", cwd=tmp_path).status == 0
    assert (tmp_path / "moves.txt").read_text() == "a b\nb c\n"


def test_a_file_that_moved_and_was_then_edited_is_found(tmp_path):
    for folder, name, text in (("1", "a.pdf", A), ("2", "b.pdf", A), ("new", "b.pdf", B)):
        (write_site(tmp_path / folder, {}) / name).write_text(text)
    found = suggestions("1", "2", "new", "--files", "*.pdf", cwd=tmp_path)
    assert found == {"a.pdf": ("b.pdf", True)}


def test_a_guess_waits_while_the_wildcard_for_its_anchor_is_open(tmp_path):
    write_site(tmp_path / "1", {"a": page("A", A, section("Windows", B), section("End", A))})
    write_site(tmp_path / "new", {"b": page("A", A, section("Docker", C), section("End", A))})
    moves = tmp_path / "moves.txt"
    for comment, added in (("", 1), ("# b#* b  # no successor found for 'a#windows'\n", 0)):
        moves.write_text(f"a b\n{comment}")
        run("diff", "1", "new", "--write", moves, cwd=tmp_path)
        assert moves.read_text().count("a#windows b#docker  # a guess") == added
