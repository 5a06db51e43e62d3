"""`profile`, `coverage` and `view` in Python give what the commands give."""

import html
import sys
import urllib.request

import pytest
from answers.traced import needs_tools
from support import BUILD, run

sys.path.insert(0, str(BUILD / "python"))
tracebraid = pytest.importorskip("tracebraid._core") and pytest.importorskip("tracebraid")

pytestmark = needs_tools


@pytest.fixture(scope="module")
def timeline(soc):
    return tracebraid.open(*soc.inputs, image=list(soc.steps))


def test_profile(soc, timeline):
    def command(*options):
        return run("profile", *soc.arguments, "--weight", "instructions", *options).stdout

    profile = timeline.profile("instructions")
    assert (timeline.profile().weight, profile.weight) == ("time", "instructions")
    assert repr(profile) == command()
    assert profile.to_folded() == command("--format", "folded")
    assert html.escape(command("--format", "html")) in profile._repr_html_()
    assert profile.to_pprof().startswith(b"\x1f\x8b")
    jobs = [row for row in profile.functions() if row.function == "motor_job"]
    assert {(job.source, job.file, job.inlined) for job in jobs} == {("soc", "motor.c", False)}
    assert sum(job.total for job in jobs) == sum(soc.runs(soc.folder / "motor.elf").values())
    with pytest.raises(tracebraid.UsageError, match="weight"):
        timeline.profile("cycles")


def test_coverage(soc, timeline):
    coverage = timeline.coverage()
    assert coverage.to_lcov() == run("coverage", *soc.arguments, "--format", "lcov").stdout
    assert coverage.basis.instructions == sum(sum(steps.values()) for steps in soc.steps.values())
    motor = coverage.files["motor.c"]
    assert motor.functions["_start"] == 0 < motor.functions["motor_job"]
    branch = motor.branches[0]
    assert 0 < branch.taken + branch.not_taken <= motor.lines[branch.line]
    assert "motor.c" in coverage._repr_html_()


def test_view(timeline, tmp_path):
    timeline.merge(tmp_path / "merged.pftrace")
    view = timeline.view(ui="https://viewer.invalid", port=0)
    assert html.escape(view.address) in view._repr_html_()
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(view.address.split("url=")[1]) as response:
        assert response.read() == (tmp_path / "merged.pftrace").read_bytes()
    assert view.wait()
