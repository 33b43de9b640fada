"""A site with a 404 page under nginx, and what that page shows."""

from support import web_servers
from support.checking import write_site


def hosting(folder, path="", extra="", host="nginx"):
    """Yields the URL of a copy of `folder` at `path`, with the line that the manual gives."""
    if host == "apache":
        return web_servers.deployed(host, folder, path, f"ErrorDocument 404 /{path}404.html")
    (folder / "redirects.nginx.conf").touch()
    types = "types { text/html html; text/css css; text/javascript js; image/svg+xml svg; }"
    return web_servers.deployed(
        "nginx", folder, path, f"error_page 404 /{path}404.html; {types} {extra}"
    )


def write_sites(folder, sites, top_files):
    pages = {
        f"{name}/{site.layout.file(page)}".lstrip("/"): f"<h1>{title}</h1>"
        for site in sites
        for name in site.folders
        for page, title in site.titles.items()
    }
    write_site(folder, pages | {name: content.decode() for name, content in top_files.items()})


def help_at(tab, url):
    """What the script adds to the page, once it has decided to stay."""
    tab.goto(url, wait_until="commit")
    box = tab.locator("#not-found-help[lang]")
    box.wait_for()
    return box


def offers(tab):
    return [link.get_attribute("href") for link in tab.locator("#not-found-help a").all()]
