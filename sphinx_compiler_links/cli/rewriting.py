"""What the commands that edit files share: `--check`, `--diff`, the summary and the status."""

from __future__ import annotations

import argparse
from collections import Counter
from collections.abc import Callable, Iterable

from sphinx_compiler_links.cli.terminal import BAD_INPUT, CLEAN, FINDINGS, Terminal
from sphinx_compiler_links.findings import UNREADABLE, Finding, counted
from sphinx_compiler_links.report.patch import unified_diff
from sphinx_compiler_links.site.other_sites import DEAD_LINK
from sphinx_compiler_links.tasks.rewrite import (
    FIXED,
    SERVER_LIMIT,
    UNCERTAIN,
    UNWRITABLE,
    Rewrite,
    save,
)


def add_dry_run_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--check", action="store_true", help="write nothing, and list what would change"
    )
    parser.add_argument(
        "--diff", action="store_true", help="write nothing, and print the changes as a patch"
    )


def carry_out(
    rewrites: Iterable[Rewrite],
    noun: str,
    arguments: argparse.Namespace,
    terminal: Terminal,
    save: Callable[[Rewrite], list[Finding]] = save,
) -> int:
    """Nothing is printed before the end, so that a closed pipe cannot leave the work half done.

    `noun` is for one change. It is empty where each is of a whole file.
    """
    is_dry_run = arguments.check or arguments.diff
    shows_patch = arguments.diff and terminal.as_text
    findings: list[Finding] = []
    patch: list[bytes] = []
    files = 0
    for rewrite in rewrites:
        files += 1
        mended = rewrite.mended if is_dry_run else save(rewrite)
        findings += sorted([*mended, *rewrite.left], key=lambda finding: finding.line or 0)
        if shows_patch and mended:
            # A patch is in UTF-8 at most, and there the mark is part of the first line.
            mark = "\ufeff".encode() if rewrite.old.mark else b""
            patch += unified_diff(rewrite.file, mark + rewrite.old.content, mark + rewrite.new)
    if shows_patch:
        terminal.patch(patch)
        terminal.remarks([finding for finding in findings if not _is_change(finding)])
    else:
        terminal.findings(findings)
    terminal.note(_summary(findings, noun, files, is_dry_run))
    codes = {finding.code for finding in findings}
    if codes & {UNREADABLE, UNWRITABLE}:
        return BAD_INPUT
    return FINDINGS if codes - {FIXED} else CLEAN


def _is_change(finding: Finding) -> bool:
    return finding.code not in {UNCERTAIN, DEAD_LINK, SERVER_LIMIT, UNREADABLE, UNWRITABLE}


def _summary(findings: list[Finding], noun: str, files: int, is_dry_run: bool) -> str:
    changes = [finding.file for finding in findings if _is_change(finding)]
    if changes:
        verb = "Would change" if is_dry_run else "Changed"
        changed_files = f"{len(set(changes)):,} of {counted(files, 'file')}"
        what = f"{counted(len(changes), noun)} in " if noun else ""
        parts = [f"{verb} {what}{changed_files}"]
    else:
        parts = [f"No change in {counted(files, 'file')}"]
    codes = Counter(finding.code for finding in findings)
    if codes[UNCERTAIN]:
        parts.append(f"{counted(codes[UNCERTAIN], noun)} left for you to judge")
    if codes[DEAD_LINK]:
        parts.append(counted(codes[DEAD_LINK], "dead link"))
    if codes[SERVER_LIMIT]:
        parts.append("the host cannot take all rules")
    if failures := codes[UNREADABLE] + codes[UNWRITABLE]:
        parts.append(f"{counted(failures, 'file')} could not be read or written")
    return "; ".join(parts) + "."
