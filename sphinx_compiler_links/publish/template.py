"""Users' templates for redirect pages. Each value is escaped for the place where it lands.

A template engine cannot tell an attribute from a script. So it prints a numbered slot for each
value, and the slots are filled once the finished markup shows where they are.
"""

from __future__ import annotations

import bisect
import html
import os
import re
import string
import traceback
from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path

import jinja2
from markupsafe import Markup

from sphinx_compiler_links.files import decode, read_bytes
from sphinx_compiler_links.findings import InputError
from sphinx_compiler_links.site import markup

_SLOT = re.compile(rb"\x02(\d+)\x03")
_UNSAFE_IN_SCRIPT = re.compile(r"[^\w ./:#?=%~,-]", re.ASCII)


class Template(ABC):
    def __init__(self, path: Path) -> None:
        self._path = os.fspath(path)
        self._source = decode(read_bytes(path), self._path)
        self._slots: list[str] = []

    def render(self, values: Mapping[str, object], script: str) -> str:
        """Raises `InputError`."""
        self._slots = []
        content = self._with_slots(values, script).encode(errors="replace")
        return _fill(content, self._slots).decode()

    @abstractmethod
    def _with_slots(self, values: Mapping[str, object], script: str) -> str: ...

    def _slot(self, value: object) -> object:
        """What `|safe`, `|e` or `|tojson` made is markup already, and so is a macro's output."""
        if hasattr(value, "__html__") or "\x02" in (text := str(value)):
            return value
        self._slots.append(text)
        return f"\x02{len(self._slots) - 1}\x03"

    def _broken(self, cause: str, line: int | None) -> InputError:
        message = f"the template {self._path} is broken: {cause}; the built-in page is used"
        return InputError(message, self._path, line or 1)


class JinjaTemplate(Template):
    """With `strict`, a name that is not defined is an error; rediraffe prints nothing for it."""

    def __init__(self, path: Path, *, strict: bool) -> None:
        super().__init__(path)
        environment = jinja2.Environment(
            loader=jinja2.FileSystemLoader(path.parent, encoding="utf-8-sig"),
            undefined=jinja2.StrictUndefined if strict else jinja2.Undefined,
            # Asking for the context keeps Jinja from filling slots for constants as it compiles.
            finalize=jinja2.pass_context(lambda _context, value: self._slot(value)),
        )
        try:
            self._template = environment.from_string(self._source)
        except jinja2.TemplateSyntaxError as error:
            raise self._broken(str(error.message), error.lineno) from None

    def _with_slots(self, values: Mapping[str, object], script: str) -> str:
        try:
            return self._template.render(values, script=Markup(script))
        except Exception as error:  # A template can raise whatever Python can.
            frames = traceback.extract_tb(error.__traceback__)
            lines = [frame.lineno for frame in frames if frame.filename == "<template>"]
            cause = f"{type(error).__name__}: {error}"
            raise self._broken(cause, lines[-1] if lines else None) from None


class DollarTemplate(Template):
    """sphinx-reredirects' kind, with `${to_uri}`."""

    def _with_slots(self, values: Mapping[str, object], script: str) -> str:
        template = string.Template(self._source)
        try:
            return template.substitute(to_uri=self._slot(values["rel_url"]))
        except (KeyError, ValueError):
            stray = next(
                found
                for found in template.pattern.finditer(self._source)
                if found[0] not in {"$$", "$to_uri", "${to_uri}"}
            )
            line = self._source.count("\n", 0, stray.start()) + 1
            raise self._broken(f"{stray[0]} is not ${{to_uri}}; write $$ for a $", line) from None


def _fill(content: bytes, slots: list[str]) -> bytes:
    tags = list(markup.tags(content))
    starts = [tag.start for tag in tags]

    def escaped(slot: re.Match[bytes]) -> bytes:
        number, position = int(slot[1]), slot.start()
        text = slots[number] if number < len(slots) else ""
        index = bisect.bisect_right(starts, position)
        tag = tags[index - 1] if index else None
        if tag and position < tag.end:
            text = _for_tag(text, content, tag, position)
        elif tag and tag.name == "script" and not tag.closing:
            text = _for_script(text)
        else:
            text = html.escape(text)
        return text.encode(errors="replace")

    return _SLOT.sub(escaped, content)


def _for_tag(text: str, content: bytes, tag: markup.Tag, position: int) -> str:
    for name, attribute in markup.attributes(content, tag).items():
        if attribute.start <= position < attribute.end:
            text = _for_script(text) if name.startswith("on") else text
            if content[attribute.start - 1 : attribute.start] in (b'"', b"'"):
                return html.escape(text)
    return re.sub(r"[\s=`]", lambda found: f"&#{ord(found[0])};", html.escape(text))


def _for_script(text: str) -> str:
    """For the inside of a JavaScript or JSON string, whichever its quotes."""

    def code_units(found: re.Match[str]) -> str:
        digits = found[0].encode("utf-16-be", "replace").hex()
        return "".join(f"\\u{digits[start : start + 4]}" for start in range(0, len(digits), 4))

    return _UNSAFE_IN_SCRIPT.sub(code_units, text)
