"""No test here can reach a real address, even with the guard broken: see `fenced_site`."""

import gzip
import threading
from ipaddress import ip_address
from types import SimpleNamespace

import httpcore2
import psutil
import pytest

from meanwhile.testing import Bench
from plugins import web
from plugins.web import fetch
from plugins.web.addresses import is_public
from tests.fakes.web_site import PUBLIC, fenced_site

LOOPBACK_SPELLINGS = [
    "127.0.0.1", "127.0.0.1.", "127.1", "2130706433", "0x7f.1", "017700000001",
    "[::ffff:127.0.0.1]", "[::ffff:7f00:1]", "site.test@127.0.0.1", "inside.test", "both.test",
]  # fmt: skip


@pytest.fixture
def site():
    with fenced_site() as site:
        site.names |= {"inside.test": ["127.0.0.1"], "both.test": [PUBLIC, "127.0.0.1"]}
        yield site


async def read(url="http://site.test/"):
    return (await Bench(web.tools).call("web_read", url=url)).text


async def test_it_gives_the_words_of_the_page(site):
    page = """<meta charset="windows-1252"><title>Café</title><script>x = "<p>"</script>
        <div>Accept cookies</div><main><nav>Home</nav><h1>Hours</h1><p>Open <b>9</b>
        &amp; after<table><tr><td>Sun<td>shut</table></main>"""
    site.redirect("/", "/hours?day=1")
    site.page("/hours", page.encode("cp1252"))
    assert await read() == "Café\nHours\nOpen 9 & after\nSun shut"
    assert site.requests == [("site.test", "/"), ("site.test", "/hours?day=1")]


@pytest.mark.parametrize("host", LOOPBACK_SPELLINGS)
async def test_a_local_address_is_refused_also_after_a_redirect(site, host):
    target = f"http://{host}:{site.server_port}/secret"
    site.redirect("/", target)
    assert "local or private" in await read(target)
    assert site.dialled == []
    assert "local or private" in await read()
    assert site.requests == [("site.test", "/")]


async def test_it_connects_to_the_address_that_it_checked(site):
    def turn_local(target):
        site.names["site.test"] = ["127.0.0.1"]
        return 302, {"Location": "/secret"}, b""

    site.pages["/"] = turn_local
    assert "local or private" in await read()
    assert site.dialled == [PUBLIC]


async def test_the_certificate_must_be_for_the_name(site, monkeypatch):
    async def start_tls(stream, ssl_context, server_hostname, timeout):  # noqa: ASYNC109
        checked.append((server_hostname, ssl_context.check_hostname))
        return stream

    checked = []
    monkeypatch.setattr(httpcore2._backends.anyio.AnyIOStream, "start_tls", start_tls)
    site.page("/news", "Hello")
    assert await read("site dot test slash news") == "Hello"
    assert checked == [("site.test", True)]


def test_only_the_public_internet_counts_as_public(monkeypatch):
    """These are only classified."""
    own = [SimpleNamespace(address="2a00:1:2:3::5"), SimpleNamespace(address="00:11:22:33:44:55")]
    monkeypatch.setattr(psutil, "net_if_addrs", lambda: {"wifi": own})
    private = """0.0.0.0 10.1.2.3 172.16.0.9 192.168.1.9 169.254.7.7 100.64.0.9 192.0.0.99 224.0.0.9
        255.255.255.255 :: ::1 fe80::9 fd12::9 fec0::9 ff0e::9 ::ffff:10.1.2.3 ::10.1.2.3
        64:ff9b::10.1.2.3 2002:a01:203::9 2a00:1:2:3::1"""
    public = ["11.22.33.44", "2a00:1:2:4::1", "64:ff9b::11.22.33.44"]
    assert [each for each in private.split() + public if is_public(ip_address(each))] == public


@pytest.mark.parametrize(
    ("url", "complaint"),
    [
        ("file:///notes.md", "only http and https"),
        ("http://site.test/away", "only http and https"),
        ("http://site.test/loop", "redirects more than 5"),
        ("http://site.test/gone", "error 404"),
        ("http://site.test/photo", "not a page of text"),
        ("http://site.test/app", "may need a browser"),
        ("http://site.test:99999/", "not a web address"),
        ("the news", "not a web address"),
        ("nowhere.test", "cannot find nowhere.test"),
    ],
)
async def test_it_says_why_it_cannot_read(site, url, complaint):
    site.redirect("/away", "ftp://site.test/")
    site.redirect("/loop", "/loop")
    site.page("/photo", b"\x89PNG", "image/png")
    site.page("/app", "<script>draw()</script>")
    assert complaint in await read(url)


@pytest.mark.parametrize("packed", [False, True])
async def test_a_huge_page_is_cut(site, packed):
    body = b"word " * fetch.MAX_BYTES
    headers = {"Content-Encoding": "gzip"} if packed else {}
    site.page("/", gzip.compress(body, 1) if packed else body, "text/plain", **headers)
    assert len((await fetch.fetch("http://site.test/")).body) == fetch.MAX_BYTES
    assert (await read()).endswith("word \n(The page goes on.)")


async def test_a_page_that_never_answers_is_given_up(site, monkeypatch):
    over = threading.Event()
    site.pages["/"] = lambda target: over.wait() and (204, {}, b"")
    monkeypatch.setattr(fetch, "SECONDS", 0.1)
    try:
        assert "took more than" in await read()
    finally:
        over.set()
