"""The objects and the old names that the sources show, against Sphinx's own build."""

from sphinx_compiler_links.moves.names import with_suffixes
from sphinx_compiler_links.site.addresses import OwnSite
from sphinx_compiler_links.site.open import open_site
from sphinx_compiler_links.source.folder import SourceFolder
from sphinx_compiler_links.source.redirect_from import read_old_names

RST = r"""
.. function:: top(a, b)
              other(a)

.. module:: pkg
   :synopsis: A package.

.. class:: A(Base, \
             more)
   :canonical: pkg.impl.A

   .. method:: run(x: int = 1) -> str

   .. attribute:: A.size

   .. class:: Inner

      .. property:: deep

   .. classmethod:: make()

* .. decorator:: wraps

.. py:staticmethod:: A.late()

.. data:: LIMIT
   :module: elsewhere

.. function:: hidden()
   :no-index:

::

   .. function:: in_code()

.. include:: part.inc

.. exception:: Failed

.. currentmodule:: None

.. autoclass:: lib.Tool

   .. automethod:: use

.. currentmodule:: lib

.. autofunction:: helper

.. automethod:: Tool.drop

.. glossary::
   :sorted:

   Gadget box : g
   ``code`` term
      A thing.

.. envvar:: HOME_DIR

.. program:: git tool

.. option:: -f, --fresh=<n>

.. rst:directive:: .. fresh:: name

   .. rst:directive:option:: deep: int

.. js:class:: Shape(x)

   .. js:method:: draw()

.. default-domain:: c

.. function:: const char *name_of(void)

.. struct:: point

   .. member:: int xs[3]

.. type:: void (*callback)(void)

.. cpp:namespace:: ns

.. cpp:class:: Box : public Base

   .. cpp:function:: std::vector<int> items() const
"""
MYST = """---
orphan: true
---
# Title

```{py:module} md
```

````{py:class} B
```{py:method} go()
```
````

```{py:function} after()
---
module: yaml
---
```

```{eval-rst}
.. function:: from_rst()
```

```{glossary}
Sprocket
  A thing.
```
"""


def test_the_sources_show_each_object_that_a_directive_names(project):
    code = "class Tool:\n    def use(self): ...\n    def drop(self): ...\ndef helper(): ...\n"
    project.write("lib.py", code).extension("").use("sphinx.ext.autodoc", "myst_parser")
    project.page("api", RST).write("part.inc", ".. module:: pkg.part\n").write("more.md", MYST)
    built = open_site(project.build(strict=False).out)
    objects = SourceFolder(str(project.source)).objects
    assert objects.types == built.object_types
    assert objects.places.items() <= built.objects.items()
    assert sorted(objects.types.keys() - objects.places.keys()) == [
        "cpp:class:ns::Box",
        "cpp:function:ns::Box::items",
        "std:cmdoption:git-tool.--fresh",
    ]


def test_the_sources_show_the_moves_of_redirect_from(project):
    body = """
        .. redirect-from:: beside
        .. redirect-from::
           below

        .. include:: part.inc

        .. redirect-from:: after-include

        .. _label:

        Part
        ----

        .. note::

           .. redirect-from:: #was

        .. include:: bare.inc

        Part
        ----

        .. redirect-from:: /first

           second
           other#section

        .. code:: rst

           .. redirect-from:: example
    """
    project.page("guide/a", body).use("myst_parser").configure(exclude_patterns=["draft.rst"])
    project.write("guide/part.inc", ".. redirect-from:: top\n\nIncluded\n--------\n")
    project.write("guide/bare.inc", ".. redirect-from:: bare\n")
    project.page("draft", ".. redirect-from:: unbuilt")
    text = "---\norphan: true\n---\n```{redirect-from} early\n```\n# B\n## Two\n"
    text += "```{redirect-from}\nlisted\n\n#old\n```\n"
    text += "```{eval-rst}\n.. redirect-from:: evaluated\n```\n"
    recorded = project.write("guide/b.md", text).build().record["moves"]
    names = list(SourceFolder(str(project.source)).old_names())
    declared = read_old_names(names, with_suffixes(()), OwnSite())
    assert {move.old: move.new for move in declared.moves} == recorded
    assert len(recorded) == 13
    for name in names:
        with open(name.file) as file:
            assert name.text in file.readlines()[name.line - 1]
