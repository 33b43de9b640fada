"""Our rules as a marked block, in a file that may also hold the user's."""

from __future__ import annotations

import zlib

from sphinx_compiler_links.files import Text

_BEGIN = b"# BEGIN sphinx-compiler-links: each build writes this block anew\n"
_END = b"# END sphinx-compiler-links\n"


def with_block(own: bytes, lines: list[str], *, first: bool, is_copy: bool) -> bytes:
    """`is_copy`: the user keeps `own` elsewhere, so it may go when its original does."""
    rules = "".join(f"{line}\n" for line in lines).encode()
    block = _BEGIN + (_copy_mark(own) if is_copy else b"") + rules + _END
    if first or not own:
        mark = Text.of(own).mark
        return mark + block + own[len(mark) :]
    return own + b"\n" + block


def has_block(content: bytes) -> bool:
    return _END in content.partition(_BEGIN)[2]


def without_block(content: bytes) -> bytes:
    """What `with_block` was given, unless that was a copy and nobody has changed it since."""
    if not has_block(content):
        return content
    before, _, rest = content.rpartition(_END)[0].rpartition(_BEGIN)
    after = content.rpartition(_END)[2]
    own = before + after if after else before.removesuffix(b"\n")
    return b"" if rest.startswith(_copy_mark(own)) else own


def _copy_mark(own: bytes) -> bytes:
    return b"# The rest of this file is from html_extra_path (CRC-32 %08x).\n" % zlib.crc32(own)
