"""Simulated incidents, against the simulator's own account of every request."""

import json

import pytest
from explain.incidents import REQUESTS, explain, load_make_incident, spent
from support import sweep, workload

TOLERANCE_NS = 50_000
CAUSE = ("source", "state", "thread", "by")


def fits(found, planted):
    return all(planted[key] in (None, found[key]) for key in CAUSE)


def assert_is_true(folder):
    truth = json.loads((folder / "truth.json").read_text())
    answer = explain(folder / "rig.toml", *REQUESTS)
    assert [episode["key"] for episode in answer["episodes"]] == [{"id": r["id"]} for r in truth]
    causes = {
        number: cause for cause in answer["summary"]["causes"] for number in cause["episodes"]
    }
    for number, (episode, request) in enumerate(zip(answer["episodes"], truth, strict=True)):
        found = {" ".join(key): time for key, time in spent(episode, "source", "state").items()}
        for key in {*found, *request["spent"]}:
            miss = abs(found.get(key, 0) - request["spent"].get(key, 0))
            assert miss <= TOLERANCE_NS, (request["id"], key)
        if request["cause"]:
            largest = spent(episode, *CAUSE).most_common(1)[0][0]
            assert fits(dict(zip(CAUSE, largest, strict=True)), request["cause"]), request["id"]
            assert fits(causes[number], request["cause"]), request["id"]
    assert len(causes) <= 1.05 * sum(request["cause"] is not None for request in truth)


@pytest.mark.parametrize("seed", sweep([1, 2, 3, 4, 5], 1))
@pytest.mark.slow
def test_every_request_of_the_incident(tmp_path, seed):
    workload("make-incident", tmp_path, "--seed", seed)
    assert_is_true(tmp_path)


@pytest.mark.parametrize("way_back", ["the same"])
@pytest.mark.slow
def test_four_devices_with_every_fault_on_each(tmp_path, way_back):
    sim = load_make_incident()
    host = sim.Linux("host", start=81_000 * sim.MS, ppm=0, bystanders=["backup"])
    gate = sim.Linux("gate", start=500 * sim.MS, ppm=21, bystanders=["updater"])
    hub = sim.Zephyr("hub", start=3 * sim.MS, ppm=-37, bystanders=["shell"])
    motor = sim.Zephyr("motor", start=900 * sim.MS, ppm=12, bystanders=["shell"])
    route = [host, gate, hub, motor, *([hub, gate] if way_back == "the same" else []), host]
    hops = list(enumerate(zip(route, route[1:], strict=False)))
    kinds = ["wire", "late", "code", "busy", "storm", "lock", "disk"]

    def story(request):
        request.run(host, 40 * sim.US)
        for hop, (sender, to) in hops:
            thread = "client" if to is host else "server"
            request.send(sender, f"tx{hop}")
            request.deliver(sender, to, thread, f"rx{hop}", f"wire{hop}", f"late{hop}", "hog")
            request.run(to, 60 * sim.US, f"code{hop}")
            request.preempt(to, "greedy", f"busy{hop}")
            request.storm(to, f"storm{hop}")
            request.wait_for_lock(to, to.bystanders[0], f"lock{hop}")
            request.sleep(to, f"disk{hop}")

    def side(machine, what):
        is_linux = isinstance(machine, sim.Linux)
        return f"app:{what}(id)" if is_linux else f"named_event(name={what}, arg0)"

    rules = [f"{side(a, f'tx{hop}')} -> {side(b, f'rx{hop}')}" for hop, (a, b) in hops]
    faults = [f"{kind}{hop}" for hop, _ in hops for kind in kinds]
    sim.simulate(tmp_path, 1, 20 * len(faults), [host, gate, hub, motor], faults, story, rules)
    assert_is_true(tmp_path)
