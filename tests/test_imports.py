"""Imports point down the list of layers, never up."""

import ast
import subprocess
import sys
from pathlib import Path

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


def test_loading_the_extension_loads_no_library_of_the_command():
    code = "import sys, sphinx_compiler_links.extension.hooks; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"rich", "selectolax"} & set(loaded)
