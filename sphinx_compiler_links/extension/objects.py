"""The labels and objects of this project and of those that intersphinx knows, by our names."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from functools import cache, cached_property
from typing import NamedTuple

from docutils import nodes
from sphinx.environment import BuildEnvironment

from sphinx_compiler_links.extension.compat import private_api
from sphinx_compiler_links.extension.compat.private_api import url_and_title
from sphinx_compiler_links.findings import Finding, InputError
from sphinx_compiler_links.moves.derived import to_references
from sphinx_compiler_links.moves.names import (
    PYTHON,
    bare,
    label_name,
    normal_url,
    object_name,
    page_name,
    prefix_of,
    shown,
)
from sphinx_compiler_links.moves.nearest import nearest
from sphinx_compiler_links.moves.references import ReferenceResolver, owners_of, untyped
from sphinx_compiler_links.moves.table import MoveSet, Table
from sphinx_compiler_links.site.inventory import DOC, LABEL

_ROLE_ATTRIBUTES = ["refdomain", "reftype", "reftarget"]
_ROLE_ATTRIBUTES += ["py:module", "py:class", "js:module", "js:object", "std:program"]
_SEPARATOR = re.compile(r"[.: ]+")


class Defined:
    """What the documents define, as it stands now."""

    def __init__(self, env: BuildEnvironment) -> None:
        self._labels = private_api.local_labels(env)
        self._entries = {domain.name: [*domain.get_objects()] for domain in env.domains.values()}

    def is_same(self, other: Defined | None) -> bool:
        return (
            other is not None and self._labels == other._labels and self._entries == other._entries
        )

    @cached_property
    def objects(self) -> tuple[dict[str, str], dict[str, str]]:
        """The place and the type of each."""
        places, types = {}, {}
        for domain, entries in self._entries.items():
            # Overloads share a name, and a parallel build finds them in any order.
            for text, _, kind, page, anchor, _ in sorted(entries, reverse=True):
                if (kind := f"{domain}:{kind}") not in (DOC, LABEL):
                    name = object_name(kind, text)
                    places[name], types[name] = _place(page, anchor), kind
        return places, types

    def places(self) -> dict[str, str]:
        labels = {label_name(label): _place(*at) for label, at in self._labels.items()}
        return labels | self.objects[0]


def _place(page: str, anchor: str) -> str:
    return page_name(f"{page}#{anchor}" if anchor else page)


def foreign_urls(env: BuildEnvironment) -> dict[str, str]:
    """Each label and object that intersphinx resolves with no prefix."""
    return {
        label_name(text) if kind == LABEL else object_name(kind, text): url_and_title(entry)[0]
        for kind, entries in private_api.intersphinx_names(env).items()
        if kind != DOC
        for text, entry in entries.items()
    }


def foreign_types(env: BuildEnvironment, names: Collection[str]) -> dict[str, str]:
    """Of those Python objects among the `names` that intersphinx resolves."""
    texts = {bare(name): name for name in names if name.startswith(PYTHON)}
    kinds = private_api.intersphinx_names(env) if texts else {}
    return {
        name: kind
        for kind, entries in kinds.items()
        if kind.startswith(PYTHON)
        for text, name in texts.items()
        if text in entries
    }


def find_mistyped(env: BuildEnvironment, table: Table) -> Iterator[Finding]:
    """`invalid` for a slip in an old name's type. Any other may be a former extension's."""
    for move in table.moves():
        domain, _, kind = prefix_of(move.old)[:-1].partition(":")
        if not kind or domain not in env.domains or kind in env.domains[domain].object_types:
            continue
        known = env.domains[domain]
        types = known.objtypes_for_role(kind)
        meant = types[0] if types else nearest(kind, known.object_types, 0.7)
        if meant and move.is_declared:
            message = f"the {domain} domain has no type {shown(kind)}"
            yield move.finding("invalid", f"{message}; did you mean '{domain}:{meant}:'?")


def foreign_targets(
    moves: MoveSet, urls: Mapping[str, str], own: Mapping[str, str]
) -> dict[str, str]:
    """Those of the `urls` that exact moves lead to, with their members."""
    targets = {
        move.new for table in (moves.references, moves.pages) for move in to_references(table)
    }
    targets = {name for name in targets if name in urls and name not in own}
    owners, found = set(map(untyped, targets)), {}
    for name in urls if targets else ():
        if name in targets or any(owner in owners for owner, _, _ in owners_of(name)):
            with suppress(InputError):  # A project may be mapped by a relative path.
                found[name] = normal_url(urls[name])
    return found


class Role(NamedTuple):
    """A cross-reference with its scope. What it lacks is empty."""

    domain: str
    name: str
    target: str
    # Not empty if the target had a first dot.
    is_specific: str
    py_module: str
    py_class: str
    js_module: str
    js_object: str
    program: str

    @classmethod
    def of(cls, node: nodes.Element) -> Role:
        domain, name, target, *scope = (str(node.get(key) or "") for key in _ROLE_ATTRIBUTES)
        is_specific = "." if node.hasattr("refspecific") else ""
        return cls(domain, name, target.removesuffix("()"), is_specific, *scope)

    @property
    def is_any(self) -> bool:
        return self.name in ("any", "myst")

    @property
    def is_search(self) -> bool:
        return self.is_any or bool(self.is_specific)


class NamesByEnding:
    """Labels and objects, each with a value, for a role that may leave out their owners."""

    def __init__(self, values: Mapping[str, str]) -> None:
        self._values = values
        self._by_last_part: dict[str, list[str]] = {}
        for name in values:
            self._by_last_part.setdefault(_last_part(name).lower(), []).append(name)
        self._by_ending = cache(self._endings)

    def matching(self, target: str) -> list[tuple[str, str]]:
        """In any letter case, and with a space for the dot after an option's program."""
        parts = _SEPARATOR.split(target.removesuffix("()").lstrip(".:").lower())
        names = self._by_ending(parts[-1]).get(tuple(parts), ())
        return [(name, self._values[name]) for name in sorted(names)]

    def _endings(self, last_part: str) -> dict[tuple[str, ...], list[str]]:
        endings: dict[tuple[str, ...], list[str]] = {}
        for name in self._by_last_part.get(last_part, ()):
            parts = _SEPARATOR.split(name.lower())
            for start in range(1, len(parts)):
                endings.setdefault(tuple(parts[start:]), []).append(name)
        return endings


class OldObjects:
    """Finds the old name that a role means, in the order in which its domain would look."""

    def __init__(
        self, env: BuildEnvironment, references: ReferenceResolver, types: Mapping[str, str]
    ) -> None:
        self._env = env
        self._references = references
        self._types = types

    def meant_by(self, role: Role) -> str | None:
        resolve = self._references.resolve
        return next((name for name in self._candidates(role) if resolve(name).moved), None)

    def _candidates(self, role: Role) -> Iterator[str]:
        for prefix in self._prefixes:
            domain, _, kind = prefix[:-1].partition(":")
            if role.is_any or (domain == role.domain and self._takes(domain, role.name, kind)):
                for spelling in _in_scope(domain, kind, role):
                    name = object_name(prefix[:-1] if kind else PYTHON, spelling)
                    if spelling == role.target or not role.is_search or self._fits(role.name, name):
                        yield name
                    if kind == "term":
                        yield self._terms.get(name.lower(), name)
                # A name with a first dot is searched for by its ending, and so is one in a scope.
                if role.is_search or domain in ("c", "cpp"):
                    yield from self._only_one_ending_in(prefix, role.target, role.name)

    def _takes(self, domain: str, role: str, kind: str) -> bool:
        # C and C++ have roles for every type, such as `any` and `identifier`.
        kinds = self._env.domains[domain].objtypes_for_role(role)
        return not kind or not kinds or kind in kinds

    def _fits(self, role: str, old: str) -> bool:
        """Python's search keeps to the role's types, so that `array` is not taken for a method."""
        kind = self._types.get(self._references.resolve(old).page, "")
        is_python = old.startswith(PYTHON) and kind.startswith(PYTHON)
        return not is_python or self._takes("py", role, kind.removeprefix(PYTHON))

    def _only_one_ending_in(self, prefix: str, text: str, role: str) -> list[str]:
        endings = (f".{text}", f"::{text}")
        names = (name for name, _ in self._by_ending.matching(text))
        found = [name for name in names if name.startswith(prefix) and name.endswith(endings)]
        found = [name for name in found if self._fits(role, name)]
        is_one = len({self._references.place_of(name) for name in found}) == 1
        return found[:1] if is_one else []

    @cached_property
    def _prefixes(self) -> list[str]:
        written = (move.old for table in self._references.tables for move in table.moves())
        found = {prefix_of(name) for name in (*written, *self._references.old_names)}
        return sorted(prefix for prefix in found if prefix.partition(":")[0] in self._env.domains)

    @cached_property
    def _terms(self) -> dict[str, str]:
        return {name.lower(): name for name in self._references.old_names}

    @cached_property
    def _by_ending(self) -> NamesByEnding:
        return NamesByEnding(self._references.old_names)


def _in_scope(domain: str, kind: str, role: Role) -> list[str]:
    """The full names that the role's target may stand for."""
    if kind == "cmdoption":
        *words, option = role.target.partition("=")[0].split() or [""]
        program = "-".join(filter(None, [role.program, *words]))
        return [f"{name}.{option}" for name in (program, "-".join(words)) if name] + [option]
    known = {"py": (role.py_module, role.py_class), "js": (role.js_module, role.js_object)}
    module, owner = known.get(domain, ("", ""))
    scopes = [(), (owner,), (module,), (module, owner)]
    names = [".".join([*scope, role.target.lstrip(":")]) for scope in scopes if all(scope)]
    return names[::-1] if role.is_search else names


def _last_part(name: str) -> str:
    return name.rpartition(".")[2].rpartition(":")[2].rpartition(" ")[2]
