from __future__ import annotations

from sphinx_compiler_links.extension.build import Build
from sphinx_compiler_links.extension.outputs import Output
from sphinx_compiler_links.findings import Finding


def write_server_files(build: Build, output: Output) -> list[Finding]:
    return []
