"""Which files are pages, and one page as a run of sections, with its includes put in."""

from __future__ import annotations

import posixpath
import re
import unicodedata
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from functools import lru_cache, partial

from sphinx_compiler_links.moves.names import is_safe_page
from sphinx_compiler_links.source.conf import SourceSettings
from sphinx_compiler_links.source.document import Heading, Toctree
from sphinx_compiler_links.source.myst_links import slugs_of
from sphinx_compiler_links.source.scan import Inclusion, Scan, Target, scan
from sphinx_compiler_links.source.toctrees import glob_pattern

# Past this many includes, a page is taken to include its files again and again.
_MOST_INCLUDES = 1000
# An include inside this many others is not followed.
DEEPEST_INCLUDE = 100
# docutils carries a label over these to the heading that follows.
_INVISIBLE = re.compile(r"\s*(?:\.\. index::.*(?:\n+ .*)*\s*)?").fullmatch
# A label right before a named link is one more name for that link.
_LEADS_AWAY = re.compile(r"\s*\.\. _(?:`[^`\n]+`|[^:\n]+):\s+\S").match

_remembered_scan = lru_cache(maxsize=512)(scan)
_REMEMBERED_LETTERS = 50_000


class Naming:
    """Which files are pages, and in which language. Paths start at the root of the sources."""

    def __init__(self, settings: SourceSettings, has_txt_index: bool) -> None:
        self.settings = settings
        # `source_suffix` may be computed, but a project with .txt sources has such an index.
        suffixes = (".rst", ".md", ".ipynb", *[".txt"] * has_txt_index)
        self._is_markdown = {**dict.fromkeys(suffixes, False), **dict(settings.suffixes)}
        self._is_markdown[".md"] = True
        self.suffixes = tuple(filter(None, self._is_markdown))
        folders = (*settings.template_paths, *settings.static_paths, *settings.extra_paths)
        self.excluded = (*settings.exclude_patterns, *map(posixpath.normpath, folders))

    def language_of(self, file: str) -> str:
        return ".md" if self._is_markdown[posixpath.splitext(file)[1]] else ".rst"

    def is_excluded(self, file: str) -> bool:
        """Whether the settings keep it out of the build, unless it is included."""
        parts = file.split("/")
        paths = ["/".join(parts[: count + 1]) for count in range(len(parts))]
        wanted, patterns = self.settings.include_patterns, map(glob_pattern, self.excluded)
        if wanted and not any(glob_pattern(pattern).fullmatch(file) for pattern in wanted):
            return True
        return any(pattern.fullmatch(path) for pattern in patterns for path in paths)

    def page_of(self, file: str) -> str | None:
        """The docname that a file is built as."""
        name, suffix = posixpath.splitext(unicodedata.normalize("NFC", file))
        if suffix not in self.suffixes or file.startswith((".", "_build/")) or "/." in file:
            return None
        return name if is_safe_page(name) and not self.is_excluded(file) else None


@dataclass
class Section:
    """A heading, with its ids and its text.

    `text` leaves out subsections. The first section is the title's, with all above it.
    """

    heading: str = ""
    level: int = 0
    # The heading's ids, its own first, and those of what stands further down.
    ids: list[str] = field(default_factory=list)
    inner_ids: list[str] = field(default_factory=list)
    text: str = ""


@dataclass
class SourcePage:
    """One page of the sources, with its includes put in.

    Its ids are those that an author chose: of headings, labels, citations and raw HTML.
    """

    file: str
    language: str
    sections: list[Section] = field(default_factory=lambda: [Section()])
    # The id of each label.
    labels: dict[str, str] = field(default_factory=dict)
    # The first id of the section that each of MyST's slugs names.
    slugs: dict[str, str] = field(default_factory=dict)
    toctrees: list[Toctree] = field(default_factory=list)
    # The files that it includes, whether or not they are there, and those that it has in full.
    included: list[str] = field(default_factory=list)
    whole: list[str] = field(default_factory=list)
    own_text: str = ""
    own_headings: int = 0

    def ids(self) -> set[str]:
        return {anchor for section in self.sections for anchor in section.ids + section.inner_ids}

    def anchors(self) -> dict[str, str]:
        """Each id with its heading, but for those of the title, which mean the top."""
        found = {a: section.heading for section in self.sections[1:] for a in section.ids}
        return found | {a: "" for section in self.sections for a in section.inner_ids}


def included_path(page_file: str, written: str) -> str:
    """From the root. Sphinx starts every path at the page, however deep the include."""
    return posixpath.normpath(posixpath.join(posixpath.dirname(page_file), written).lstrip("/"))


def read_page(file: str, naming: Naming, text_of: Callable[[str], str]) -> SourcePage:
    """`text_of` gives the text of a path from the root, and none for a file that is not there."""
    page = SourcePage(file, naming.language_of(file), own_text=text_of(file))
    if file.endswith(".ipynb"):  # Its ids depend on the extension that reads it.
        return page
    taken, headings, waiting = {""}, list[Heading](), list[str]()
    texts = [list[str]()]

    def fresh(anchor: str) -> list[str]:
        """docutils numbers an id that the page already has."""
        is_new = anchor not in taken
        taken.add(anchor)
        return [anchor] * is_new

    own = _scan(page.own_text, page.language)
    page.own_headings = len(own.headings)
    for item in _items(page, own, text_of, (file,)):
        if isinstance(item, str):
            if waiting and _LEADS_AWAY(item):
                waiting.clear()
            elif waiting and not _INVISIBLE(item):
                page.sections[-1].inner_ids += waiting
                waiting.clear()
            texts[-1].append(item)
        elif isinstance(item, Target):
            waiting += fresh(item.id)
            page.labels |= {item.label: item.id} if item.label and item.id else {}
        elif isinstance(item, Toctree):
            page.toctrees.append(item)
        else:
            if headings:
                page.sections.append(Section())
                texts.append([])
            section = page.sections[-1]
            section.heading, section.level = item.title, item.level
            section.ids += (*fresh(item.id), *waiting)
            waiting.clear()
            texts[-1].append(f"{item.title}\n")
            headings.append(Heading(str(len(headings)), *item[1:]))
    page.sections[-1].inner_ids += waiting
    for section, pieces in zip(page.sections, texts, strict=True):
        section.text = "".join(pieces)
    slugs = slugs_of(headings, naming.settings) if page.language == ".md" else {}
    for slug in filter(partial(_is_lasting, slugs), slugs):
        ids = page.sections[int(slugs[slug])].ids
        ids += fresh(slug)
        page.slugs |= {slug: ids[0]} if slug in ids else {}
    return page


def _scan(text: str, language: str) -> Scan:
    """An included file is read for each of its pages, and any file again if its folder moves."""
    return (_remembered_scan if len(text) <= _REMEMBERED_LETTERS else scan)(text, language)


def _is_lasting(slugs: Collection[str], slug: str) -> bool:
    """MyST numbers a slug that the page already has."""
    first, _, count = slug.rpartition("-")
    return not (count.isdigit() and first in slugs)


def _items(
    page: SourcePage, scanned: Scan, text_of: Callable[[str], str], around: tuple[str, ...]
) -> Iterator[str | Heading | Target | Toctree]:
    """All in reading order. `around` are the files that are being included."""
    position = 0
    for start, end, item in sorted(scanned.marks, key=lambda mark: mark.start):
        yield scanned.text[position:start]
        position = max(position, end)
        if not isinstance(item, Inclusion):
            yield item
            continue
        file = included_path(page.file, item.include.path)
        is_within_limits = len(page.included) < _MOST_INCLUDES and len(around) <= DEEPEST_INCLUDE
        if file not in around and is_within_limits:
            page.included.append(file)
            text = _clipped(whole := text_of(file), item.options)
            page.whole += [file] * (2 * len(text) > len(whole))
            yield from _items(page, _scan(text, item.include.suffix), text_of, (*around, file))
    yield scanned.text[position:] + "\n"


def _clipped(text: str, options: dict[str, str]) -> str:
    lines = (options.get(name, "") for name in ("start-line", "end-line"))
    first, last = (int(line) if re.fullmatch(r"-?\d{1,9}", line) else None for line in lines)
    text = "".join(text.splitlines(keepends=True)[first:last]) if first or last else text
    after, before = (_unquoted(options.get(name, "")) for name in ("start-after", "end-before"))
    text = text.partition(after)[2] if after else text
    return text.partition(before)[0] if before else text


def _unquoted(option: str) -> str:
    """MyST's options are YAML."""
    return option[1:-1] if option[:1] in {'"', "'"} and option[-1] == option[0] else option
