"""A built site on loopback: under real nginx and Apache, and under the hosted services' own code.

COMPILER_LINKS_HOST_PARSERS names the folder with Netlify's and Cloudflare's packages from npm.
"""

import http.client
import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

from support import programs

HOSTS = ("nginx", "apache", "netlify", "cloudflare")

_NGINX = """
daemon off; master_process off; pid {home}/pid; events {{}}
http {{
    types {{ text/html html xhtml; }}
    access_log off;
    client_body_temp_path {home}; proxy_temp_path {home}; fastcgi_temp_path {home};
    uwsgi_temp_path {home}; scgi_temp_path {home};
    server {{
        listen 127.0.0.1:{port}; root {root};
        include "{site}/redirects.nginx.conf";
        {extra}
    }}
}}
"""
_APACHE = """
ServerRoot {home}
ServerName 127.0.0.1:{port}
Listen 127.0.0.1:{port}
PidFile pid
ErrorLog log
User #65534
Group #65534
TypesConfig /dev/null
AddType text/html .html .xhtml
DocumentRoot {root}
<Directory {root}>
    AllowOverride FileInfo
</Directory>
{extra}
"""
_APACHE_MODULES = ("/usr/lib/apache2/modules", "/usr/lib64/httpd/modules", "/usr/libexec/apache2")


def _nginx(**values):
    program, home = programs.require("nginx"), values["home"]
    (home / "conf").write_text(_NGINX.format(**values), encoding="utf-8")
    return [program, "-p", home, "-e", "stderr", "-c", home / "conf"]


def _apache(**values):
    program, home = programs.require("apache2", "httpd"), values["home"]
    loads = [
        f"LoadModule {name}_module {module}\n"
        for name in ("mpm_event", "unixd", "authz_core", "alias", "dir", "mime")
        for folder in _APACHE_MODULES
        if (module := Path(folder, f"mod_{name}.so")).exists()
    ]
    (home / "conf").write_text("".join(loads) + _APACHE.format(**values), encoding="utf-8")
    return [program, "-X", "-f", home / "conf"]


def _hosted(host, root, site, port, **_):
    packages = os.environ.get("COMPILER_LINKS_HOST_PARSERS")
    if not packages:
        programs.missing("COMPILER_LINKS_HOST_PARSERS is not set; .ci/run shows how to fill it")
    # These hosts read the file only at the top.
    (site / "_redirects").rename(root / "_redirects")
    script = Path(__file__).with_name("hosted.cjs")
    return [programs.require("node"), script, host, packages, root, port]


@contextmanager
def deployed(host, folder, path="", extra=""):
    """Yields the URL of a copy of `folder` at `path`. `extra` is more configuration."""
    programs.skip_without_servers()
    # Not under pytest's folder, which Apache may not read once it has given up being root.
    with tempfile.TemporaryDirectory() as temporary:
        home = Path(temporary)
        home.chmod(0o755)
        root, port = home / "root", _free_port()
        shutil.copytree(folder, root / path)
        prepare = {"nginx": _nginx, "apache": _apache}.get(host, _hosted)
        command = prepare(host=host, home=home, root=root, site=root / path, port=port, extra=extra)
        with (
            open(home / "log", "ab") as log,
            subprocess.Popen(list(map(str, command)), stdout=log, stderr=log) as process,
        ):
            try:
                _wait_for(port, process, home / "log")
                yield f"http://127.0.0.1:{port}/{path}"
            finally:
                process.kill()


def ask(url):
    """The status and the `Location` for exactly this URL, without the server's own origin."""
    host = urlsplit(url).netloc
    connection = http.client.HTTPConnection(host, timeout=30)
    try:
        connection.request("GET", url.removeprefix(f"http://{host}"))
        response = connection.getresponse()
        return response.status, response.getheader("Location", "").removeprefix(f"http://{host}")
    finally:
        connection.close()


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def _wait_for(port, process, log):
    deadline = time.monotonic() + 60
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return
        time.sleep(0.02)
    raise AssertionError(f"the server did not start:\n{log.read_text(errors='replace')}")
