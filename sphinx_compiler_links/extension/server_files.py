"""`compiler_links_server_files`: brings each server's file in the output folder up to date."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress

from sphinx.application import Sphinx

from sphinx_compiler_links.extension.conf_file import ConfFile
from sphinx_compiler_links.extension.declare import Declarations
from sphinx_compiler_links.extension.legacy_layouts import LEGACY_SETTING
from sphinx_compiler_links.extension.publish import Output, at_move
from sphinx_compiler_links.files import read_bytes
from sphinx_compiler_links.findings import Finding, InputError, counted
from sphinx_compiler_links.moves.names import shown
from sphinx_compiler_links.publish.folder import OutputFolder
from sphinx_compiler_links.publish.servers.block import (
    blocks_in,
    has_block,
    left_alone,
    with_block,
    without_blocks,
)
from sphinx_compiler_links.publish.servers.dialects import (
    SERVER_FILES,
    Netlify,
    Server,
    one_for_each_file,
)
from sphinx_compiler_links.publish.servers.rules import ServedSite, base_path
from sphinx_compiler_links.site.page import parse_redirect

_SETTING = "compiler_links_server_files"
# Past this many moves with one cause, a single warning stands for all.
_MAX_WARNINGS = 10


def write_server_files(
    app: Sphinx, folder: OutputFolder, declarations: Declarations, output: Output
) -> list[Finding]:
    """Raises `OSError` if the disk fails."""
    conf, (wanted, conflicts) = (
        declarations.conf,
        one_for_each_file(declarations.settings.server_files),
    )
    cure = "keep one of them (the first is used for now)"
    findings = [conf.invalid(_SETTING, f"{conflict}; {cure}") for conflict in conflicts]
    site, cause = _served_site(app, output) if wanted else (None, "")
    if cause:
        findings.append(conf.invalid("html_baseurl", cause))
    extra_files = declarations.project.extra_files
    for file in SERVER_FILES:
        try:
            is_copy = file in extra_files
            if site and file in wanted:
                own = _users_part(folder, extra_files, file, output)
                findings += _refusals(output, _write(folder, own, wanted[file], site, is_copy))
            elif has_block(folder.read(file) or b""):
                if (own := _users_part(folder, extra_files, file, output)) or is_copy:
                    folder.write(file, own)
                else:
                    folder.remove(file)
        except InputError as error:
            findings.append(conf.invalid(_SETTING, error.message))
    if Netlify in wanted.values():
        findings += _hidden_folders(conf, folder, output)
    return findings


def _served_site(app: Sphinx, output: Output) -> tuple[ServedSite, str]:
    """And why it has no rules, if that is so."""
    config, site, resolver, cause = app.config, output.site, output.resolver, ""
    targets = output.plan.by_server(output.routes, resolver.pages)
    by_file = output.plan.by_server(output.legacy_routes, resolver.pages)
    # A copy that could not be removed has no move any more.
    by_file |= {old: end.place for old in site.copies if (end := resolver.resolve(old)).moved}
    url = str(config.html_baseurl or "").strip().replace("{language}", config.language or "en")
    try:
        base = base_path(url)
    except InputError as error:
        # Rules under a guessed path could catch the pages of another site on the host.
        base, targets, by_file = "/", {}, {}
        cause = f"{error.message}, so the server files get no rules"
    return ServedSite(base, site.layout, targets, by_file, output.live_files, output.routes), cause


def _write(
    folder: OutputFolder, own: bytes, server: type[Server], site: ServedSite, is_copy: bool
) -> dict[str, list[str]]:
    rules = server(own).write(site)
    content = with_block(own, rules.lines, first=server.goes_first, is_copy=is_copy)
    folder.write(server.file, content, whole=True)
    return rules.refused


def _users_part(
    folder: OutputFolder, extra_files: Mapping[str, str], file: str, output: Output
) -> bytes:
    """From the source where there is one, since Sphinx 7.2 may not have copied it this time."""
    if source := extra_files.get(file):
        return read_bytes(source)
    others: set[bytes] = set()
    for theirs in (name for name in output.other_sites if name.endswith(f"/{file}")):
        with suppress(InputError):
            others |= blocks_in(folder.read(theirs) or b"")
    with left_alone(folder.root + file):
        return without_blocks(folder.read(file) or b"", others)


def _hidden_folders(conf: ConfFile, folder: OutputFolder, output: Output) -> Iterator[Finding]:
    """Whoever wrote the redirect page, it is the file that does the harm, and not its rule."""
    layout = output.site.layout
    files = Netlify.hiding_files(layout, output.site.pages)
    found = [file for file in files if (text := folder.read(file)) and parse_redirect(text)]
    legacy = [file for file in found if file in output.legacy_routes]
    others = [file for file in found if file not in output.legacy_routes]
    # The legacy ones have one line and one cure.
    groups = [legacy, *([others] if len(others) > _MAX_WARNINGS else ([file] for file in others))]
    for file, *rest in filter(None, groups):
        more = f" (and so for {len(rest):,} more)" if rest else ""
        is_legacy = file in output.legacy_routes
        cure = f"take 'html' out of {LEGACY_SETTING}" if is_legacy else "remove that redirect"
        message = (
            f"Netlify is reported to answer {shown(layout.url(files[file]))} with the redirect "
            f"page {shown(file)}, so visitors would loop; {cure}, and write a rule "
            f"for it in your own _redirects{more}"
        )
        found_at = conf.at_setting(LEGACY_SETTING, "server_limit", message)
        yield found_at if is_legacy else at_move(output.resolver, file, "server_limit", message)


def _refusals(output: Output, refused: dict[str, list[str]]) -> Iterator[Finding]:
    for cause, pages in refused.items():
        is_many = len(pages) > _MAX_WARNINGS
        for page in pages[:1] if is_many else pages:
            stand_in = "a copy" if page in output.site.copies else "a redirect page"
            subject = (
                f"{shown(page)} and {counted(len(pages) - 1, 'other page')} get redirect pages"
                if is_many
                else f"{shown(page)} gets {stand_in}"
            )
            message = f"{subject}, but no server rule: {cause}"
            yield at_move(
                output.resolver, output.site.legacy_pages.get(page, page), "server_limit", message
            )
