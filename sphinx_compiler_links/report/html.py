"""The `--html` report: one page that needs no other file, and shows a site's words as text."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from sphinx_compiler_links import __version__
from sphinx_compiler_links.report.text import printable

# A browser lays out this many rows at once; the reader can ask for more.
_ROWS_AT_A_TIME = 500
_MARK = '<meta name="generator" content="compiler-links report">'


class Totals(NamedTuple):
    """Numbers of URLs. They make the chart, and need not match the rows."""

    kept: int
    redirected: int
    lost: int


class Side(NamedTuple):
    """A name or a URL, with the title of the page or section there if it is known."""

    name: str
    title: str = ""


@dataclass(frozen=True)
class Row:
    """One line of the report's table.

    `status` is a finding's code: `redirected`, or any other for a URL that is lost.
    """

    status: str
    old: Side
    new: Side | None = None
    # Of a suggested move. None where `new` is a fact.
    confident: bool | None = None
    # Lines for the last column, such as the cause or the places that hold the link.
    details: Sequence[str] = ()


@dataclass(frozen=True)
class Report:
    """The content of an HTML report.

    `subject` says what was read, and `notes` what the reader must know to trust the totals.
    """

    title: str
    subject: str
    totals: Totals
    rows: Sequence[Row]
    notes: Sequence[str] = ()
    columns: tuple[str, str] = ("Old", "New")


def as_html(report: Report) -> str:
    # Imported late: most runs write no report.
    import base64
    import hashlib

    from jinja2 import Environment, StrictUndefined
    from markupsafe import Markup

    environment = Environment(
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.filters.update(number="{:,}".format, share=_share, kind=_kind)
    script = _asset("report.js")
    return environment.from_string(_asset("report.html.jinja")).render(
        report=report,
        kinds=Counter(map(_kind, report.rows)),
        has_details=any(row.details for row in report.rows),
        rows_at_a_time=_ROWS_AT_A_TIME,
        mark=Markup(_MARK),
        version=__version__,
        style=Markup(_asset("report.css")),
        script=Markup(script),
        script_hash=Markup(base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()),
    )


def is_report(start: bytes) -> bool:
    """Whether a file that starts with these bytes is a report of ours."""
    return _MARK.encode() in start[:1024]


def _kind(row: Row) -> str:
    """The row's label, which is also what the filter offers."""
    label = row.status.replace("_", " ")
    if row.confident is None or row.new is None:
        return label
    return f"{label}, {'confident' if row.confident else 'unsure'}"


def _share(part: int, whole: int) -> str:
    """Rounding must not show a loss as 0%, nor a site with a loss as 100% kept."""
    if 0 < part < whole / 1000:
        return "<0.1%"
    if whole * 0.999 < part < whole:
        return ">99.9%"
    return f"{part / (whole or 1):.1%}".replace(".0%", "%")


def _asset(name: str) -> str:
    return (Path(__file__).parent / "assets" / name).read_text(encoding="utf-8")
