"""`compiler_links_server_files`: brings each server's file in the output folder up to date."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from sphinx.application import Sphinx

from sphinx_compiler_links.extension.declare import Declarations
from sphinx_compiler_links.extension.publish import Output, at_move
from sphinx_compiler_links.files import read_bytes
from sphinx_compiler_links.findings import Finding, InputError, counted
from sphinx_compiler_links.moves.names import shown
from sphinx_compiler_links.publish.folder import OutputFolder
from sphinx_compiler_links.publish.servers.block import has_block, with_block, without_block
from sphinx_compiler_links.publish.servers.dialects import SERVERS, Server
from sphinx_compiler_links.publish.servers.rules import ServedSite, base_path

_SETTING = "compiler_links_server_files"
# Past this many moves with one cause, a single warning stands for all.
_MAX_WARNINGS = 10


def write_server_files(app: Sphinx, declarations: Declarations, output: Output) -> list[Finding]:
    """Raises `OSError` if the disk fails."""
    conf, findings = declarations.conf, []
    wanted: dict[str, type[Server]] = {}
    for server in (SERVERS[name] for name in declarations.settings.server_files):
        if (first := wanted.setdefault(server.file, server)) is not server:
            cause = (
                f"{first.name} and {server.name} read {server.file} in different ways; "
                f"keep one of them ({first.name} is used for now)"
            )
            findings.append(conf.invalid(_SETTING, cause))
    site, cause = _served_site(app, output) if wanted else (None, "")
    if cause:
        findings.append(conf.invalid("html_baseurl", cause))
    folder, extra_files = OutputFolder(app.outdir), declarations.project.extra_files
    for file in dict.fromkeys(server.file for server in SERVERS.values()):
        try:
            if site and file in wanted:
                findings += _refusals(output, _write(folder, extra_files, wanted[file], site))
            else:
                _withdraw(folder, extra_files, file)
        except InputError as error:
            findings.append(conf.invalid(_SETTING, error.message))
    return findings


def _served_site(app: Sphinx, output: Output) -> tuple[ServedSite, str]:
    """And why it has no rules, if that is so."""
    config, routes, cause = app.config, output.routes, ""
    url = str(config.html_baseurl or "").strip().replace("{language}", config.language or "en")
    try:
        base = base_path(url)
    except InputError as error:
        # Rules under a guessed path could catch the pages of another site on the host.
        base, routes, cause = "/", {}, f"{error.message}, so the server files get no rules"
    return ServedSite(base, output.site.layout, routes, output.live_files), cause


def _write(
    folder: OutputFolder, extra_files: Mapping[str, str], server: type[Server], site: ServedSite
) -> dict[str, list[str]]:
    own = _users_part(folder, extra_files, server.file)
    rules = server(site, own).write()
    is_copy = server.file in extra_files
    folder.write(
        server.file, with_block(own, rules.lines, first=server.goes_first, is_copy=is_copy)
    )
    return rules.refused


def _withdraw(folder: OutputFolder, extra_files: Mapping[str, str], file: str) -> None:
    if has_block(folder.read(file) or b""):
        own = _users_part(folder, extra_files, file)
        if own or file in extra_files:
            folder.write(file, own)
        else:
            folder.remove(file)


def _users_part(folder: OutputFolder, extra_files: Mapping[str, str], file: str) -> bytes:
    """From the source where there is one, since Sphinx 7.2 may not have copied it this time."""
    if source := extra_files.get(file):
        return read_bytes(source)
    return without_block(folder.read(file) or b"")


def _refusals(output: Output, refused: dict[str, list[str]]) -> Iterator[Finding]:
    for cause, pages in refused.items():
        is_many = len(pages) > _MAX_WARNINGS
        for page in pages[:1] if is_many else pages:
            subject = (
                f"{shown(page)} and {counted(len(pages) - 1, 'other page')} get redirect pages"
                if is_many
                else f"{shown(page)} gets a redirect page"
            )
            message = f"{subject}, but no server rule: {cause}"
            yield at_move(output.resolver, page, "server_limit", message)
