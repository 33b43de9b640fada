"""Findings as Sphinx warnings."""

from __future__ import annotations

from collections.abc import Iterable

from sphinx.config import Config
from sphinx.util import logging

from sphinx_compiler_links.extension.conf_file import ConfFile
from sphinx_compiler_links.findings import Finding

WARNING_TYPE = "compiler_links"

logger = logging.getLogger(__name__)


def is_suppressed(config: Config, code: str) -> bool:
    return logging.is_suppressed_warning(WARNING_TYPE, code, config.suppress_warnings)


def warn(findings: Iterable[Finding], conf: ConfFile, config: Config) -> None:
    # Older releases of Sphinx do not print the type, which `suppress_warnings` needs.
    shows_type = getattr(config, "show_warning_types", False)
    for finding in dict.fromkeys(map(conf.located, findings)):
        location = f"{finding.file}:{finding.line or 1}" if finding.file else None
        tag = "" if shows_type else f" [{WARNING_TYPE}.{finding.code}]"
        logger.warning(
            "%s%s", finding.message, tag, type=WARNING_TYPE, subtype=finding.code, location=location
        )
