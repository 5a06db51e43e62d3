"""`tracebraid clocks` as text, JSON and HTML."""

import json
import os
import random
import subprocess
from html.parser import HTMLParser

import pytest
from clock.devices import MS, RULE, US, Device, S, poisson, talk
from support import ROOT, needs_program, run

HOSTILE = '<img src=x onerror=alert(1)>\x1b[2J"&'


@pytest.fixture(scope="module")
def arguments(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("report"), random.Random(1)
    host, gateway = Device("host"), Device("gateway", start=50 * S, ppm=12)
    mcu, loner = Device("mcu", start=7 * S, ppm=-35), Device("loner")
    talk(rng, host, gateway, poisson(rng, 50, 20))
    talk(rng, gateway, mcu, poisson(rng, 50, 20), first=1 << 20)
    gateway.note(9 * S, "send", 1 << 30)
    mcu.note(9 * S - 3 * MS, "recv", 1 << 30)
    loner.note(S, "work")
    inputs = [device.write(folder) for device in (host, gateway, mcu)]
    return [*inputs, f"{HOSTILE.replace('=', ':')}={loner.write(folder)}", "--match", RULE]


def test_json(arguments):
    report = json.loads(run("clocks", "--json", *arguments).stdout)
    host, _, mcu, loner = report["clocks"]
    assert (report["reference"], host["evidence"], host["bound"]) == ("host/c", "reference", 0)
    assert mcu["path"] == ["mcu/c", "gateway/c", "host/c"]
    assert mcu["drift_ppm"] == pytest.approx(-35, abs=0.05)
    assert mcu["offset"] == pytest.approx(-7 * S + 35 * US, abs=10 * US)
    assert 40 * US < mcu["bound"] < 50 * US and mcu["rejected_pairs"] == 1
    assert (loner["evidence"], loner["bound"]) == ("none", None)
    link = next(link for link in report["links"] if link["from"] == "mcu/c")
    assert link["rejected"][0]["residual"] == pytest.approx(3 * MS, abs=US)
    assert link["sent"]["percentiles"][0] == pytest.approx(20 * US, abs=US)


def test_text(arguments):
    text = run("clocks", *arguments).stdout
    assert "\x1b" not in text
    for words in (
        "host/c is the reference",
        "mcu/c is placed on gateway/c by",
        "mcu/c -> gateway/c -> host/c",
        "ppm slow",
        "the rate changes by at most 1 ppm/s",
        "with a latency of -3 ms",
        "is unrelated to the reference",
        f"--match '{RULE}'",
    ):
        assert words in text


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = [], {}, ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes.update(attributes)
        assert not any("nan" in (value or "").split(",") for _, value in attributes)

    def handle_data(self, data):
        self.text += data

    def assert_complete(self):
        assert not {"script", "img", "link", "iframe"} & set(self.tags)
        assert not {"src", "href"} & self.attributes.keys()
        assert self.tags.count("figure") == 8
        for words in ("<img src:x", "Offset over time", "error band", "Drift", "Latency", "-3 ms"):
            assert words in self.text


@pytest.fixture
def page(arguments, tmp_path):
    run("clocks", *arguments, "--html", tmp_path / "clocks.html")
    return tmp_path / "clocks.html"


def test_html_stands_alone(page):
    Page(page.read_text()).assert_complete()


@pytest.mark.release_only
@needs_program("chromium")
def test_html_in_a_browser(page, tmp_path):
    command = ["chromium", "--headless", "--disable-gpu", "--disable-quic", "--no-first-run"]
    command += ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    command += [f"--user-data-dir={tmp_path / 'profile'}", "--enable-logging=stderr", "--dump-dom"]
    command += ["--no-sandbox"] * (os.geteuid() == 0)
    result = subprocess.run([*command, page.as_uri()], capture_output=True, text=True, timeout=120)
    Page(result.stdout).assert_complete()
    # The browser reports a malformed SVG attribute, or a blocked request, on its console.
    assert "CONSOLE" not in result.stderr


def test_a_counter_of_no_stated_rate_is_shown_at_its_measured_one():
    demo = ROOT / "examples" / "soc"
    report = json.loads(run("clocks", "--json", f"host={demo}/host.pftrace", demo / "soc").stdout)
    counter = report["clocks"][1]
    assert (counter["label"], counter["drift_ppm"]) == ("host/arm.coresight.timestamp", 0)
    assert counter["measured_frequency"] == pytest.approx(50e6, rel=1e-4)
    samples = report["links"][0]["samples"]
    assert samples[-1]["time"] - samples[0]["time"] == pytest.approx(2e9, rel=0.01)
    assert counter["offset"] == pytest.approx(samples[0]["offset"], rel=1e-6)
    assert max(abs(sample["drift_ppm"]) for sample in samples) < 0.1
