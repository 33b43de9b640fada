from pathlib import Path

project = "Compiler notes"
extensions = ["sphinx_compiler_links"]

# The site as it was at PyTorch 2.1. This project has `torch.compiler*` pages, so the preset's
# docnames apply to it as well as its URLs.
compiler_links_presets = ["pytorch@2.1"]
compiler_links_moves = "moves.txt"
compiler_links_not_found = True

# This build is version 2.1, and search engines should index `stable`. There is no real `stable`
# to ask, so the moves are trusted alone.
html_baseurl = "https://docs.example.org/2.1/"
compiler_links_canonical_baseurl = "https://docs.example.org/stable/"
compiler_links_canonical_inventory = False


def say_what_to_open(app, exception):
    if exception is None and app.builder.name == "html":
        old_page = Path(app.outdir, "dynamo/faq.html").as_uri()
        print(f"\nOpen this old URL: {old_page}#why-is-my-code-crashing\n")


def setup(app):
    app.connect("build-finished", say_what_to_open, priority=999)
