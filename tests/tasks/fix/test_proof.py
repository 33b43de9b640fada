"""An edit changes its link and nothing else, or it is not made."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sphinx_compiler_links.source.parse import parse
from support.folder import NEW, OLD, Folder

OPTIONS = ("docs", "--root", "docs", "--moves", "moves.txt")
ROLE = ":doc:`old`"


def grid(cell, margin=""):
    border = f"+-{'-' * len(cell)}-+"
    return f"{border}\n{margin}| {cell} |\n{margin}{border}\n"


def simple(cell, margin=""):
    border = f"{'=' * len(cell)} ="
    return f"{border}\n{margin}a\n\n{margin}{cell} b\n{margin}{border}\n"


def site(folder, conf=""):
    folder.write("moves.txt", "old guide/new\nlonger-name b\n")
    folder.write("docs/conf.py", conf)
    for page in ("index", "guide/new", "b"):
        folder.write(f"docs/{page}.rst", "")
    return folder


def codes(ran):
    return [finding["code"] for finding in ran.findings]


HARMED = {
    "a table on a bullet": "- " + grid(ROLE, "  "),
    "a table on a field": ":Field: " + simple(ROLE, " " * 8),
    "a table in a directive": ".. note:: " + grid(ROLE, " " * 10),
    "a shorter name that pulls the next column in": simple(":doc:`longer-name`"),
    "a title of wide letters": f"日本語日本語 :doc:`x <old>`\n{'=' * 28}\n",
    "a title with an overline": f"{'=' * 16}\n :doc:`x <old>`\n{'=' * 16}\n",
    "a title whose id would change": f"{ROLE}\n{'=' * 40}\n",
    "a table of tabs": f"{'=' * 23} =\n:doc:`longer-name`\tb\n{'=' * 23} =\n",
}


@pytest.mark.parametrize("text", HARMED.values(), ids=HARMED)
@pytest.mark.parametrize(
    ("name", "conf", "form"),
    [
        ("a.rst", "", "{}"),
        ("a.txt", "source_suffix = ['.rst', '.txt']", "{}"),
        ("a.md", "", "````{{eval-rst}}\n{}````\n"),
    ],
)
def test_only_the_harmful_edit_is_left(folder, name, conf, form, text):
    site(folder, conf).write(f"docs/{name}", form.format(f"{ROLE}\n\n{text}\n{ROLE}\n").encode())
    assert codes(folder.fix(*OPTIONS)) == ["fixed", "uncertain", "fixed"]
    new = ":doc:`guide/new`"
    assert folder.read(f"docs/{name}") == form.format(f"{new}\n\n{text}\n{new}\n")
    assert codes(folder.fix(*OPTIONS)) == ["uncertain"]


@pytest.mark.parametrize(
    "text",
    [
        f":doc:`x <old>`\n{'=' * 20}\n",
        f"= =\na {ROLE}\n= =\n",
        f".. list-table::\n\n   * - {ROLE}\n     - b\n",
        f'.. csv-table::\n\n   a, "{ROLE}", b\n',
        f"Too short :doc:`x <old>`\n{'=' * 5}\n",
    ],
)
def test_an_edit_with_room_is_made(folder, text):
    site(folder).write("docs/a.rst", text.encode())
    assert codes(folder.fix(*OPTIONS)) == ["fixed"]
    assert folder.read("docs/a.rst") == text.replace("old", "guide/new")


@pytest.mark.parametrize(
    "text", [f">>> print('{ROLE}')\n{ROLE}\n", f".. doctest::\n\n   >>> '{ROLE}'\n"]
)
def test_a_role_in_a_doctest_is_code(folder, text):
    site(folder).write("docs/a.rst", text)
    assert folder.fix(*OPTIONS).findings == []


def test_a_title_takes_as_many_edits_as_it_has_room_for(folder):
    title = ":doc:`x <old>` :doc:`y <old>`"
    site(folder).write("docs/a.rst", f"{title}\n{'=' * (len(title) + 8)}\n")
    assert codes(folder.fix(*OPTIONS)) == ["fixed", "uncertain"]


def test_two_links_with_one_name_keep_one_address(folder):
    link, other = f"`FAQ <{OLD}>`_", f"{OLD}#x"
    folder.write("a.rst", f"{link}\n\n{grid(link)}\n{other}\n")
    assert codes(folder.fix(".")) == ["uncertain", "uncertain", "fixed"]
    folder.write("a.rst", f"{link}\n\n{link}\n\n`FAQ <{NEW}>`_\n")
    assert codes(folder.fix(".")) == ["fixed", "fixed"]


@pytest.mark.parametrize(
    ("name", "text", "new"),
    [
        ("a.rst", "See URL", "https://b.example/name-"),
        ("a.rst", ".. csv-table::\n\n   URL, b", "https://b.example/a,b"),
        ("a.md", "URL and *this*", "https://b.example/(*a*)"),
    ],
)
def test_a_new_url_that_would_be_markup_is_left(folder, name, text, new):
    folder.write("moves.txt", f'https://a.example/x "{new}"')
    folder.write(name, text.replace("URL", "https://a.example/x"))
    assert codes(folder.fix(name, "--moves", "moves.txt")) == ["uncertain"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("notes.txt", "Text\n\n- " + grid(OLD, "  ")),
        ("part.inc", simple(OLD)),
        ("code.py", f'def f():\n    """Text.\n\n    {grid(OLD, "    ").rstrip()}"""\n'),
        ("gallery.py", f"{'#' * 30}\n# Text\n#\n# {grid(OLD, '# ')}"),
    ],
)
def test_tables_count_in_files_that_may_hold_rst(folder, name, text):
    folder.write(name, f'{text}\nx = "{OLD}"\n'.encode())
    assert codes(folder.fix(name)) == ["uncertain", "fixed"]


def test_a_heading_keeps_its_id_in_a_sphinx_project_and_where_its_file_links_to_it(folder):
    folder.write("post.md", f"# {OLD}\n\n[up](#x)\n")
    folder.write("docs/page.md", f"# {OLD}\n")
    folder.write("docs/conf.py", "")
    assert codes(folder.fix(".")) == ["uncertain", "uncertain"]


def test_a_table_of_many_links_is_left_whole_and_the_rest_is_mended(folder):
    border = f"+-{'-' * len(OLD)}-+\n"
    folder.write("a.rst", f"{OLD}\n\n{border}" + f"| {OLD} |\n{border}" * 200)
    assert codes(folder.fix(".")) == ["fixed", *["uncertain"] * 200]


def test_a_file_past_the_limit_is_proved_block_by_block(folder, monkeypatch):
    monkeypatch.setattr("sphinx_compiler_links.tasks.fix.proof.MAX_PARSED_BYTES", 200)
    folder.write("a.rst", f"{OLD}\n\n{grid(OLD)}\n{OLD} {'word ' * 50}\n")
    ran = folder.fix(".")
    assert codes(ran) == ["fixed", "uncertain", "uncertain"]
    assert "too large" in ran.findings[2]["message"]


_LINKS = [ROLE, ":doc:`x <longer-name>`", OLD, f"`n <{OLD}>`_", f"``{OLD}``"]
_BLOCKS = [
    "{}\n".format,
    "- {}\n".format,
    "Term\n   {}\n".format,
    "::\n\n   {}\n".format,
    lambda link: f"{link}\n{'-' * (len(link) + 3)}\n",
    lambda link: "1. " + grid(link, "   "),
    simple,
]


@settings(max_examples=40)
@given(st.lists(st.tuples(st.sampled_from(_BLOCKS), st.sampled_from(_LINKS)), max_size=5))
def test_any_document_keeps_its_nodes_its_ids_and_its_warnings(tmp_path_factory, blocks):
    folder = site(Folder(tmp_path_factory.mktemp("proof")))
    text = "\n".join(block(link) for block, link in blocks)
    folder.write("docs/a.rst", text.encode())
    folder.fix(*OPTIONS)
    before, after = parse(text, ".rst"), parse(folder.read("docs/a.rst"), ".rst")

    def masked(document):
        shape = json.dumps(document.shape)
        for link in (OLD, NEW, "guide/new", "old"):
            shape = shape.replace(link, "LINK")
        return shape, document.ids, document.problems

    assert masked(after) == masked(before)
    assert "fixed" not in codes(folder.fix(*OPTIONS))
