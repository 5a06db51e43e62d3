"""What the tests of `explain` share."""

import importlib.machinery
import importlib.util
import json
import sys
from collections import Counter

from support import ROOT, run

REQUESTS = ("--from", "app:request(id)", "--to", "app:done(id)")


def explain(*arguments):
    """The answer of `explain --json`, whose paths are checked to have no hole."""
    answer = json.loads(run("explain", "--json", *arguments).stdout)
    for episode in answer["episodes"]:
        time = episode["ts"]
        for step in episode["path"]:
            assert step["ts"] == time and step["dur"] > 0
            time += step["dur"]
        assert time == episode["ts"] + episode["dur"]
    return answer


def steps(episode, *keys):
    """Each step's duration and these keys. Neighbours that agree in them become one."""
    rows = []
    for step in episode["path"]:
        row = tuple(step[key] for key in keys)
        rows.append((step["dur"] + (rows.pop()[0] if rows and rows[-1][1:] == row else 0), *row))
    return rows


def spent(episode, *keys):
    total = Counter()
    for duration, *values in steps(episode, *keys):
        total[tuple(values)] += duration
    return total


def load_make_incident():
    """The workload as a module, to play other stories with."""
    path = ROOT / "tools" / "workloads" / "make-incident"
    loader = importlib.machinery.SourceFileLoader("make_incident", str(path))
    module = importlib.util.module_from_spec(importlib.util.spec_from_loader(loader.name, loader))
    sys.modules[loader.name] = module
    exec(compile(path.read_text(), path, "exec"), vars(module))
    return module
