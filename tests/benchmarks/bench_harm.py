"""`fix --root` on real sources whose pages were renamed: the build must say and link the same."""

import json
import re
import shutil
import subprocess
import sys
from collections import Counter

from benchmarks.harness import COMMAND, SkippedError, time_command, verdict
from sphinx_compiler_links.moves.file import format_move
from sphinx_compiler_links.moves.names import strip_suffix
from support import html

CONF = """\
extensions = ["myst_parser", "sphinx_compiler_links"]
myst_heading_anchors = 6
myst_enable_extensions = ["colon_fence"]
highlight_language = "none"
compiler_links_moves = "../moves.txt"
"""


def run(options):
    if not options.sites:
        raise SkippedError("it needs --sites")
    for listed in sorted(options.sites.glob("*/redirects.json")):
        folder = options.work / listed.parent.name
        docs = shutil.copytree(listed.parent / "old", folder / "docs")
        (docs / "conf.py").write_text(CONF)
        moves = dict(_rename(docs, json.loads(listed.read_text())))
        (folder / "moves.txt").write_text("".join(f"{format_move(*m)}\n" for m in moves.items()))
        warnings, links = _build(docs, folder / "before")
        fix = ["fix", docs, "--root", docs, "--moves", folder / "moves.txt", "--format", "json"]
        ran = time_command([*COMMAND, *fix])
        codes = Counter(finding["code"] for finding in json.loads(ran.output)["findings"])
        print(
            f"\nharm: {folder.name}, {len(moves)} pages renamed; {codes['fixed']} links mended and "
            f"{codes['uncertain']} left, in {ran.seconds:.1f} s"
        )
        later_warnings, later_links = _build(docs, folder / "after")
        added = list((later_warnings - warnings).elements())
        changed = [page for page in links if links[page] != later_links.get(page)]
        yield verdict("no warning is added", f"{len(added)} {added[:5]}", not added)
        yield verdict("each page has the same links", f"{len(changed)} differ", not changed)


def _rename(docs, pairs):
    """Yields the moves that it makes. A page whose target exists is merged into that one."""
    files = {
        path.relative_to(docs).with_suffix("").as_posix(): path
        for path in docs.rglob("*")
        if path.suffix in {".rst", ".md"}
    }
    for old, new in pairs.items():
        old, new = strip_suffix(old), strip_suffix(new.partition("#")[0])
        if old in files and old != new and "://" not in new:
            source = files.pop(old)
            if new in files:
                source.unlink()
            else:
                (docs / new).parent.mkdir(parents=True, exist_ok=True)
                files[new] = source.rename(docs / f"{new}{source.suffix}")
            yield old, new


def _build(docs, out):
    """The place of each warning, and the links of each page."""
    command = [sys.executable, "-m", "sphinx", "-q", "--no-color", docs, out]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    pages = {path.relative_to(out): path.read_text("utf-8") for path in out.rglob("*.html")}
    links = {
        page: html.attribute(text, "a[href], link[href]", "href") for page, text in pages.items()
    }
    return Counter(re.findall(r"(?m)^(.*?)(?:WARNING|ERROR|CRITICAL)", log)), links
