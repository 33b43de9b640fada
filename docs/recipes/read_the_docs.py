import os

extensions = ["sphinx_compiler_links"]
compiler_links_moves = "moves.txt"

html_baseurl = os.environ.get("READTHEDOCS_CANONICAL_URL", "")
if html_baseurl:
    _, language_slug, version_slug = html_baseurl.rstrip("/").rsplit("/", 2)
    published = f"https://docs.example.org/{language_slug}"
    compiler_links_canonical_baseurl = f"{published}/stable/"
    if version_slug == "latest" or os.environ.get("READTHEDOCS_VERSION_TYPE") == "external":
        compiler_links_baseline = f"{published}/latest/compiler-links.json"

# While `stable` or `latest` is not published:
suppress_warnings = ["compiler_links.unavailable"]
