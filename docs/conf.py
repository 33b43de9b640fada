from sphinx_compiler_links import __version__

project = "sphinx-compiler-links"
copyright = "2026, the sphinx-compiler-links authors"
release = __version__
extensions = ["sphinx_compiler_links"]
compiler_links_moves = {"reorganising": "quickstart"}
exclude_patterns = ["_build", "example"]
html_theme = "furo"
highlight_language = "text"
