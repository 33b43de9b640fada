"""Where an old URL ends, by following meta refreshes through an output folder."""

from urllib.parse import unquote, urljoin, urlsplit

from support import html

ROOT = "https://site.example/"


def end_of(out, path):
    """The final file or external URL, with any query and fragment; None for a dead end."""
    url = ROOT + path
    for _ in range(20):
        if not url.startswith(ROOT):
            return url
        parts = urlsplit(url)
        file = out / unquote(parts.path[1:])
        if file.is_dir():
            file /= "index.html"
            url = ROOT + file.relative_to(out).as_posix()
        if not file.is_file():
            return None
        text = file.read_text(encoding="utf-8")
        target = html.refresh(text)
        if target is None:
            rest = ("?" + parts.query if parts.query else "") + ("#" + parts.fragment).rstrip("#")
            return file.relative_to(out).as_posix() + rest
        url = urljoin(url, target)
    return None


def ends(out):
    """For every redirect page in the folder."""
    files = (path for path in out.rglob("*.html") if html.refresh(path.read_text(encoding="utf-8")))
    return {(name := file.relative_to(out).as_posix()): end_of(out, name) for file in files}
