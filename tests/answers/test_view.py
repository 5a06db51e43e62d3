"""`view` gives the trace to the viewer alone, and stops by itself."""

import contextlib
import functools
import http.client
import http.server
import os
import re
import socket
import subprocess
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from support import PROGRAM, ROOT, needs_program, run
from support.browser import VIEWER, browser, serving

RIG = ROOT / "examples" / "soc" / "rig.toml"
WEB_VIEWER = "https://viewer.invalid"

needs_viewer = pytest.mark.skipif(
    VIEWER is None, reason="there is no build of Perfetto's viewer: `./dev test` fetches one"
)


class Served:
    def __init__(self, process):
        self.process = process
        self.address = process.stdout.readline().strip()
        assert self.address, process.stderr.read()
        trace = urlsplit(self.address.split("url=")[1])
        self.port, self.path = trace.port, trace.path

    def ask(self, path, method="GET", **headers):
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port)) as connection:
            connection.request(method, path, headers=headers)
            response = connection.getresponse()
            return response.status, response.headers, response.read()

    def messages(self):
        self.process.terminate()
        return self.process.stderr.read()


@contextlib.contextmanager
def view(*arguments, ui=WEB_VIEWER, port=0, **environment):
    environment = {**os.environ, "SSH_CONNECTION": "", "BROWSER": "false", **environment}
    command = map(str, [PROGRAM, "view", RIG, "--ui", ui, "--port", port, *arguments])
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(list(command), text=True, env=environment, **pipes) as process:
        try:
            yield Served(process)
        finally:
            process.terminate()


@pytest.fixture(scope="module")
def merged(tmp_path_factory):
    path = tmp_path_factory.mktemp("view") / "merged.pftrace"
    run("merge", RIG, "-o", path)
    return path.read_bytes()


@pytest.mark.slow
def test_the_viewer_gets_the_merged_trace_and_then_all_is_gone(merged, tmp_path):
    with view("--no-open", TMPDIR=str(tmp_path)) as served:
        status, headers, _ = served.ask(served.path, "OPTIONS", Origin=WEB_VIEWER)
        assert (status, headers["Access-Control-Allow-Private-Network"]) == (204, "true")
        status, headers, body = served.ask(served.path, Origin=WEB_VIEWER)
        assert (status, headers["Access-Control-Allow-Origin"], body) == (200, WEB_VIEWER, merged)
        assert served.process.wait(60) == 0
    assert list(tmp_path.iterdir()) == []


def test_nobody_else_gets_it():
    with view("--no-open") as served:
        for origin in ("https://other.invalid", WEB_VIEWER + ".invalid", "null"):
            status, headers, body = served.ask(served.path, Origin=origin)
            assert (status, body, headers["Access-Control-Allow-Origin"]) == (403, b"", None)
        assert served.ask(served.path, Host=f"rebound.invalid:{served.port}")[0] == 403
        assert served.ask("/merged.pftrace", Origin=WEB_VIEWER)[0] == 404
        assert served.ask(served.path, "POST")[0] == 405
        assert served.path.split("/")[1].encode() not in served.ask("/")[2]

        tables = "".join(path.read_text() for path in Path("/proc/net").glob("tcp*"))
        assert re.findall(rf" (\w+):{served.port:04X} 0+:0000 0A", tables) == ["0100007F"]


def test_a_folder_is_served_and_nothing_beside_it(tmp_path):
    (tmp_path / "ui" / "v1").mkdir(parents=True)
    for name in ("ui/index.html", "ui/v1/engine.wasm", "beside.txt"):
        (tmp_path / name).write_text(name)
    with view("--no-open", ui=tmp_path / "ui") as served:
        assert served.address.startswith(f"http://127.0.0.1:{served.port}/#!/?url=")
        assert served.ask("/")[2] == b"ui/index.html"
        assert served.ask("/v1/engine.wasm")[1]["Content-Type"] == "application/wasm"
        for path in ("/../beside.txt", "/%2e%2e/beside.txt", f"/{tmp_path}/beside.txt"):
            assert served.ask(path)[0] == 404
        assert served.ask(served.path, Origin=WEB_VIEWER)[0] == 403


@pytest.mark.slow
def test_it_gives_up_when_no_viewer_comes():
    with view("--no-open", "--timeout", 1) as served:
        assert served.process.wait(60) == 1
        assert "no viewer fetched the trace" in served.process.stderr.read()


def test_a_port_is_not_shared():
    with view("--no-open") as served:
        second = run("view", RIG, "--no-open", "--ui", WEB_VIEWER, "--port", served.port, status=1)
    assert "Address already in use" in second.stderr


@pytest.mark.parametrize("option", ["--ui=nowhere", "--ui=https://", "--port=70000", "--timeout=x"])
def test_a_wrong_option_is_named(option):
    assert option.split("=")[0] in run("view", RIG, "--no-open", option, status=2).stderr


def test_the_browser_is_given_the_address(tmp_path):
    os.mkfifo(tmp_path / "opened")
    (tmp_path / "browser").write_text(f'#!/bin/sh\necho "$1" > {tmp_path}/opened\n')
    (tmp_path / "browser").chmod(0o755)
    with view(BROWSER=str(tmp_path / "browser")) as served:
        assert subprocess.check_output(["cat", tmp_path / "opened"], timeout=60, text=True) == (
            served.address + "\n"
        )


def test_over_ssh_it_gives_the_line_that_forwards_the_port():
    with view(SSH_CONNECTION="192.0.2.1 50000 192.0.2.7 2222", USER="me") as served:
        forward = f"{served.port}:127.0.0.1:{served.port}"
        assert f"ssh -N -L {forward} -p 2222 me@192.0.2.7\n" in served.messages()


def test_the_window_that_is_proposed_for_a_large_trace_fits(merged, tmp_path):
    limit = 1  # In MB.
    assert len(merged) > 1.3e6
    with view("--no-open", "--warn-above", limit) as served:
        messages = served.messages()
    window = re.search(r"should fit: (--begin \d+ --end \d+)", messages)
    assert window.start() < messages.index("Open this address")
    run("merge", RIG, *window[1].split(), "-o", tmp_path / "cut")
    assert limit * 0.4e6 < (tmp_path / "cut").stat().st_size < limit * 1e6


def assert_shows_the_rig(served, tmp_path, *ports):
    with browser(tmp_path / "profile", [served.port, *ports]) as tab:
        tab.open(served.address)
        assert {"cpu_0", "cpu_1"} <= set(tab.wait_for_text("mcu").split())
        tab.screenshot(tmp_path / "viewer.png")
    assert served.process.wait(120) == 0


@pytest.mark.release_only
@needs_program("chromium")
@needs_viewer
def test_a_real_viewer_from_a_folder_shows_the_trace(tmp_path):
    with view("--no-open", ui=VIEWER) as served:
        assert_shows_the_rig(served, tmp_path)


@pytest.mark.exhaustive
@needs_program("chromium")
@needs_viewer
@pytest.mark.parametrize("port", [0, 9001])
def test_a_real_viewer_of_another_origin_shows_the_trace(tmp_path, port):
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except OSError:
        pytest.skip(f"port {port} is taken")
    files = functools.partial(http.server.SimpleHTTPRequestHandler, directory=VIEWER)
    with (
        serving(files) as web,
        view("--no-open", ui=f"http://127.0.0.1:{web}", port=port) as served,
    ):
        assert urlsplit(served.address).port == (web if port == 9001 else served.port)
        assert_shows_the_rig(served, tmp_path, web)
