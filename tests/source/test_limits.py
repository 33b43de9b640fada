"""Sources that are nested deeper than Python's stack."""

from sphinx_compiler_links.source.conf import SourceSettings
from sphinx_compiler_links.source.folder import SourceFolder
from sphinx_compiler_links.source.page import DEEPEST_INCLUDE, read_page
from support.folder import Folder


def test_a_long_chain_of_includes_is_read_up_to_the_limit(tmp_path):
    folder = Folder(tmp_path)
    folder.write("index.rst", ".. include:: 1.inc\n")
    for n in range(1, 1100):
        marks = f".. _label-{n}:\n\n.. function:: f{n}\n\n.. redirect-from:: old{n}\n\n"
        folder.write(f"{n}.inc", marks * (n <= 2 * DEEPEST_INCLUDE) + f".. include:: {n + 1}.inc\n")
    sources = SourceFolder(str(tmp_path))
    page = read_page("index.rst", sources.naming, folder.read)
    found = page.labels, sources.objects.places, list(sources.old_names())
    assert list(map(len, found)) == [DEEPEST_INCLUDE] * 3
    assert not sources.objects.are_all


def test_a_conf_that_python_cannot_parse_gives_the_defaults(tmp_path):
    Folder(tmp_path).write("conf.py", f"root_doc = 'home'\nx = {'-' * 100_000}1\n")
    assert SourceFolder(str(tmp_path)).settings == SourceSettings()
