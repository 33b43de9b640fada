"""Imports point down the list of layers, never up, and each idea has one home."""

import ast
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

import sphinx_compiler_links

PACKAGE = Path(sphinx_compiler_links.__file__).parent
LAYERS = [
    "cli",
    "extension",
    "report",
    "tasks",
    "publish",
    "source",
    "site",
    "moves",
    "cores",
    "files",
    "findings",
]


def imports():
    for path in PACKAGE.rglob("*.py"):
        layer = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from ((layer, alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield from ((layer, f"{node.module}.{alias.name}") for alias in node.names)


def test_no_layer_imports_one_above_it():
    edges = {
        (layer, module.split(".")[1])
        for layer, module in imports()
        if module.startswith("sphinx_compiler_links.") and not layer.startswith("__")
    }
    assert ("extension", "moves") in edges
    rank = {layer: index for index, layer in enumerate([*LAYERS, "__version__"])}
    assert [(upper, lower) for upper, lower in edges if rank[upper] > rank[lower]] == []


def test_only_the_extension_imports_sphinx():
    layers = {layer for layer, module in imports() if module.split(".")[0] == "sphinx"}
    assert layers == {"extension", "__init__"}


def test_loading_the_extension_loads_no_library_that_a_build_may_not_need():
    code = "import sys, sphinx_compiler_links.extension.hooks; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"ada_url", "pathspec", "markdown_it", "rich", "selectolax"} & set(loaded)


def code_of(path):
    """Without comments and docstrings."""
    tree = ast.parse(path.read_bytes())
    for node in ast.walk(tree):
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            node.value.value = ""
    return ast.unparse(tree)


CODE = {path.relative_to(PACKAGE).as_posix(): code_of(path) for path in PACKAGE.rglob("*.py")}
PRIVATE_API = (
    r"myst_slugs'|'implementation'|_viewcode_modules|intersphinx_(named_)?inventory|\.listeners"
    r"|read_doc|domaindata|env\.tocs|\.overrides|os\.utime"
)


@pytest.mark.parametrize(
    ("pattern", "home"),
    [
        ("/index", "moves/layout.py"),
        ("'(ref|href):", "moves/names.py"),
        # It only checks and spells the URLs that a record stores.
        ("urlsplit|urlparse|urljoin", "moves/names.py"),
        (r"get_close_matches|\.ratio\(", "moves/nearest.py"),
        ("ada_url", "site/url.py"),
        (r"'/\+'", "site/url.py"),
        (r"LexborHTMLParser\(", "site/page.py"),
        ("import requests", "site/http.py"),
        ("utf-32|BOM", "files.py"),
        ("multiprocessing|ProcessPool", "cores.py"),
        (PRIVATE_API, "extension/compat/private_api.py"),
    ],
)
def test_an_idea_has_one_home(pattern, home):
    assert [file for file, code in CODE.items() if re.search(pattern, code)] == [home]


def test_only_a_command_starts_workers():
    users = {file.partition("/")[0] for file, code in CODE.items() if "all_cores" in code}
    assert users == {"cli", "cores.py"}


def test_no_two_classes_share_a_name():
    names = Counter(re.findall(r"^class (\w+)", "\n".join(CODE.values()), re.MULTILINE))
    assert names.most_common(1)[0][1] == 1, names.most_common(3)
