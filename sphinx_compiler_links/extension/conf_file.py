"""Where a setting or a move stands in `conf.py`. The file is parsed only if there is a warning."""

from __future__ import annotations

import ast
import os
from dataclasses import replace
from functools import cached_property

from sphinx_compiler_links.extension.compat.peers import REDIRAFFE_MOVES, REREDIRECTS_MOVES
from sphinx_compiler_links.findings import Finding, InputError
from sphinx_compiler_links.source.conf import syntax_of

_LISTS_OF_MOVES = ("compiler_links_moves", REDIRAFFE_MOVES, REREDIRECTS_MOVES)


class ConfFile:
    def __init__(self, confdir: os.PathLike[str] | str) -> None:
        self.file = os.path.join(confdir, "conf.py")

    def at_setting(self, setting: str, code: str, message: str) -> Finding:
        line = self._settings.get(setting)
        return Finding(code, message, self.file if line else None, line)

    def invalid(self, setting: str, cause: str) -> Finding:
        separator = " " if cause.startswith("must") else ": "
        return self.at_setting(setting, "invalid", setting + separator + cause)

    def about_file(self, setting: str, error: InputError) -> Finding:
        """At the fault's own line, or else at the setting that names the file."""
        return error.finding() if error.line else self.invalid(setting, error.message)

    def located(self, finding: Finding) -> Finding:
        """Give a finding about a move in a dict its line: that of its key, else of its setting."""
        if finding.file != self.file or finding.line:
            return finding
        lines = [self._keys.get(finding.link or ""), *map(self._settings.get, _LISTS_OF_MOVES)]
        line = next(filter(None, lines), None)
        return replace(finding, file=self.file if line else None, line=line)

    @cached_property
    def _nodes(self) -> list[ast.AST]:
        return syntax_of(self.file)

    @cached_property
    def _settings(self) -> dict[str, int]:
        """The last assignment is the one that counts."""
        stores = [
            n for n in self._nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)
        ]
        return {node.id: node.lineno for node in sorted(stores, key=lambda node: node.lineno)}

    @cached_property
    def _keys(self) -> dict[str, int]:
        """A list may be built anywhere, but a key in a setting's own statement comes first."""
        statements = [
            n for n in self._nodes if isinstance(n, ast.Assign | ast.AugAssign | ast.Expr)
        ]
        in_settings = [node for s in statements if _names_a_list(s) for node in ast.walk(s)]
        keys: list[ast.expr | None] = []
        for node in (*self._nodes, *in_settings):
            if isinstance(node, ast.Dict):
                keys += node.keys
            elif isinstance(node, ast.Subscript):
                keys.append(node.slice)
        return {str(key.value): key.lineno for key in keys if isinstance(key, ast.Constant)}


def _names_a_list(statement: ast.AST) -> bool:
    return any(getattr(node, "id", None) in _LISTS_OF_MOVES for node in ast.walk(statement))
