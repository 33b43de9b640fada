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


def og_urls(built, file):
    return html.attribute(built.read(file), 'meta[property="og:url"]', "content")


def hook(code, priority=500):
    return f"""
        def change(app, page, template, context, doctree):
            {code}

        def setup(app):
            app.connect("html-page-context", change, priority={priority})
        """


STRIP = 'context["pageurl"] = context["pageurl"].removesuffix(".html")'


@pytest.fixture
def chooser(project):
    project.use("sphinxext.opengraph").pages("a", "new").moves({"old": "new"})
    return project.configure(html_baseurl=OWN, ogp_site_url=OWN, ogp_social_cards={"enable": False})


def assert_a_rebuild_changes_nothing(project, built):
    """Not even if each page has to be read again."""
    before = {file: text for file, text in built.files().items() if file.endswith(".html")}
    for again in (False, True):
        for file in before if again else ():
            (built.out / file).touch()
        assert project.build().files().items() >= before.items()


@pytest.mark.parametrize("priority", [100, 500, 999])
def test_a_hooks_spelling_is_kept_and_redirect_pages_repeat_it(chooser, priority):
    built = chooser.configure(hook(STRIP, priority)).build("-j2")
    assert built.canonicals("new.html") == og_urls(built, "new.html") == [f"{OWN}new"]
    assert built.canonicals("old.html") == [f"{OWN}new"]
    assert_a_rebuild_changes_nothing(chooser, built)


@pytest.mark.parametrize("folder", ["", "latest/"])
def test_so_is_any_spelling_that_a_host_may_have(project, folder):
    urls = {"index": "", "API": "api.html", "a": "a/", "b": "b", "g/index": "g/"}
    urls = {page: OWN + folder + url for page, url in urls.items()}
    project.pages("API", "a", "b", "g/index").configure(html_baseurl=OWN)
    built = project.configure(hook(f'context["pageurl"] = {urls}.get(page)')).build()
    assert {page: built.canonicals(f"{page}.html")[0] for page in urls} == urls


def test_a_hook_may_take_the_link_away(chooser):
    built = chooser.configure(hook('if page == "new": context["pageurl"] = None')).build()
    assert built.canonicals("new.html") == built.canonicals("old.html") == []
    assert built.canonicals("a.html") == [f"{OWN}a.html"]
    assert_a_rebuild_changes_nothing(chooser, built)


CHOICES = {
    "https://blog.example/post?x=1": "https://blog.example/post?x=1",
    f"{OWN}new.html#top": f"{OWN}new.html#top",
    f"{OWN}paper.pdf": f"{OWN}paper.pdf",
    f"{OWN}de/PAGE.html": f"{OWN}de/PAGE.html",
    "new.html": "new.html",
    f"{OWN}old.html": f"{OWN}new.html",
    f"{OWN}old": f"{OWN}new.html",
    "https://legacy.example/old.html": f"{OWN}new.html",
    f"{OWN}missing.html": f"{OWN}PAGE.html",
}


def test_what_a_template_or_field_names_is_kept_unless_it_moved_or_is_missing(chooser):
    chooser.write(
        "_templates/layout.html",
        """{% extends "!layout.html" %}{% block extrahead %}
        {% if meta and meta.link %}<link rel="canonical" href="{{ meta.link|e }}">{% endif %}
        {% endblock %}""",
    )
    for number, link in enumerate(CHOICES):
        for page, field in ((f"link{number}", "link"), (f"og{number}", "og:url")):
            text = f":orphan:\n:{field}: {link.replace('PAGE', page)}\n\nT\n=\n"
            chooser.write(f"{page}.rst", text)
    chooser.write("paper.pdf", "%PDF-").configure(
        templates_path=["_templates"],
        html_extra_path=["paper.pdf"],
        compiler_links_legacy_baseurls=["https://legacy.example/"],
    )
    built = chooser.build()
    for number, url in enumerate(CHOICES.values()):
        assert built.canonicals(f"link{number}.html") == [url.replace("PAGE", f"link{number}")]
        assert og_urls(built, f"og{number}.html") == [url.replace("PAGE", f"og{number}")]
        assert built.canonicals(f"og{number}.html") == [f"{OWN}og{number}.html"]
    assert_a_rebuild_changes_nothing(chooser, built)
    rebuilt = chooser.pages("missing", "old").moves({}).build().files()
    clean = chooser.build(out="clean").files()
    assert all(rebuilt[file] == clean[file] for file in clean if file.endswith(".html"))


def test_ogp_canonical_url_is_kept(chooser):
    built = chooser.configure(ogp_canonical_url=STABLE).build()
    assert og_urls(built, "a.html") == [f"{STABLE}a.html"]
    assert built.canonicals("a.html") == [f"{OWN}a.html"]


@pytest.mark.parametrize(
    ("code", "kept", "orm"),
    [
        (STRIP, f"{STABLE}kept.html", f"{STABLE}orm/index.html"),
        (f'context["pageurl"] = "{STABLE}" + page', f"{STABLE}kept", f"{STABLE}orm/index.html"),
        (
            'context["pageurl"] = f"https://theme.example/{page}.html"',
            f"{STABLE}kept.html",
            f"{STABLE}orm/index.html",
        ),
        (
            'context["pageurl"] = "https://b.example/x"',
            "https://b.example/x",
            "https://b.example/x",
        ),
    ],
)
def test_the_canonical_base_still_says_which_version_is_named(old, stable, code, kept, orm):
    built = against(old, stable).configure(hook(code)).build()
    assert (built.canonicals("kept.html"), built.canonicals("orm.html")) == ([kept], [orm])
    assert_a_rebuild_changes_nothing(old, built)


def test_a_rendered_file_that_is_no_real_page_gets_no_link(project):
    texts = {
        "google1a2b": "google-site-verification: google1a2b.html",
        "banner": "<div>Text</div>",
        "_static/demo": "<title>Demo</title>",
    }
    for number, text in enumerate(texts.values()):
        project.write(f"_templates/{number}.html", text)
    pages = {page: f"{number}.html" for number, page in enumerate(texts)}
    built = project.configure(
        html_baseurl=OWN, templates_path=["_templates"], html_additional_pages=pages
    ).build()
    assert {page: built.read(f"{page}.html") for page in texts} == texts


@pytest.mark.parametrize("builder", ["html", "dirhtml"])
@pytest.mark.parametrize("has_inventory", [True, False])
def test_a_page_that_was_sent_to_an_index_names_itself(old, stable, has_inventory, builder):
    moves = {"dropped": "index", "orm": "orm/index", "orm/old": "orm/index"}
    old.pages("orm/old")
    if has_inventory:
        against(old.moves({}), stable.moves(moves), builder=builder)
    else:
        old.moves(moves).configure(compiler_links_canonical_inventory=False)
    built = old.build(strict=has_inventory)
    assert built.canonicals("dropped.html") == [f"{OWN}dropped.html"]
    assert built.canonicals("orm/old.html") == [f"{OWN}orm/old.html"]
    assert built.canonicals("orm.html")[0].startswith(f"{STABLE}orm/")


def test_a_version_that_is_not_published_is_not_named(old, serve, tmp_path):
    (tmp_path / "host").mkdir()
    base = f"{serve(tmp_path / 'host')}stable/"
    built = old.moves({}).configure(compiler_links_canonical_baseurl=base).build(strict=False)
    assert (built.codes, built.canonicals("kept.html")) == (["unavailable"], [f"{OWN}kept.html"])
    (tmp_path / "host/stable").mkdir()
    (tmp_path / "host/stable/index.html").write_text("<title>With no inventory</title>")
    assert old.build(strict=False).canonicals("kept.html") == [f"{base}kept.html"]
