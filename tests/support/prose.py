"""Made-up text, and small built sites that hold it."""

import random
import re
import zlib
from html import escape

_SYLLABLES = [first + second for first in "bdfgklmnprstvz" for second in "aeiou"]
_COMMON = ["the", "of", "and", "to", "in", "is", "for", "with", "that", "you", "can", "use"]


def prose(subject, words=60, wording=0):
    """The same for the same arguments. Another wording has the subject's words in a new order."""
    chance = random.Random(subject)
    own = ["".join(chance.choices(_SYLLABLES, k=3)) for _ in range(20)]
    return " ".join(random.Random(f"{subject} {wording}").choices(own + _COMMON, k=words)) + "."


def section(heading, *body, anchor=None, label=None, level=2):
    anchor = anchor or re.sub(r"\W+", "-", heading.lower())
    label = f'<span id="{label}"></span>' if label else ""
    heading = f"<h{level}>{escape(heading)}</h{level}>"
    return f'<section id="{anchor}">{label}{heading}{"".join(body)}</section>'


def page(title, *body, **options):
    return section(title, *body, level=1, **options)


def entry(name, text):
    return f'<dl><dt class="sig" id="{name}">{name}()</dt><dd>{text}</dd></dl>'


def redirect(url):
    return f'<meta http-equiv="refresh" content="0; url={url}">'


def write_site(folder, pages):
    """`pages` maps docnames to the HTML of their content. A home page is added."""
    for name, content in {"index": page("Home"), **pages}.items():
        path = folder / f"{name}.html"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f'<nav id="menu"></nav><div role="main">{content}</div>', encoding="utf-8")
    return folder


def write_inventory(folder, lines, version=""):
    header = f"# Sphinx inventory version 2\n# Project: p\n# Version: {version}\n# zlib\n"
    body = "".join(f"{line}\n" for line in ["index std:doc -1 index.html Home", *lines])
    (folder / "objects.inv").write_bytes(header.encode() + zlib.compress(body.encode()))
