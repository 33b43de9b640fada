"""Small sites written by hand, and what `check` finds in them."""

import os

from sphinx_compiler_links.moves.catalog import Catalog
from sphinx_compiler_links.tasks.check.run import check_site
from sphinx_compiler_links.tasks.exclude import Excludes
from support import system

BASE = "https://docs.example.org/project/"


def write_site(root, files):
    for name, content in files.items():
        path = system.storable(root, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return root


def links(*urls):
    """A page with one link on each line."""
    return "".join(f'<a href="{url}">link</a>\n' for url in urls)


def refresh(url):
    return f'<meta http-equiv="refresh" content="0; url={url}">'


def keeping(url):
    """A redirect page that passes the fragment on."""
    return f"<script>location.replace('{url}' + location.hash)</script>{refresh(url)}"


def findings(root, base=None, catalog=None):
    return check_site(str(root), base, catalog or Catalog(), Excludes()).findings


def found(root, base=None, catalog=None):
    """The code, the file and the link of each finding."""
    return sorted(
        (finding.code, os.path.relpath(finding.file, root).replace(os.sep, "/"), finding.link)
        for finding in findings(root, base, catalog)
    )
