import gzip
import ssl
import subprocess
import tracemalloc

import pytest

from sphinx_compiler_links.findings import InputError
from sphinx_compiler_links.site.http import Client, HostDownError
from support import programs
from support.scripted import answer, drop, endless, in_turn, redirect, scripted, slow


def download(answers, **options):
    with scripted(answers) as server:
        return Client(**options).download(f"{server.url}file")


def test_redirects_are_followed_and_the_body_is_unpacked():
    packed = answer(200, gzip.compress(b"content"), Content_Encoding="gzip")
    raw_utf8 = "größe".encode().decode("latin-1")
    answers = {"file": redirect("a/b"), "a/b": redirect(raw_utf8), "a/gr%C3%B6%C3%9Fe": packed}
    assert download(answers) == b"content"


def test_the_body_of_a_redirect_is_not_read():
    start = b"HTTP/1.1 302 Found\r\nLocation: /next\r\n\r\n"
    assert download({"file": endless(start), "next": answer(200, "content")}) == b"content"


@pytest.mark.parametrize(
    ("behaviour", "kind", "cause"),
    [
        (answer(404), InputError, "answered 404"),
        (redirect("file"), InputError, "limit of 20 times"),
        (endless(), InputError, "128 MiB"),
        (answer(200, Content_Length=1 << 40), InputError, "128 MiB"),
        (answer(429), HostDownError, "answered 429"),
        (answer(503), HostDownError, "answered 503"),
        (answer(204), InputError, "answered 204"),
        (answer(403, CF_Mitigated="challenge"), HostDownError, "answered 403"),
        (endless(b"", b"HTTP/1.1 103 Early Hints\r\n\r\n"), HostDownError, "connection failed"),
        (drop, HostDownError, "connection failed"),
        (answer(200, "cut", Content_Length=9, Connection="close"), HostDownError, "failed"),
        (answer(200, "plain", Content_Encoding="gzip"), HostDownError, "not packed"),
    ],
)
def test_a_failure_says_why_and_whether_it_may_pass(behaviour, kind, cause):
    with pytest.raises(InputError, match=f"cannot fetch http://127.*/file: .*{cause}") as raised:
        download({"file": behaviour}, retries=0)
    assert raised.type is kind


def test_the_size_limit_is_on_the_unpacked_body():
    packed = gzip.compress(bytes(1 << 20)) * 129
    with pytest.raises(InputError, match="128 MiB"):
        download({"file": answer(200, packed, Content_Encoding="gzip")})


def test_a_body_that_is_packed_twice_is_refused_at_the_limit():
    def twice(content, times=1):
        packed = gzip.compress(gzip.compress(content) * times)
        return {"file": answer(200, packed, Content_Encoding="gzip, gzip")}

    assert download(twice(b"content")) == b"content"
    gigabyte = twice(bytes(1 << 24), 64)
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match="128 MiB"):
            download(gigabyte)
        assert tracemalloc.get_traced_memory()[1] < 200 << 20
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("trouble", [answer(429), answer(503, Retry_After=0), drop])
def test_passing_trouble_is_retried(trouble):
    assert download({"file": in_turn(trouble, answer(200, "content"))}) == b"content"


def test_silence_times_out_and_is_not_retried():
    with pytest.raises(HostDownError, match="seconds of silence"):
        download({"file": in_turn(slow(1, drop), answer(200))}, silence_seconds=0.1)


def test_credentials_follow_a_redirect_on_their_own_host_only():
    with scripted({"end": answer(200, "content")}) as other:
        answers = {"a": redirect("/b"), "c": redirect(f"{other.url}end")}
        with scripted(answers) as server:
            answers["b"] = redirect(f"{server.url}c")
            assert Client().download(server.url.replace("//", "//me:secret@") + "a") == b"content"
    assert [headers["Authorization"] for headers in server.headers] == ["Basic bWU6c2VjcmV0"] * 3
    assert [headers["Authorization"] for headers in other.headers] == [None]


@pytest.mark.parametrize("start", [b"HTTP/1.1 200 OK\r\n\r\n", b"HTTP/1.1 200 OK\r\nHeader: "])
def test_a_body_or_a_header_that_drips_times_out(start):
    with pytest.raises(HostDownError, match=r"timed out after 0\.3 seconds$"):
        download({"file": endless(start, b"x", 0.02)}, total_seconds=0.3)


def test_credentials_are_sent_and_never_shown():
    with scripted({}) as server, pytest.raises(InputError) as raised:
        Client(user_agent="Tester").download(server.url.replace("//", "//me:sec@ret@"))
    assert raised.value.message == f"cannot fetch {server.url}: the server answered 404"
    assert server.headers[0]["Authorization"].startswith("Basic ")
    assert server.headers[0]["User-Agent"] == "Tester"


def test_a_certificate_must_be_trusted(tmp_path):
    key, certificate = str(tmp_path / "key"), str(tmp_path / "certificate")
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(
        [programs.require("openssl"), *request.split(), "-keyout", key, "-out", certificate],
        check=True,
        capture_output=True,
    )
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    with scripted({"": answer(200, "content")}, tls=tls) as server:
        for trusted in (certificate, {"127.0.0.1": certificate}):
            assert Client(certificates=trusted).download(server.url) == b"content"
        with pytest.raises(HostDownError, match="TLS certificate"):
            Client(retries=0).download(server.url)
