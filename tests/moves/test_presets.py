from pathlib import Path

import pytest

from sphinx_compiler_links.findings import InputError
from sphinx_compiler_links.moves import presets
from sphinx_compiler_links.moves.file import read_moves
from sphinx_compiler_links.moves.table import MoveSet
from sphinx_compiler_links.site.links import LinkMapper
from support.moves import catalog, resolver, where

THEN = "https://pytorch.org/docs/stable/"
NOW = "https://docs.pytorch.org/docs/stable/"
GUIDE = f"{NOW}user_guide/torch_compiler/"
OLD = "https://pytorch.org/docs/master/"
API = "export/api_reference.html"
TUTORIALS = "https://docs.pytorch.org/tutorials/"


def mapped(url, preset="pytorch"):
    declared = catalog(preset=preset)
    return LinkMapper(declared, declared.resolver(None), None).new_url(url)


@pytest.mark.parametrize(
    ("preset", "old", "new"),
    [
        (
            "pytorch@2.1",
            f"{OLD}dynamo/faq.html#why-is-my-code-crashing",
            f"{THEN}torch.compiler_faq.html#why-is-my-code-crashing",
        ),
        (
            "pytorch@2.1",
            f"{OLD}dynamo/troubleshooting.html#graph-breaks",
            f"{THEN}torch.compiler_troubleshooting.html#graph-breaks",
        ),
        (
            "pytorch",
            f"{OLD}dynamo/troubleshooting.html#graph-breaks",
            f"{NOW}torch.compiler_troubleshooting_old.html#graph-breaks",
        ),
        ("pytorch", f"{OLD}dynamo/troubleshooting", f"{GUIDE}torch.compiler_troubleshooting.html"),
        ("pytorch", f"{OLD}dynamo/", f"{GUIDE}torch.compiler.html"),
        ("pytorch", "http://docs.pytorch.org/docs/main/export.html", f"{GUIDE}export.html"),
        (
            "pytorch",
            f"{OLD}dynamo/deep-dive.html#torchdynamo-deeper-dive",
            f"{GUIDE}torch.compiler_dynamo_overview.html#dynamo-internals",
        ),
        ("pytorch@2.3", f"{OLD}dynamo/deep-dive.html", f"{THEN}torch.compiler_deepdive.html"),
        ("pytorch@2.9", f"{OLD}compile/nn-module.html", f"{NOW}torch.compiler_nn_module.html"),
        ("pytorch@2.10", f"{OLD}ir.html", f"{GUIDE}torch.compiler_ir.html"),
        (
            "pytorch",
            "https://pytorch.org/tutorials/intermediate/dynamo_tutorial.html",
            "https://docs.pytorch.org/tutorials/intermediate/torch_compile_tutorial.html",
        ),
    ],
)
def test_a_url_goes_to_its_last_known_place(preset, old, new):
    assert mapped(old, preset) == new


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("export.ir_spec.html#node", "export/ir_spec.html#node"),
        ("export.programming_model.html", "export/programming_model.html"),
        ("draft_export.html", "export/draft_export.html"),
        ("export.html#torch.export.export", f"{API}#torch.export.export"),
        ("export.html#module-torch.export", f"{API}#module-torch.export"),
        ("export.html#torch.export.Dim", f"{API}#torch.export.dynamic_shapes.Dim"),
        ("export.html#torch.export.Constraint", API),
        ("export.html#non-strict-export", "export/programming_model.html#non-strict-export"),
        ("export.html#graph-breaks", "export.html#limitations-of-torch-export"),
        ("export.html#expressing-dynamism", "export.html#expressing-dynamism"),
        ("export.html#torch-export", "export.html#torch-export"),
    ],
)
def test_export_was_split_in_2_9_and_moved_in_2_10(old, new):
    assert mapped(NOW + old, "pytorch@2.8") == NOW + old
    assert mapped(NOW + old, "pytorch@2.9") == NOW + new
    declared = catalog(preset="pytorch")
    link = LinkMapper(declared, declared.resolver(None), None).map(NOW + old)
    assert (link.url, link.guessed) == (GUIDE + new, False)


@pytest.mark.parametrize(
    ("before", "since", "old", "new"),
    [
        ("2.10", "2.11", "cond.html#examples", "higher_order_ops/cond.html#examples"),
        ("2.10", "2.11", "jit_unsupported.html", "torch.compiler_api.html"),
        ("2.10", "2.11", "jit.html#torch.jit.save", "torch.compiler_api.html"),
        ("2.13", "2.14", "distributed._dist2.html", "distributed.html"),
        (
            "2.9",
            "2.10",
            "torch.compiler_dynamic_shapes.html#overall-architecture",
            "user_guide/torch_compiler/compile/dynamic_shapes_core_concepts.html"
            "#overall-architecture",
        ),
    ],
)
def test_a_move_starts_with_its_release(before, since, old, new):
    assert mapped(NOW + old, f"pytorch@{before}") == NOW + old
    assert mapped(NOW + old, f"pytorch@{since}") == mapped(NOW + old) == NOW + new


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("recipes/recipes_index.html", f"{TUTORIALS}recipes_index.html"),
        ("advanced/cpp_extension.html#a", f"{TUTORIALS}advanced/custom_ops_landing_page.html"),
        (
            "prototype/pt2e_quant_ptq.html#a",
            "https://docs.pytorch.org/ao/main/pt2e_quantization/pt2e_quant_ptq.html#a",
        ),
        ("beginner/ptcheat.html", f"{TUTORIALS}beginner/ptcheat.html"),
    ],
)
def test_a_tutorial_moves_only_to_a_real_successor(old, new):
    assert mapped(TUTORIALS + old) == new


@pytest.mark.parametrize(
    ("places", "end"),
    [
        ("export#torch.export.save", "LIVE"),
        ("export export/api_reference#torch.export.save", "export/api_reference#torch.export.save"),
    ],
)
def test_an_api_entry_leaves_export_only_in_a_tree_where_it_has_left(places, end):
    tree = resolver("", f"torch.compiler {places}", preset="pytorch")
    assert where(tree, "export#torch.export.save") == end


@pytest.mark.parametrize(
    "url",
    [
        "https://pytorch.org/docs/2.0/dynamo/faq.html",
        f"{OLD}nn.html",
        f"{THEN}torch.compiler_api.html",
        "https://pytorch.org/vision/stable/export.html",
        "https://notpytorch.org/docs/stable/export.html",
    ],
)
def test_other_urls_stay(url):
    assert mapped(url) == url


def test_docnames_apply_only_in_pytorchs_own_docs():
    name = "compile/generated/torch.compile"
    options = {"preset": "pytorch", "current": ("https://pytorch.org/docs/2.1/",)}
    assert where(resolver("", "generated/torch.compile", **options), name) != "UNKNOWN"
    options["current"] = ("https://pytorch.org/vision/stable/",)
    assert where(resolver("", "generated/torch.compile", **options), name) == "UNKNOWN"
    assert where(resolver("", "generated/torch.compile x/torch.compiler", **options), name) == (
        "generated/torch.compile"
    )


def test_in_a_tree_of_2_1_a_section_stops_there():
    tree = resolver("", "torch.compiler_troubleshooting#graph-breaks", preset="pytorch")
    for anchor in ("graph-breaks", "accuracy-debugging"):
        end = where(tree, f"dynamo/troubleshooting#{anchor}")
        assert end == f"torch.compiler_troubleshooting#{anchor}"


@pytest.mark.parametrize(
    ("target", "end"),
    [("user_guide/torch_compiler/{}", "{}_old#graph-breaks"), ("mine", "mine#graph-breaks")],
)
def test_a_list_that_repeats_a_move_of_the_preset_keeps_its_sections(target, end):
    old = "torch.compiler_troubleshooting"
    new = target.format(old)
    tree = resolver(f"{old} {new}", f"{new} {old}_old#graph-breaks", preset="pytorch")
    assert where(tree, f"{old}#graph-breaks") == end.format(old)


@pytest.mark.parametrize(("jit", "end"), [("jit", "LIVE"), ("", "torch.compiler_api")])
def test_a_page_keeps_its_fragments_until_it_goes(jit, end):
    tree = resolver("", f"torch.compiler torch.compiler_api {jit}", preset="pytorch")
    assert where(tree, "jit#typo") == end


def test_the_bundled_data_is_sound():
    files = [read_moves(path) for path in Path(presets.__file__).parent.glob("*/*.txt")]
    moves = [move for declared in files for move in declared.moves]
    assert moves
    assert not [finding for declared in files for finding in declared.findings]
    assert not MoveSet(moves).conflicts


@pytest.mark.parametrize("spec", ["tensorflow", "pytorch@", "pytorch@latest", "../pytorch"])
def test_an_unknown_preset_is_refused(spec):
    with pytest.raises(InputError, match="pytorch"):
        presets.load_preset(spec)
