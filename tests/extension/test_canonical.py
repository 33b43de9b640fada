import ssl
import subprocess

import pytest

from support import html, programs, servers
from support.project import Project

OWN, STABLE = "https://d.example/1.0/", "https://d.example/stable/"
THEMES = ["alabaster", "furo", "pydata_sphinx_theme", "sphinx_rtd_theme", "own"]


def use_theme(project, theme):
    """`own` prints a link from its option and ignores `pageurl`, as PyTorch's theme did."""
    project.write(
        "own/theme.conf",
        "[theme]\ninherit = basic\n[options]\ncanonical_url =\n",
    )
    project.write(
        "own/layout.html",
        """{% extends "basic/layout.html" %}{% block extrahead %}
        <link rel="canonical" href="{{ theme_canonical_url }}{{ pagename }}.html"/>
        {% endblock %}""",
    )
    return project.configure(html_theme=theme, html_theme_path=["."])


@pytest.fixture
def stable(tmp_path):
    return Project(tmp_path / "stable").pages("orm/index", "kept", "former")


@pytest.fixture
def old(project):
    project.pages("orm", "dropped", "kept").moves({"orm": "orm/index"})
    return project.configure(html_baseurl=OWN, compiler_links_canonical_baseurl=STABLE)


def against(project, stable, file="objects.inv", builder="html"):
    path = stable.build(builder=builder).out / file
    return project.configure(compiler_links_canonical_inventory=str(path))


@pytest.mark.parametrize("theme", THEMES)
def test_every_theme_has_one_link_and_og_url_agrees(old, stable, theme):
    use_theme(against(old, stable), theme).use("sphinxext.opengraph")
    built = old.configure(ogp_site_url=OWN, ogp_social_cards={"enable": False}).build(
        builder="dirhtml"
    )
    for file, url in (("orm", f"{STABLE}orm/index.html"), ("dropped", f"{OWN}dropped/")):
        page = built.read(f"{file}/index.html")
        assert html.canonicals(page) == [url]
        assert html.attribute(page, 'meta[property="og:url"]', "content") == [url]


@pytest.mark.parametrize("file", ["objects.inv", "compiler-links.json"])
def test_an_old_version_learns_later_moves_from_the_indexed_one(old, stable, file):
    stable.moves({"orm": "orm/index", "dropped": "https://elsewhere.example/"})
    built = against(old.moves({"ancient": "orm"}), stable, file).build()
    assert built.canonicals("orm.html") == [f"{STABLE}orm/index.html"]
    assert built.canonicals("ancient.html") == [f"{STABLE}orm/index.html"]
    assert built.canonicals("kept.html") == [f"{STABLE}kept.html"]
    assert built.canonicals("dropped.html") == [f"{OWN}dropped.html"]


def test_a_newer_version_names_the_nearest_earlier_page(project, stable):
    project.pages("latest", "brand-new", "db/index").configure(html_baseurl=STABLE)
    project.moves({"former": "latest", "kept": "between", "between": "latest", "orm/*": "db/*"})
    built = against(project.use("sphinxext.opengraph"), stable, builder="dirhtml").build()
    assert built.canonicals("latest.html") == [f"{STABLE}former/"]
    assert built.canonicals("db/index.html") == [f"{STABLE}orm/"]
    assert built.canonicals("brand-new.html") == []
    assert "og:url" not in built.read("brand-new.html")


def test_without_an_inventory_the_moves_are_trusted(old):
    old.pages("old/fresh", "new/a", "retired").configure(compiler_links_canonical_inventory=False)
    built = old.moves({"orm": "orm/index", "old/*": "new/*", "retired": "-"}).build(strict=False)
    assert built.codes == ["shadowed", "shadowed"]
    assert built.canonicals("orm.html") == [f"{STABLE}orm/index.html"]
    assert built.canonicals("dropped.html") == [f"{STABLE}dropped.html"]
    assert built.canonicals("old/fresh.html") == [f"{STABLE}old/fresh.html"]
    assert built.canonicals("retired.html") == [f"{OWN}retired.html"]


def test_names_are_encoded_and_a_site_with_no_base_is_left_alone(project):
    assert project.pages("a größe").build().canonicals("a größe.html") == []
    built = project.configure(html_baseurl=OWN).build(builder="dirhtml")
    assert built.canonicals("a größe/index.html") == [f"{OWN}a%20gr%C3%B6%C3%9Fe/"]


@pytest.mark.parametrize(
    ("preset", "successor"),
    [
        ("pytorch@2.1", "https://pytorch.org/docs/stable/torch.compiler_faq.html"),
        (
            "pytorch",
            "https://docs.pytorch.org/docs/stable/user_guide/torch_compiler/torch.compiler_faq.html",
        ),
    ],
)
def test_pytorch_2_0_with_its_real_settings(project, preset, successor):
    base = "https://pytorch.org/docs/stable/"
    use_theme(project, "own").pages("dynamo/faq", "dynamo/guards-overview", "nn").configure(
        html_baseurl=base,
        html_theme_options={"canonical_url": base},
        compiler_links_presets=[preset],
    )
    built = project.build()
    assert built.canonicals("dynamo/faq.html") == [successor]
    assert built.canonicals("nn.html") == [f"{base}nn.html"]


def test_the_preset_leaves_another_project_alone(project):
    project.pages("export", "ir", "compile/index").configure(
        html_baseurl=OWN,
        compiler_links_canonical_baseurl=STABLE,
        compiler_links_canonical_inventory=False,
    )
    with_preset = project.build().files()
    assert project.configure(compiler_links_presets=[]).build(out="without").files() == with_preset


def test_the_inventory_is_fetched_and_its_copy_serves_when_the_host_is_down(old, stable):
    agents = []

    class Recording(servers.Files):
        def __init__(self, *arguments):
            super().__init__(*arguments, directory=str(folder))

        def do_GET(self):
            agents.append((self.path, self.headers["User-Agent"]))
            super().do_GET()

    folder = stable.build().out
    with servers.running(Recording) as base:
        old.configure(compiler_links_canonical_baseurl=base, user_agent="Ours/1")
        assert old.build().canonicals("orm.html") == [f"{base}orm/index.html"]
        old.build(builder="text")
    assert agents == [("/objects.inv", "Ours/1")]
    assert old.build("-E").canonicals("dropped.html") == [f"{OWN}dropped.html"]
    uncached = old.moves({}).build(out="fresh", strict=False)
    assert uncached.codes == ["unavailable"]
    assert uncached.canonicals("kept.html") == [f"{base}kept.html"]


def test_sphinxs_tls_settings_apply(old, stable, tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    command = [programs.require("openssl"), *request.split(), "-keyout", key, "-out", certificate]
    subprocess.run(command, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    with servers.serving(stable.build().out, tls) as base:
        old.moves({}).configure(compiler_links_canonical_baseurl=base)
        assert "TLS certificate" in old.build(strict=False).warnings[0]
        assert old.configure(tls_verify=False).build(out="unverified").warnings == []
        old.configure(tls_verify=True, tls_cacerts={"127.0.0.1": str(certificate)})
        assert old.build(out="trusted").canonicals("dropped.html") == [f"{OWN}dropped.html"]


def test_a_change_in_the_indexed_version_reaches_unchanged_pages(old, stable):
    assert against(old, stable).build().canonicals("dropped.html") == [f"{OWN}dropped.html"]
    stable.pages("dropped").build()
    assert old.build().canonicals("dropped.html") == [f"{STABLE}dropped.html"]


def test_an_old_branch_may_declare_the_moves_that_came_later(old, stable):
    old.pages("howto/a").moves({"orm": "between", "between": "orm/index", "howto/*": "guides/*"})
    built = against(old, stable.pages("guides/a")).build()
    assert built.canonicals("howto/a.html") == [f"{STABLE}guides/a.html"]
    assert built.canonicals("orm.html") == [f"{STABLE}orm/index.html"]


def test_a_wildcard_does_not_move_the_indexes(old):
    old.moves({"*": "guide/*"}).configure(compiler_links_canonical_inventory=False)
    built = old.build(strict=False)
    assert built.canonicals("orm.html") == [f"{STABLE}guide/orm.html"]
    assert built.canonicals("search.html") == [f"{STABLE}search.html"]
