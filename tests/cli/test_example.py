"""The commands on the manual's example, whose preset names sections that it lacks."""

import shutil
from pathlib import Path

from support.command import run


def test_a_presets_missing_section_is_a_fault_only_for_a_link_to_it(project, serve):
    shutil.copytree(Path(__file__).parents[2] / "docs/example", project.source, dirs_exist_ok=True)
    out = project.build(out="site/2.1").out
    assert run("check", out, "--base-url", "https://docs.example.org/2.1/").status == 0
    assert run("check", out.parent).status == 0
    assert run("verify", serve(out)).status == 0
    assert run("diff", out, out).status == 0
    project.build(f"-Dcompiler_links_baseline={out}", out="next")
    (out / "post.html").write_text('<a href="dynamo/faq.html#dynamo-compilation">')
    findings = run("check", out, "--format", "json").findings
    broken = [Path(found["file"]).name for found in findings if found["code"] == "broken_anchor"]
    assert broken == ["post.html"]
