"""Built pages as the tests see them, through a parser and none of the code under test."""

from selectolax.lexbor import LexborHTMLParser


def attribute(text, selector, name):
    return [node.attributes.get(name) for node in LexborHTMLParser(text).css(selector)]


def body_links(text):
    """`(href, text)` for each link in the document itself."""
    links = LexborHTMLParser(text).css("[role=main] a[href]:not(.headerlink)")
    return [(link.attributes["href"], link.text()) for link in links]


def canonicals(text):
    return attribute(text, "link[rel=canonical]", "href")


def refresh(text):
    """Where a redirect page's meta refresh leads, or None for a real page."""
    contents = attribute(text, "meta[http-equiv=refresh]", "content")
    return contents[0].partition("url=")[2] if contents else None
