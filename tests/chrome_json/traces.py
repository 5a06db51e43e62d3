"""Chrome JSON traces for tests and benchmarks."""

import json
import random


def event(ph, ts, name="work", pid=1, tid=2, **keys):
    return {"ph": ph, "ts": ts, "name": name, "pid": pid, "tid": tid, **keys}


def named(name, pid, tid=None):
    kind = "process_name" if tid is None else "thread_name"
    return {"ph": "M", "name": kind, "pid": pid, "tid": tid or 0, "args": {"name": name}}


def busy(rounds):
    """Requests that a client sends to a server, with every common phase."""
    rng = random.Random(1)
    yield from (named("client", 1), named("main", 1, 2), named("server", 3), named("worker", 3, 2))
    for n in range(rounds):
        ts = 1000 + 100 * n
        shape = {"dims": [[rng.randrange(4096), 3], []], "kind": {"of": "tensor"}}
        yield event("b", ts, "request", cat="net", id=hex(n))
        yield event("X", ts + 2.5, "encode", dur=3.25, cat="cpu", args={"n": n, **shape})
        yield event("s", ts + 7, "rpc", cat="net", id=n)
        yield event("X", ts + 2.5, "send", dur=10, cat="cpu", args={"to": "server", "ok": True})
        yield event("B", ts + 20, "serve", pid=3, cat="cpu", args={"size": rng.randrange(10**6)})
        yield event("f", ts + 21, "rpc", pid=3, cat="net", id=n, bp="e")
        yield event("i", ts + 25, "hit", pid=3, s="t")
        yield event("C", ts + 30, "queue", pid=3, args={"length": n % 7, "load": n % 5 / 4})
        yield event("E", ts + 40, "serve", pid=3, cat="cpu")
        yield event("e", ts + 50, "request", cat="net", id=hex(n))


def as_object(events):
    return '{"traceEvents":[\n' + ",\n".join(map(json.dumps, events)) + '\n],"unit":"ns"}\n'


def saved(folder, content, name="trace.json"):
    """`content` is text, bytes, or events for the object form."""
    text = content if isinstance(content, str | bytes) else as_object(content)
    (folder / name).write_bytes(text.encode() if isinstance(text, str) else text)
    return folder / name
