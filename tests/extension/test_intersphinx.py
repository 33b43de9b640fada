import pytest

from support.project import Project

THEIRS = "https://up.example/"


@pytest.fixture
def upstream(tmp_path):
    project = Project(tmp_path / "upstream")
    return project.page("guide/new", ".. _new-label:\n\nPart\n----", title="New")


def linking_to(project, upstream, name="up", builder="html"):
    inventory = upstream.build(builder=builder).out / "objects.inv"
    mapping = {name: (THEIRS, str(inventory))}
    return project.use("sphinx.ext.intersphinx").configure(intersphinx_mapping=mapping)


@pytest.mark.parametrize(("builder", "suffix"), [("html", ".html"), ("dirhtml", "/")])
def test_a_project_without_the_extension_resolves_our_old_names(project, upstream, builder, suffix):
    moves = "'old page' guide/new\nv4 guide/new#part\nhow/* guide/*\nref:old-label ref:new-label\n"
    upstream.moves(moves + "forum https://f.example/")
    linking_to(project.configure(extensions=[]), upstream, builder=builder).page(
        "user",
        ":external+up:doc:`old page` :doc:`up:v4` :doc:`up:how/new` "
        ":ref:`old-label` :doc:`up:forum`",
    )
    new = f"{THEIRS}guide/new{suffix}"
    assert project.build().links("user.html") == [
        (new, "New"),
        (f"{new}#part", "Part"),
        (new, "New"),
        (f"{new}#new-label", "Part"),
        (f"{THEIRS}./forum{suffix}", "forum"),
    ]


def test_legacy_pytorch_names_resolve_against_todays_inventory(project, upstream):
    today = "user_guide/torch_compiler/torch.compiler_faq"
    upstream.configure(extensions=[]).page(today, title="FAQ")
    body = ":external+torch:doc:`dynamo/faq` :doc:`torch:compile/faq` "
    body += ":external:doc:`torch.compiler_faq`"
    built = linking_to(project, upstream, "torch").page("user", body).build()
    assert built.links("user.html") == [(f"{THEIRS}{today}.html", "FAQ")] * 3


def test_another_projects_docnames_are_not_taken_for_pytorchs(project, upstream):
    upstream.configure(extensions=[]).pages("user_guide/torch_compiler/export")
    built = (
        linking_to(project, upstream).page("user", ":external+up:doc:`export`").build(strict=False)
    )
    assert "not found: export" in built.warnings[0]


def test_a_label_that_intersphinx_resolves_is_never_captured(project, upstream):
    project.page("user", ":ref:`new-label` :ref:`left`\n\n.. _mine:\n\nMine\n----")
    linking_to(project, upstream).moves({"ref:new-label": "ref:mine", "ref:left": "ref:new-label"})
    assert project.build().links("user.html") == [(f"{THEIRS}guide/new.html#new-label", "Part")] * 2
