import pytest

from sphinx_compiler_links.moves.names import Kind, Origin, kind_of, parse_name
from sphinx_compiler_links.moves.table import MoveSet


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("a/b#c", Kind.PAGE),
        ("faq:gpu", Kind.PAGE),
        ("refs:a", Kind.PAGE),
        ("ref:A", Kind.LABEL),
        ("HTTPS://d.example/", Kind.URL),
        ("-", Kind.GONE),
    ],
)
def test_a_name_has_a_kind(text, kind):
    assert kind_of(parse_name(text)) is kind


def test_a_stronger_layer_wins_an_old_name_in_any_spelling_with_no_conflict():
    weaker = MoveSet.of({"a": "w", "b/": "w", "c": "w", "ref:d": "ref:w"}, Origin.SITE)
    layered = MoveSet.of({"a/": "s", "b": "s", "ref:d": "ref:s"}, Origin.LIST).over(weaker)
    assert layered.pairs() == {"a/": "s", "b": "s", "c": "w", "ref:d": "ref:s"}
    assert [move.old for move in layered.moves() if not move.is_declared] == ["c"]
    assert not layered.conflicts
