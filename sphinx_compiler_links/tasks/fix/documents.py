"""The documents in a folder of sources, with the anchors and labels that their text shows."""

from __future__ import annotations

import codecs
import os
import posixpath
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field

from sphinx_compiler_links.files import read_bytes
from sphinx_compiler_links.findings import InputError
from sphinx_compiler_links.site.folder import walk_files
from sphinx_compiler_links.site.versions import is_built_site
from sphinx_compiler_links.tasks.fix.syntax import Source, read_myst, read_rst
from sphinx_compiler_links.tasks.rewrite import Text

_LABEL = re.compile(
    r"^[ \t]*(?:\.\. _`?([^`\n]+?)`?:|\(([^()\n]+)\)=|:(?:name|label): +(\S.*?))[ \t\r]*$"
    r"|\{#([\w:.-]+)[ }]",
    re.MULTILINE,
)
_UNDERLINED = re.compile(r"^[ \t]*(\S.*)\n([!-/:-@\[-`{-~])\2+[ \t\r]*$", re.MULTILINE)
_MYST_HEADING = re.compile(r"^ {0,3}#{1,6}[ \t]+(.*)|^(\w.*)\n(?:=+|-+)[ \t\r]*$", re.MULTILINE)
_MARKUP = re.compile(r"\]\([^()]*\)|:[\w:]+:(?=`)|\{[\w:]+\}(?=`)")


@dataclass
class Outline:
    """Each by HTML id: the label that gives it, or the slug by which MyST names its heading."""

    labels: dict[str, str] = field(default_factory=dict)
    slugs: dict[str, str] = field(default_factory=dict)
    anchors: set[str] = field(default_factory=set)


class Documents(Mapping[str, Collection[str] | None]):
    """The anchors of each docname. A file is read only when they are asked for."""

    def __init__(self, folder: str) -> None:
        self._folder = folder
        # Which suffixes count is in conf.py, but a project with .txt sources has such an index.
        has_txt = os.path.isfile(os.path.join(folder, "index.txt"))
        self.suffixes = (".rst", ".md", ".ipynb", *([".txt"] if has_txt else []))
        self.suffix_of: dict[str, str] = {}
        self.other_files: set[str] = set()
        builds = {
            entry.name
            for entry in os.scandir(folder)
            if entry.name == "_build" or is_built_site(entry.path)
        }
        for file in walk_files(folder, frozenset(builds)):
            name, suffix = posixpath.splitext(unicodedata.normalize("NFC", file))
            if suffix in self.suffixes:
                self.suffix_of[name] = suffix
            else:
                self.other_files.add(name + suffix)
        self._outlines: dict[str, Outline] = {}

    def __contains__(self, name: object) -> bool:
        return name in self.suffix_of

    def __iter__(self) -> Iterator[str]:
        return iter(self.suffix_of)

    def __len__(self) -> int:
        return len(self.suffix_of)

    def __getitem__(self, name: str) -> set[str]:
        return self.outline(name).anchors

    def outline(self, name: str) -> Outline:
        if name not in self._outlines:
            suffix = self.suffix_of[name]
            try:
                content = Text.of(read_bytes(os.path.join(self._folder, name + suffix))).content
            except InputError:
                content = b""
            prose = parse(content, suffix).prose.encode("latin-1").decode(errors="replace")
            self._outlines[name] = _outline(prose, is_myst=suffix == ".md")
        return self._outlines[name]


def parse(content: bytes, suffix: str) -> Source:
    if suffix == ".ipynb":
        return Source("", [])
    skipped = len(codecs.BOM_UTF8) if content.startswith(codecs.BOM_UTF8) else 0
    text = "\n" * skipped + content[skipped:].decode("latin-1")
    return read_myst(text) if suffix == ".md" else read_rst(text)


def _outline(prose: str, is_myst: bool) -> Outline:
    from docutils.nodes import make_id

    outline = Outline()
    for found in _LABEL.finditer(prose):
        label = " ".join(found[found.lastindex or 0].lower().split())
        outline.labels[make_id(label) or label] = label
    seen: Counter[str] = Counter()
    for found in (_MYST_HEADING if is_myst else _UNDERLINED).finditer(prose):
        title = _MARKUP.sub("", found[1] or found[2] or "").strip().rstrip("#").strip()
        outline.anchors.add(anchor := make_id(title))
        if is_myst:
            slug = re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-")
            unique = f"{slug}-{seen[slug]}" if seen[slug] else slug
            outline.slugs[unique if seen[slug] or not anchor else anchor] = unique
            seen[slug] += 1
    outline.anchors.update(outline.labels)
    return outline
