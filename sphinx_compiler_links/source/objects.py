"""The objects of Sphinx's own domains: which roles name them, and which directives define them."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from sphinx_compiler_links.moves.derived import anchor_of
from sphinx_compiler_links.moves.names import PYTHON, Place, object_name, page_name
from sphinx_compiler_links.moves.references import SEPARATORS


def _by_domain(**rows: str) -> dict[str, dict[str, tuple[str, ...]]]:
    """Each word of a row is `name=a,b`, or `name` for `name=name`."""
    pairs = {domain: [word.partition("=") for word in row.split()] for domain, row in rows.items()}
    return {
        domain: {name: tuple((types or name).split(",")) for name, _, types in row}
        for domain, row in pairs.items()
    }


# The types in an inventory that each role takes. `*` is any of its domain's.
_ROLES = _by_domain(
    py="class=class,exception,type exc=exception,class func=function mod=module data type obj=* "
    "meth=method,classmethod,staticmethod attr=attribute,property const=* deco=*",
    std="term envvar confval token option=cmdoption",
    c="member var=member data=member func=function macro struct union enum enumerator "
    "type=type,struct,union,enum,function",
    cpp="class struct=class union func=function member var=member concept enum enumerator any=* "
    "type=type,class,union,enum,function",
    js="func=function meth=method class data attr=attribute mod=module",
    rst="dir=directive,directive:option role",
)
# The type that each directive defines.
_DIRECTIVES = _by_domain(
    py="module class exception function data method attribute property type classmethod=method "
    "staticmethod=method decorator=function decoratormethod=method",
    std="envvar confval option=cmdoption cmdoption glossary=term",
    c="member var=member function macro struct union enum enumerator type",
    cpp="class struct=class union function member var=member type concept enum enumerator "
    "enum-class=enum enum-struct=enum",
    js="module class function method data attribute",
    rst="directive directive:option role",
)
_SCOPES = frozenset({"currentmodule", "program", "namespace"})
# What the id of an object called `x` is, by domain or type.
_IDS = {"py": "x", "js": "x", "c": "c.x", "directive:option": "directive-option-x"}
_C_NAME = re.compile(r"\(\s*\*\s*(\w+)|(\w(?:[\w.~]|::)*)\s*(?:\((?!\s*\*)|[\[=]|:(?!:)|$)").search
_NAME = re.compile(r"[\w$][\w$.:-]*(?<!:)").search

OBJECT_ROLES = frozenset(
    name
    for domain, roles in _ROLES.items()
    for role in roles
    for name in (role, f"{domain}:{role}")
)


class Block(NamedTuple):
    """A directive, from its first line to its last, both by index."""

    name: str
    # Its signatures, or the entries of a glossary or a summary.
    arguments: list[str]
    options: dict[str, str]
    first: int
    last: int


class Scope(NamedTuple):
    """What gives a role its meaning at one line."""

    # The default domain and the default role.
    domain: str
    role: str
    # By domain: the current module, program or namespace, and the object that is being described.
    modules: Mapping[str, str] = {}
    owners: Mapping[str, str] = {}

    def look_up(self, name: str) -> tuple[str, str]:
        """The domain that has this role, and the role's name there."""
        domain, _, role = name.rpartition(":")
        domain = domain or (self.domain if role in _ROLES.get(self.domain, ()) else "std")
        return domain, role

    def names_for(self, domain: str, text: str) -> Iterator[str]:
        """What `text` would be short for here."""
        separator = SEPARATORS.get(domain, ".")
        for scope in filter(None, (self.modules.get(domain), self.owners.get(domain))):
            parts = scope.split(separator)
            yield from (separator.join([*parts[: n + 1], text]) for n in range(len(parts)))


def types_for(domain: str, role: str) -> list[str]:
    """As an inventory spells them. Empty if the role names no object."""
    types = _ROLES.get(domain, {}).get(role, ())
    return [*all_types(domain)] if "*" in types else [f"{domain}:{kind}" for kind in types]


def all_types(domain: str = "") -> Iterator[str]:
    for name in [domain] if domain else _ROLES:
        kinds = dict.fromkeys(kind for kinds in _ROLES[name].values() for kind in kinds)
        yield from (f"{name}:{kind}" for kind in kinds if kind != "*")


@dataclass
class SourceObjects:
    """The objects that directives name one by one, by hand or for autodoc."""

    types: dict[str, str] = field(default_factory=dict)
    # The `page#anchor` of those whose id is known.
    places: dict[str, str] = field(default_factory=dict)
    # The names that autodoc may document, or whose members it may.
    unlisted: set[str] = field(default_factory=set)
    # Whether nothing but these can be there.
    are_all: bool = True

    def read(self, page: str, block: Block, scope: Scope) -> Scope:
        """Notes a directive's objects, and returns the scope in it. Its `owners` end with it."""
        argument = "".join(block.arguments[:1])
        if block.name == "default-domain":
            return scope._replace(domain=argument.lower())
        if block.name == "default-role":
            return scope._replace(role=argument.lower())
        if block.name == "autosummary":
            self._add_summary(block, scope)
        domain, kind = _directive_in(block.name, scope.domain)
        self.are_all &= bool(kind) and not block.name.startswith("auto")
        if kind in _SCOPES or kind == "module":
            module = "" if argument in {"None", "NULL", "nullptr", "0"} else argument
            scope = scope._replace(modules={**scope.modules, domain: "-".join(module.split())})
        names = [] if kind in _SCOPES or not kind else [*_names(block, domain, kind, scope)]
        if not block.options.keys() & {"no-index", "noindex"}:
            self._add(page, block, f"{domain}:{kind}", names)
        if not names or domain == "std" or kind == "module":
            return scope
        owner = names[-1]
        if domain == "py" and kind not in {"class", "exception"}:
            owner = owner.rpartition(".")[0]
        return scope._replace(owners={**scope.owners, domain: owner})

    def _add(self, page: str, block: Block, object_type: str, texts: list[str]) -> None:
        for text in texts:
            # Which id an option's other spellings lead to depends on the version of Sphinx.
            is_alias = object_type == "std:cmdoption" and text != texts[0]
            anchor = None if is_alias else _id_of(object_type, text)
            self.are_all &= bool(anchor)
            for spelling in filter(None, (text, block.options.get("canonical"))):
                self.types[name := object_name(object_type, spelling)] = object_type
                if anchor:
                    self.places[name] = page_name(str(Place(page, anchor)))
            if block.name.startswith("auto"):
                self.unlisted.add(name := object_name(object_type, text))
                for member in re.findall(r"\w+", block.options.get("members", "")):
                    self.types.setdefault(f"{name}.{member}", "")

    def _add_summary(self, block: Block, scope: Scope) -> None:
        for entry in block.arguments if "toctree" in block.options else ():
            text = entry.lstrip("~")
            self.unlisted.update(PYTHON + name for name in (text, *scope.names_for("py", text)))


def _id_of(object_type: str, text: str) -> str | None:
    """None where Sphinx numbers or mangles it, and for an option that is an argument."""
    domain, _, kind = object_type.partition(":")
    if not re.search(r"(?:^|\.)-+[A-Za-z0-9]" if kind == "cmdoption" else "[A-Za-z0-9]", text):
        return None
    like = "module-x" if kind == "module" else _IDS.get(kind) or _IDS.get(domain, f"{kind}-x")
    return anchor_of(object_name(object_type, text), object_name(object_type, "x"), like)


def _directive_in(name: str, default_domain: str) -> tuple[str, str]:
    """Its domain, and the type that it defines or its name in `_SCOPES`. Empty for any other."""
    if name.startswith("auto"):
        name = f"py:{name.removeprefix('auto')}"
    domain, _, rest = name.partition(":")
    for candidate, directive in (
        [(domain, rest)] if rest else [(default_domain, name), ("std", name)]
    ):
        if kinds := _DIRECTIVES.get(candidate, {}).get(directive):
            return candidate, kinds[0]
        if directive in _SCOPES:
            return "std" if directive == "program" else candidate, directive
    return "", ""


def _names(block: Block, domain: str, kind: str, scope: Scope) -> Iterator[str]:
    module = block.options.get("module", scope.modules.get(domain, ""))
    owner, separator = scope.owners.get(domain, ""), SEPARATORS.get(domain, ".")
    for signature in block.arguments:
        if kind == "cmdoption":
            options = re.findall(r"(?:^|, )([^\s=\[,]+)", signature)
            yield from (f"{module}.{option}" if module else option for option in options)
        elif domain == "std" or kind == "module":
            yield " ".join(signature.split())
        elif text := _name_in(signature, domain):
            if block.name.startswith("auto") and _has_module(text, kind):
                yield text
            elif owner and not f"{module}.{text}".lstrip(".").startswith(f"{owner}."):
                yield owner + separator + text
            else:
                yield module + separator + text if module else text


def _name_in(signature: str, domain: str) -> str:
    if domain in {"c", "cpp"}:
        found = _C_NAME(re.sub(r"<[^()]*>", "", signature[:500]))
        return found[1] or found[2] if found else ""
    found = _NAME(signature)
    return found[0].replace("::", ".") if found else ""


def _has_module(text: str, kind: str) -> bool:
    """autodoc takes what stands before a class or a function for its module."""
    return text.count(".") > (kind in {"method", "attribute", "property"})
