"""Roles and MyST links that name an old object in full."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from sphinx_compiler_links.moves.layout import Layout
from sphinx_compiler_links.moves.names import PYTHON, Kind, bare, kind_of, object_name, prefix_of
from sphinx_compiler_links.moves.resolver import Outcome, Resolution
from sphinx_compiler_links.source.document import docname_at
from sphinx_compiler_links.source.folder import SourceFolder
from sphinx_compiler_links.source.objects import Scope, all_types, types_for
from sphinx_compiler_links.tasks.fix.unseen import KnownNames

_TERM, _OPTION = "std:term", "std:cmdoption"
# What stands around the name in a role's target.
_PARTS = re.compile(r"(~?(?:::)?)(.*?)(\(\))?", re.DOTALL).fullmatch
_OPTION_PARTS = re.compile(r"((?:[^\s=-][^\s=]*\s+)*)([^\s=\[]+)(.*)", re.DOTALL).fullmatch
_IS_QUALIFIED = re.compile(r"\.|::").search
_AMBIGUOUS = "the new name may mean something else there"


class Replacement(NamedTuple):
    """A reference's new target. With a `doubt`, it is left."""

    target: str | None
    doubt: str | None = None


class ObjectRoles:
    """Finds the new target for a reference to an old object."""

    def __init__(self, sources: SourceFolder, names: KnownNames) -> None:
        self._sources, self._names = sources, names

    def role(
        self, domain: str, role: str, target: str, scope: Scope, *, has_text: bool
    ) -> Replacement | None:
        types = types_for(domain, role)
        before, text, after = "", " ".join(target.split()), ""
        if domain not in {"std", "rst"} and (parts := _PARTS(text)):
            before, text, after = parts.groups("")
        elif types == [_OPTION] and (parts := _OPTION_PARTS(text)):
            before, option, after = parts.groups()
            text = f"{'-'.join(before.split())}.{option}" if before else option
        # After a title, Sphinx takes a `~` for a part of the name.
        if (has_text and before[:1] == "~") or not (found := self._old(types, text, scope)):
            return None
        old, end = found
        if kind_of(end.page) is not Kind.OBJECT:
            return _no_object(end)
        new, new_type = bare(end.page), self._type_of(end.page)
        doubt = self._names.doubt_about(old, end) or self._doubt(end.page, scope)
        if new_type not in (*types, f"{domain}:"):
            doubt = f"the {role} role does not take the new type, {new_type}; change the role too"
        elif new_type == _OPTION:
            program, dot, option = new.rpartition(".")
            is_same = program == "-".join(before.split())
            before, new = before if is_same else program + " " * len(dot), option
        elif new_type == _TERM:
            new = _in_case_of(text, bare(old), new)
        return Replacement(before + new + after, doubt)

    def anything(self, page: str, target: str, scope: Scope) -> Replacement | None:
        """For the `any` role and MyST's links, which try every type, and Python's by its ending."""
        text = target.removesuffix("()")
        if self.meanings(page, text) or not (found := self._old([*all_types()], text, scope)):
            return None
        old, end = found
        if kind_of(end.page) is not Kind.OBJECT:
            return _no_object(end)
        doubt = self._names.doubt_about(old, end) or self._doubt(end.page, scope)
        if not self.is_plain(page, end.page):
            doubt = doubt or f"{_AMBIGUOUS}; use its own role"
        elif not _IS_QUALIFIED(text) and not self._names.are_all:
            doubt = doubt or "it may be the short name of an object that only a build shows"
        return Replacement(bare(end.page) + target.removeprefix(text), doubt)

    def is_plain(self, page: str, name: str) -> bool:
        """Whether a search among all types finds this object by its name, and nothing else."""
        text = bare(name)
        is_hidden = name.startswith(_OPTION) or (name.startswith(_TERM) and text != text.lower())
        return not is_hidden and self.meanings(page, text, by_ending=False) <= {name}

    def _old(self, types: list[str], text: str, scope: Scope) -> tuple[str, Resolution] | None:
        """The old object that `text` is the full name of, unless it names a live one."""
        resolver = self._names.resolver
        full = [self._name(kind, text) for kind in types]
        ends = {name: resolver.resolve(name) for name in full if resolver.page_step(name)}
        if not ends or text.startswith("."):
            return None
        short = [name for kind in types for name in self._in_scope(kind, text, scope)]
        if any(name in resolver.places for name in (*full, *short)):
            return None
        # Under a module, a name with no dot is nearly always a member's.
        may_be_short = short and not _IS_QUALIFIED(text) and types != ["py:module"]
        may_be_python = not re.search("[: ]", text) and (self._names.are_all or not may_be_short)
        for name, end in sorted(ends.items(), key=lambda pair: not pair[1].moved):
            if name.startswith(PYTHON) and not may_be_python:
                continue
            if end.moved or (end.outcome is Outcome.DANGLING and self._names.may_be_old(name)):
                return name, end
        return None

    def _doubt(self, new: str, scope: Scope) -> str | None:
        kind, text = self._type_of(new), bare(new)
        if re.search(r"[`\\]|>$", text):
            return "the new name needs escapes"
        is_hidden = not self._names.resolver.places.keys().isdisjoint(
            self._in_scope(kind, text, scope)
        )
        return _AMBIGUOUS if is_hidden else None

    def _in_scope(self, kind: str, text: str, scope: Scope) -> Iterator[str]:
        domain = kind.partition(":")[0]
        if domain != "std" or kind == _OPTION:
            yield from (object_name(kind, name) for name in scope.names_for(domain, text))

    def _name(self, kind: str, text: str) -> str:
        name = object_name(kind, text)
        is_exact = kind != _TERM or name in self._names.resolver.places
        return name if is_exact else self._terms.get(name.lower(), name)

    def _type_of(self, name: str) -> str:
        """Only `py:`, for a Python object that nothing shows."""
        unseen = PYTHON if name.startswith(PYTHON) else prefix_of(name)[:-1]
        return self._names.types.get(name) or unseen

    def meanings(self, page: str, text: str, *, by_ending: bool = True) -> set[str]:
        """The live names that a search among all types may find."""
        found = {*self._by_text.get(text, ()), *self._by_text.get(text.lower(), ())}
        found.update(self._by_ending.get(text, ()) if by_ending else ())
        if (document := docname_at(page, text)) in self._sources:
            found.add(document)
        return found

    @cached_property
    def _by_text(self) -> dict[str, list[str]]:
        names: dict[str, list[str]] = {}
        for name in self._names.resolver.places:
            is_folded = name.startswith(_TERM)
            names.setdefault(bare(name).lower() if is_folded else bare(name), []).append(name)
        return names

    @cached_property
    def _by_ending(self) -> dict[str, list[str]]:
        return {
            name[dot.end() :]: [name]
            for name in self._names.resolver.places
            if name.startswith(PYTHON)
            for dot in re.finditer(r"\.", name)
        }

    @cached_property
    def _terms(self) -> dict[str, str]:
        """Their case does not count. A live one wins."""
        resolver = self._names.resolver
        written = [m.old for t in resolver.tables for m in t.moves() if m.old.startswith(_TERM)]
        by_wildcards = resolver.old_names if any("*" in old for old in written) else ()
        names = (*by_wildcards, *written, *resolver.places)
        return {name.lower(): name for name in names if name.startswith(_TERM)}


def _no_object(end: Resolution) -> Replacement:
    if kind_of(end.page) is Kind.LABEL:
        return Replacement(bare(end.page), "the object has moved to a label; use the ref role")
    if end.kind is Kind.PAGE:
        return Replacement(str(end.place), "the object has moved to a page; link to that")
    return Replacement(Layout().address(end.place), "the object has moved to a URL; write that")


def _in_case_of(written: str, old: str, new: str) -> str:
    """A term is a word of its sentence, so it keeps a first letter that the author changed."""
    if written[:1] == old[:1] or not new[1:].islower():
        return new
    return (new[:1].upper() if written[:1].isupper() else new[:1].lower()) + new[1:]
