"""Dask gives what `print` shows, on a cluster of worker processes on loopback."""

import os
import signal

import pandas
import pytest
from data.samples import DEMO, REAL_TRACES, RULE, by_name, printed, with_json_parsed, write_instants
from distributed import Client, LocalCluster
from output.tracers import write_rig
from support import workload
from support.notes_trace import write_notes

import tracebraid
import tracebraid.dask

pytestmark = pytest.mark.filterwarnings("ignore::tracebraid.TraceWarning")


@pytest.fixture(scope="module", autouse=True)
def client():
    with (
        LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
        ) as cluster,
        Client(cluster) as client,
    ):
        yield client


def records(frame):
    return [
        {key: None if value is pandas.NA else value for key, value in row.items()}
        for row in frame.to_dict("records")
    ]


@pytest.mark.parametrize("trace", ["chain", *REAL_TRACES], indirect=True)
def test_the_partitions_of_one_rig_are_the_events_of_print(trace):
    expected = printed(trace)
    frame = tracebraid.dask.read(trace, rows_per_partition=len(expected) // 5 + 1)
    assert frame.npartitions > 1
    assert with_json_parsed(records(frame.compute())) == expected


def test_workers_are_sent_the_clocks_and_do_not_solve_them(chain):
    job = tracebraid.dask._Job(None, tracebraid.dask.Rig.of(chain, {}), "events")
    timeline = tracebraid.Timeline(tracebraid.dask._survey(job, 1000).job.rig.open())
    assert timeline.messages.to_arrow().num_rows == 0
    assert [event._asdict() for event in timeline] == printed(chain)


def test_workers_get_the_epochs_of_a_counter_that_was_reset(tmp_path):
    workload("make-rig", "reboot", tmp_path / "rig", "--seed", 1, "--seconds", 20)
    frame = tracebraid.dask.read(tmp_path / "rig", match=RULE, rows_per_partition=500)
    assert with_json_parsed(records(frame.compute())) == printed(tmp_path / "rig", "--match", RULE)


def test_workers_get_the_clock_model_and_the_window():
    frame = tracebraid.dask.read(DEMO, clock_model="perfetto", begin="+1s", rows_per_partition=4000)
    expected = printed(DEMO, "--clock-model", "perfetto", "--begin", "+1s")
    assert with_json_parsed(records(frame.compute())) == expected != []


def test_a_worker_is_killed_in_mid_run(chain, client, tmp_path):
    def die_once(part, partition_info):
        if partition_info["number"] == 5 and not (tmp_path / "killed").exists():
            (tmp_path / "killed").write_text(str(os.getpid()))
            os.kill(os.getpid(), signal.SIGKILL)
        return part

    workers = client.run(os.getpid).values()
    frame = tracebraid.dask.read(chain, rows_per_partition=400)
    result = frame.map_partitions(die_once, meta=frame._meta).compute()
    assert int((tmp_path / "killed").read_text()) in workers
    assert with_json_parsed(records(result)) == printed(chain)


def test_many_rigs_give_the_counts_and_sums_of_print(chain, shapes, monkeypatch):
    monkeypatch.chdir(chain.parent)  # The workers stay where they are.
    rigs = {"whole": chain.name, "mcu": "rig/mcu", "silent": shapes}
    frame = tracebraid.dask.read_rigs(rigs, "msg_send", rows_per_partition=500)
    totals = frame.groupby("rig")["msg_id"].agg(["count", "sum"]).compute().to_dict("index")
    expected = {}
    for name in "whole", "mcu":
        sent = by_name(printed(chain.parent / rigs[name]))["msg_send"]
        expected[name] = {"count": len(sent), "sum": sum(row["fields"]["msg_id"] for row in sent)}
    assert totals == expected
    assert len(frame[["rig"]].compute()) == sum(each["count"] for each in expected.values())


def test_messages_of_many_rigs(chain):
    frame = tracebraid.dask.read_rigs({"a": chain, "b": chain}, "messages")
    latencies = tracebraid.open(chain).messages.to_pandas()["latency"]
    assert frame["latency"].sum().compute() == 2 * latencies.sum() > 0


def test_windows_and_rigs_of_different_shapes_share_their_columns(shapes, tmp_path):
    whole = tracebraid.open(shapes).event("*").to_pandas().drop(columns="ratio")  # It has a NaN.
    cut = tracebraid.dask.read(shapes, table="*", rows_per_partition=1)
    assert cut.npartitions == 4
    assert records(cut.compute().drop(columns="ratio")) == records(whole)

    first = write_instants(tmp_path / "a", ("e", {"value": 1}))
    second = write_instants(tmp_path / "b", ("e", {"value": "one", "more": 0.5}))
    frame = tracebraid.dask.read_rigs([first, second], "e")[["value", "more"]].compute()
    assert records(frame) == [{"value": "1", "more": None}, {"value": '"one"', "more": 0.5}]


def test_a_name_that_no_rig_has_is_an_error(shapes):
    with pytest.raises(tracebraid.UsageError, match="absent"):
        tracebraid.dask.read(shapes, table="absent")


@pytest.mark.parametrize("table", ["events", "slices", "even"])
def test_damage_that_a_worker_finds_reaches_the_user(table, tmp_path):
    trace = write_notes(tmp_path / "cut", range(10))
    os.truncate(trace / "stream0", 60)
    with pytest.warns(tracebraid.TraceWarning, match="^night: .*stream0"):
        tracebraid.dask.read_rigs({"night": trace}, table)


def test_the_models_tables_are_those_of_sql(tmp_path):
    rig = write_rig(tmp_path)
    timeline = tracebraid.open(rig)
    for name in ["threads", "model.sched", "thread_states", "counters", "flows"]:
        frame = tracebraid.dask.read(rig, table=name).compute()
        expected = timeline.query(f"FROM {name}").to_arrow().to_pylist()
        assert getattr(timeline, name.split(".")[-1]).to_arrow().to_pylist() == expected != []
        assert frame.to_dict("list")["source"] == [row["source"] for row in expected]
