"""The names that the output folder's file system cannot take.

Some would not fail: Windows opens a device for `aux.html`, and drops a folder's last dot. So the
file system is tried with harmless samples first.
"""

from __future__ import annotations

import os
import re
import shutil
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from itertools import accumulate

from sphinx_compiler_links.moves.names import shown

_DEVICE = r"(?i)(?:^|/)(?:con|prn|aux|nul|conin\$|conout\$|(?:com|lpt)[1-9¹²³]) *"
# For each sample name: the files that are like it, and what is wrong with them.
_SAMPLES = {
    "nul": (_DEVICE + "(?:/|$)", "keeps that name for a device"),
    "nul.html": (_DEVICE + r"\.", "keeps that name for a device"),
    "a.": (r"\.(?:/|$)", "takes no name that ends in a dot"),
    "a ": (" (?:/|$)", "takes no name that ends in a space"),
    **{f"aa{sign}b": (re.escape(sign), f"takes no name with {sign}") for sign in '<>:"|?*'},
}


def _without_accents(name: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFD", name) if not unicodedata.combining(c))


# Two names that may be one file, and the spelling that such names then share.
_ALIKE: list[tuple[str, str, Callable[[str], str]]] = [
    ("a", "A", str.casefold),
    ("\xe9", "e\u0301", lambda name: unicodedata.normalize("NFC", name)),
    ("\xe9", "e", _without_accents),
]


def unusable_files(root: str, files: Collection[str], live_files: Iterable[str]) -> dict[str, str]:
    """Those of `files` that cannot be written under their names, each with the cause.

    Of two that would be one file, the first by name is usable. Raises `OSError`.
    """
    if not files:
        return {}
    # Always the same name, so that what a killed build left there is cleared away.
    scratch = os.path.join(root, ".compiler-links.samples")
    refused = [_SAMPLES[name] for name in _SAMPLES if not _holds(scratch, name)]
    folds = [
        fold for *pair, fold in _ALIKE if _holds(scratch, pair[0]) and not _holds(scratch, *pair)
    ]
    causes = {
        file: f"this file system {cause}"
        for pattern, cause in refused
        for file in filter(re.compile(pattern).search, files)
    }
    if folds:
        causes |= _look_alikes(sorted(set(files).difference(causes)), live_files, folds)
    return causes


def _holds(scratch: str, *names: str) -> bool:
    """Whether an empty folder lists these files after they are made."""
    shutil.rmtree(scratch, ignore_errors=True)
    os.mkdir(scratch)
    try:
        with suppress(OSError, UnicodeError):
            for name in names:
                open(os.path.join(scratch, name), "xb").close()
        listed = (unicodedata.normalize("NFC", name) for name in os.listdir(scratch))
        return sorted(listed) == sorted(unicodedata.normalize("NFC", name) for name in names)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _look_alikes(
    files: list[str], live_files: Iterable[str], folds: list[Callable[[str], str]]
) -> Iterator[tuple[str, str]]:
    """A folder counts too: a file would land in the one of the other spelling."""

    def paths(file: str) -> dict[str, str]:
        folded = file
        for fold in folds:
            folded = fold(folded)
        return dict(zip(_with_folders(folded), _with_folders(file), strict=True))

    taken: dict[str, str] = {}
    for file in sorted(live_files):
        taken.update(paths(unicodedata.normalize("NFC", file)))
    for file in files:
        own = paths(file)
        if clash := next((key for key, path in own.items() if taken.get(key, path) != path), None):
            yield file, f"this file system takes {shown(own[clash])} for {shown(taken[clash])}"
        else:
            taken.update(own)


def _with_folders(file: str) -> Iterator[str]:
    return accumulate(file.split("/"), "{}/{}".format)
