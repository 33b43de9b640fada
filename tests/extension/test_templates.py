import pytest

TITLE = 'It\'s "A" & </script><b>'


def with_template(project, text):
    project.page("it's new", title=TITLE).moves({"old": "it's new"})
    return project.write("t.html", text).configure(
        compiler_links_redirect_template="t.html", smartquotes=False
    )


def test_each_value_stays_text_wherever_it_is_used(project, serve, tab):
    template = """<!DOCTYPE html><meta charset="utf-8"><title>{{ title }}</title>
        <script>seen = ['{{ title }}', "{{ title }}", {{ title|tojson }}]</script>
        {% macro para(text) %}<p>{{ text }}</p>{% endmacro %}
        <body onload="seen.push('{{ title }}')">{{ para(title) }}<p>{{ title|e }}</p>
        <a title={{ title }} lang='{{ title }}' href="{{ rel_url }}">{{ "<i>" }}</a>"""
    base = serve(with_template(project, template).build().out)
    tab.goto(f"{base}old.html")
    link = tab.locator("a")
    assert tab.evaluate("seen") == [TITLE] * 4
    assert [tab.title(), *tab.locator("p").all_inner_texts()] == [TITLE] * 3
    assert [link.get_attribute("title"), link.get_attribute("lang")] == [TITLE] * 2
    assert (link.get_attribute("href"), link.inner_text()) == ("it%27s%20new.html", "<i>")


def test_a_template_can_use_our_script_and_extend_another(project, serve, arrives):
    project.write("base.html", "<head>{% block head %}{% endblock %}</head>")
    with_template(project, '{% extends "base.html" %}{% block head %}{{ script }}{% endblock %}')
    base = serve(project.moves({"old": "it's new", "old#x": "index"}).build().out)
    arrives(f"{base}old.html#x", f"{base}index.html")
    arrives(f"{base}old.html#y", f"{base}it%27s%20new.html#y")


@pytest.mark.parametrize(
    "text",
    ["\n{% if %}", "\n{{ misspelt }}", "\n{{ 1 / 0 }}", "\n{% include 'no.html' %}", b"\n\xff"],
)
def test_a_broken_template_gets_one_warning_and_the_built_in_page(project, text):
    built = with_template(project, text).moves({"a": "index", "b": "index"}).build(strict=False)
    assert (built.codes, len(built.warnings)) == (["invalid"], 1)
    assert "t.html:2: WARNING" in built.warnings[0]
    assert built.refresh("a.html") == built.refresh("b.html") == "index.html"


def test_a_stray_dollar_in_the_other_kind_of_template(project):
    project.use("sphinx_reredirects").write("t.html", "${to_uri}\n$price")
    project.configure(redirect_html_template_file="t.html", redirects={"a": "index.html"})
    built = project.build(strict=False)
    assert "t.html:2: WARNING" in built.warnings[0]
    assert built.refresh("a.html") == "index.html"


def test_templated_pages_follow_the_template_and_go_with_their_move(project):
    assert with_template(project, "one").build().read("old.html") == "one"
    assert project.write("t.html", "two").build().read("old.html") == "two"
    assert not project.moves({}).build().has("old.html")
