"""`compiler_links_server_files`: brings each server's file in the output folder up to date."""

from __future__ import annotations

from collections.abc import Iterator

from sphinx_compiler_links.extension.build import Build
from sphinx_compiler_links.extension.obstacles import at_move
from sphinx_compiler_links.extension.outputs import Output
from sphinx_compiler_links.files import read_bytes
from sphinx_compiler_links.findings import Finding, InputError, counted
from sphinx_compiler_links.moves.names import shown
from sphinx_compiler_links.publish.servers.apache import Apache
from sphinx_compiler_links.publish.servers.block import has_block, with_block, without_block
from sphinx_compiler_links.publish.servers.cloudflare import Cloudflare
from sphinx_compiler_links.publish.servers.host import Host
from sphinx_compiler_links.publish.servers.netlify import Netlify
from sphinx_compiler_links.publish.servers.nginx import Nginx
from sphinx_compiler_links.publish.servers.rules import ServedSite, base_path

_SETTING = "compiler_links_server_files"
_HOSTS: dict[str, type[Host]] = {
    "nginx": Nginx,
    "apache": Apache,
    "netlify": Netlify,
    "cloudflare": Cloudflare,
}
# Past this many moves with one cause, a single warning stands for all.
_MAX_WARNINGS = 10


def write_server_files(build: Build, output: Output) -> list[Finding]:
    """Raises `OSError` if the disk fails."""
    findings: list[Finding] = []
    wanted = _hosts_by_file(build, findings)
    site = _served_site(build, output, findings) if wanted else None
    for file in dict.fromkeys(host.file for host in _HOSTS.values()):
        try:
            if site and file in wanted:
                findings += _refusals(output, _write(build, wanted[file], site))
            else:
                _withdraw(build, file)
        except InputError as error:
            findings.append(build.lines.invalid(_SETTING, error.message))
    return findings


def _hosts_by_file(build: Build, findings: list[Finding]) -> dict[str, type[Host]]:
    hosts: dict[str, type[Host]] = {}
    for host in (_HOSTS[name] for name in build.settings.server_files):
        if (first := hosts.setdefault(host.file, host)) is not host:
            cause = (
                f"{first.name} and {host.name} read {host.file} in different ways; "
                f"keep one of them ({first.name} is used for now)"
            )
            findings.append(build.lines.invalid(_SETTING, cause))
    return hosts


def _served_site(build: Build, output: Output, findings: list[Finding]) -> ServedSite:
    config, routes = build.app.config, output.routes
    url = str(config.html_baseurl or "").strip().replace("{language}", config.language or "en")
    try:
        base = base_path(url)
    except InputError as error:
        # Rules under a guessed path could catch the pages of another site on the host.
        cause = f"{error.message}, so the server files get no rules"
        findings.append(build.lines.invalid("html_baseurl", cause))
        base, routes = "/", {}
    return ServedSite(base, output.site.layout, routes, output.live_files)


def _write(build: Build, host: type[Host], site: ServedSite) -> dict[str, list[str]]:
    own = _users_part(build, host.file)
    written = host(site, own).write()
    is_copy = host.file in build.extra_files
    content = with_block(own, written.lines, first=host.goes_first, is_copy=is_copy)
    build.output.write(host.file, content)
    return written.refused


def _withdraw(build: Build, file: str) -> None:
    if has_block(build.output.read(file) or b""):
        own = _users_part(build, file)
        if own or file in build.extra_files:
            build.output.write(file, own)
        else:
            build.output.remove(file)


def _users_part(build: Build, file: str) -> bytes:
    """From the source where there is one, since Sphinx 7.2 may not have copied it this time."""
    if source := build.extra_files.get(file):
        return read_bytes(source)
    return without_block(build.output.read(file) or b"")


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
