import difflib
import random

from benchmarks.api_names import api_pages, slips
from hypothesis import given
from hypothesis import strategies as st

from sphinx_compiler_links.moves import nearest as module
from sphinx_compiler_links.moves.nearest import NameIndex, nearest
from sphinx_compiler_links.moves.suggester import Suggester

NAMES = st.text("ab.é", max_size=9)


@given(NAMES, st.lists(NAMES, max_size=12), st.sampled_from([0, 0.4, 0.7]))
def test_it_chooses_as_difflib_does(name, names, cutoff):
    expected = next(iter(difflib.get_close_matches(name, names, 1, cutoff)), None)
    assert nearest(name, names, cutoff) == NameIndex(names).nearest(name, cutoff) == expected


def test_the_index_finds_what_a_search_of_all_names_does():
    pages = api_pages(600)
    index, missing = NameIndex(pages), slips(pages, 60)
    assert sum(index.nearest(name) == nearest(name, pages) for name in missing) >= 58


def test_a_search_compares_few_of_many_names(monkeypatch):
    pages, compared, ratio = api_pages(3000), [], module._best_ratio
    monkeypatch.setattr(module, "_best_ratio", lambda *given: compared.append(1) or ratio(*given))
    suggester, meant = Suggester(), random.Random(0).sample(pages, 100)
    assert [suggester.hint(f"{page}x", pages) for page in meant] == [
        f"; did you mean '{page}'?" for page in meant
    ]
    assert len(compared) < 50 * len(meant)


def test_a_short_name_among_many():
    assert NameIndex([*api_pages(100), "faq", "api", "zoo"]).nearest("fqa", 0.4) == "faq"
