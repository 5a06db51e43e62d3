"""`explain` in Python gives what the command gives, and events have an identity."""

import html
import pickle
import sys

import pytest
from data.samples import DEMO
from explain.incidents import explain
from support import BUILD

sys.path.insert(0, str(BUILD / "python"))
tracebraid = pytest.importorskip("tracebraid._core") and pytest.importorskip("tracebraid")


@pytest.fixture(scope="module")
def timeline():
    return tracebraid.open(DEMO, from_="request(id)", to="done(id)")


def test_episodes_and_causes_are_those_of_the_json(timeline):
    answer = explain(DEMO, "--from", "request(id)", "--to", "done(id)")
    explanation = timeline.explain()
    for episode, expected in zip(explanation, answer["episodes"], strict=True):
        steps = [step._asdict() for step in episode.path]
        assert steps == [{"latency_err": None, **step} for step in expected["path"]]
        assert {**episode._asdict(), "path": None} == {**expected, "path": None}
    assert [cause._asdict() for cause in explanation.causes] == answer["summary"]["causes"]
    assert explanation.worst.dur == answer["summary"]["max"]
    assert explanation[-1].key == {"id": 50}
    assert repr(explanation).startswith("7 of 50 episodes")
    assert html.escape(explanation.to_html()) in explanation._repr_html_()


def test_paths_of_the_options_and_of_an_explanation(timeline):
    pytest.importorskip("pyarrow")
    explanation = timeline.explain("request(id)", "done(id)")
    table = timeline.paths.to_arrow()
    assert table.equals(explanation.paths.to_arrow())
    assert sum(table["dur"].to_pylist()) == sum(episode.dur for episode in explanation)
    assert len(timeline.explain(slice="camera_job")) == 50
    with pytest.raises(tracebraid.UsageError, match="request"):
        timeline.explain("reqest(id)", "done(id)")


def test_a_timeline_shows_its_sources(timeline):
    shown = timeline._repr_html_()
    assert shown.startswith("<iframe")
    assert all(source in shown for source in ("host", "soc", "mcu"))


def test_an_id_names_one_event_in_any_window(tmp_path):
    times = [1, 2, 2, 2, 2, 3]
    names = "aababa"
    trace = tmp_path / "instants.json"
    instants = (
        f'{{"ph":"i","ts":{ts},"pid":1,"tid":1,"name":"{name}","args":{{"n":{n}}}}}'
        for n, (ts, name) in enumerate(zip(times, names, strict=True))
    )
    trace.write_text(f"[{','.join(instants)}]")
    whole = {event.id: event.fields["n"] for event in tracebraid.open(trace)}
    assert [each.repeat for each in whole] == [0, 0, 0, 1, 1, 0]
    part = list(tracebraid.open(trace, begin=2000, event="b"))
    assert [whole[event.id] for event in part] == [event.fields["n"] for event in part] == [2, 4]
    assert pickle.loads(pickle.dumps(part[1])).id == part[1].id
    assert len(part[1]) == 7  # Programs unpack it.
