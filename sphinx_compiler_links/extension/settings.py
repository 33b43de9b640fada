"""Our settings, checked all at once and copied into one frozen object."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection
from contextlib import suppress
from copy import copy
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from sphinx.application import Sphinx
from sphinx.util import logging

from sphinx_compiler_links.extension.compat.private_api import is_from_command_line
from sphinx_compiler_links.extension.conf_file import ConfFile
from sphinx_compiler_links.extension.public import SETTINGS
from sphinx_compiler_links.findings import Finding, InputError
from sphinx_compiler_links.moves.catalog import Bases
from sphinx_compiler_links.moves.names import shown
from sphinx_compiler_links.moves.presets import PresetSite, load_preset
from sphinx_compiler_links.publish.servers.dialects import SERVERS
from sphinx_compiler_links.site.inventory import INVENTORY_NAME
from sphinx_compiler_links.site.url import base_url, is_remote

T = TypeVar("T")

logger = logging.getLogger(__name__)

PREFIX = "compiler_links_"
GIT = "git:"


class Settings(NamedTuple):
    """Our settings, checked.

    URLs are empty where unknown, and bases end in `/`. Paths are absolute.
    """

    presets: tuple[PresetSite, ...]
    own_base: str
    canonical_base: str
    legacy_bases: tuple[str, ...]
    canonical_inventory: str
    # Paths, URLs, and entries that start with `git:`.
    baseline: tuple[str, ...]
    baseline_files: tuple[str, ...]
    legacy_layouts: tuple[str, ...]
    not_found: bool
    follow_inventories: bool
    warn_legacy: bool
    redirect_template: Path | None
    server_files: tuple[str, ...]

    @property
    def bases(self) -> Bases:
        current = dict.fromkeys(filter(None, (self.own_base, self.canonical_base)))
        return Bases(tuple(current), self.legacy_bases)


def add_settings(app: Sphinx) -> None:
    for name, (default, _) in SETTINGS.items():
        # We check types and decide on rebuilds ourselves, since moves also live in files.
        app.add_config_value(PREFIX + name, _behind_a_call(copy(default)), "", Any)


def _behind_a_call(default: object) -> Callable[[object], object]:
    """Sphinx converts a `-D` value by the default's type, and would refuse a path for a dict."""
    return lambda _config: default


def read_settings(app: Sphinx, conf: ConfFile) -> tuple[Settings, list[Finding]]:
    """A setting that is wrong adds a finding, and its default is used."""
    read = _SettingsReader(app, conf)
    own_base = read.foreign_base(app.config.html_baseurl)
    canonical_base = read.one("canonical_baseurl", read.base) or ""
    template = read.one("redirect_template", read.path)
    settings = Settings(
        presets=tuple(site for sites in read.many("presets", _preset) for site in sites),
        own_base=own_base,
        canonical_base=canonical_base or read.foreign_base(_theme_canonical_url(app)) or own_base,
        legacy_bases=tuple(read.many("legacy_baseurls", read.base)),
        canonical_inventory=read.inventory(canonical_base if canonical_base != own_base else ""),
        baseline=tuple(dict.fromkeys(read.baselines())),
        baseline_files=tuple(read.many("baseline_files", _glob)),
        legacy_layouts=tuple(dict.fromkeys(read.many("legacy_layouts", _layout))),
        not_found=read.flag("not_found"),
        follow_inventories=read.flag("follow_inventories"),
        warn_legacy=read.flag("warn_legacy"),
        redirect_template=Path(template) if template else None,
        server_files=tuple(dict.fromkeys(read.many("server_files", _server))),
    )
    if settings.baseline_files and not app.config[PREFIX + "baseline"]:
        # No warning: the published build is often made with the baseline turned off.
        logger.info("compiler-links: files were not compared: %sbaseline is not set", PREFIX)
    return settings, read.findings


def wrong_type(value: object, wanted: str) -> InputError:
    return InputError(f"must be {wanted}, not {type(value).__name__} ({repr(value)[:60]})")


class _SettingsReader:
    def __init__(self, app: Sphinx, conf: ConfFile) -> None:
        self._config = app.config
        self._confdir = app.confdir
        self._conf = conf
        self.findings: list[Finding] = []

    def one(self, name: str, convert: Callable[[object], T]) -> T | None:
        value = self._config[PREFIX + name]
        return None if value is None or value == "" else self._convert(name, value, convert)

    def many(self, name: str, convert: Callable[[object], T]) -> list[T]:
        value = self._config[PREFIX + name]
        if isinstance(value, str) and is_from_command_line(self._config, PREFIX + name):
            value = [item.strip() for item in value.split(",") if item.strip()]
        if not isinstance(value, list | tuple):
            self._report(name, wrong_type(value, "a list"))
            value = SETTINGS[name].default
        converted = (self._convert(name, item, convert) for item in value)
        return [item for item in converted if item is not None]

    def flag(self, name: str) -> bool:
        value = self._switch(name)
        if value not in (True, False):
            self._report(name, wrong_type(value, "True or False"))
        return value in (True,)

    def inventory(self, other_version: str) -> str:
        value = self._switch("canonical_inventory")
        if value is None:
            return other_version and other_version + INVENTORY_NAME
        return "" if value is False else self.one("canonical_inventory", self.location) or ""

    def baselines(self) -> list[str]:
        value = self._config[PREFIX + "baseline"]
        if isinstance(value, str) and is_from_command_line(self._config, PREFIX + "baseline"):
            value = self._locations_in(value)
        entries = value if isinstance(value, list | tuple) else [value]
        wanted = (entry for entry in entries if entry is not None and entry != "")
        return list(filter(None, (self._convert("baseline", e, self._baseline) for e in wanted)))

    def _baseline(self, value: object) -> str:
        return value if isinstance(value, str) and value.startswith(GIT) else self.location(value)

    def _locations_in(self, text: str) -> list[str]:
        """Commas part them, but a path or a URL may have one of its own."""

        def is_location(name: str) -> bool:
            found = self._baseline(name)
            return found.startswith(GIT) or is_remote(found) or os.path.exists(found)

        if os.path.exists(self._baseline(text)):
            return [text]
        locations: list[str] = []
        for name in map(str.strip, text.split(",")):
            if locations and is_remote(locations[-1]) and not is_location(name):
                locations[-1] += f",{name}"
            else:
                locations.append(name)
        return locations

    def base(self, value: object) -> str:
        if not isinstance(value, str):
            raise wrong_type(value, "a URL")
        return base_url(self._expand(value))

    def foreign_base(self, value: object) -> str:
        """Not our setting, so a value that is no absolute URL is only one that we cannot use."""
        with suppress(InputError):
            return self.base(value)
        return ""

    def location(self, value: object) -> str:
        if not isinstance(value, str | os.PathLike):
            raise wrong_type(value, "a path or a URL")
        text = self._expand(os.fspath(value))
        return text if is_remote(text) else self.path(text)

    def path(self, value: object) -> str:
        if not isinstance(value, str | os.PathLike):
            raise wrong_type(value, "a path")
        return os.path.join(self._confdir, value)

    def _expand(self, text: str) -> str:
        return text.replace("{language}", self._config.language or "en")

    def _switch(self, name: str) -> object:
        """The value, with `-D`'s text for true and false read as such."""
        value = self._config[PREFIX + name]
        if isinstance(value, str) and is_from_command_line(self._config, PREFIX + name):
            return {"1": True, "true": True, "0": False, "false": False}.get(value.lower(), value)
        return value

    def _convert(self, name: str, value: object, convert: Callable[[object], T]) -> T | None:
        try:
            return convert(value)
        except InputError as error:
            self._report(name, error)
            return None

    def _report(self, name: str, error: InputError) -> None:
        self.findings.append(self._conf.invalid(PREFIX + name, error.message))


def _preset(value: object) -> tuple[PresetSite, ...]:
    if not isinstance(value, str):
        raise wrong_type(value, "a list of names")
    return load_preset(value)


def _glob(value: object) -> str:
    if not isinstance(value, str):
        raise wrong_type(value, "a list of globs")
    return value


def _one_of(noun: str, names: Collection[str], value: object) -> str:
    if not isinstance(value, str):
        raise wrong_type(value, "a list of names")
    if value not in names:
        raise InputError(f"there is no {noun} {shown(value)}; choose from {', '.join(names)}")
    return value


_layout = partial(_one_of, "layout", ("html", "dirhtml"))
_server = partial(_one_of, "server", SERVERS)


def _theme_canonical_url(app: Sphinx) -> object:
    theme = getattr(app.builder, "theme", None)
    for options in (app.config.html_theme_options, theme.get_options() if theme else {}):
        if isinstance(options, dict) and options.get("canonical_url"):
            return options["canonical_url"]
    return ""
