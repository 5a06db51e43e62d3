"""The Perfetto traces of the corpus, and what the real trace processor made of them."""

import csv
import gzip

import pytest

from support import CORPUS

FOLDER = CORPUS / "perfetto"
# The trace processor's own versions disagree on these.
UNSETTLED = {"snapshot_sets_not_pooled", "machine_takes_trace_clock", "machine_snapshot_midway"}


def traces(*patterns, **marks):
    folders = (FOLDER, CORPUS / "more" / "perfetto")
    paths = [p for pattern in patterns for folder in folders for p in sorted(folder.glob(pattern))]
    return [pytest.param(p, id=p.name, **marks) for p in paths if p.stem not in UNSETTLED]


def expected(trace, kind):
    path = trace.with_name(f"{trace.name.split('.')[0]}.{kind}.csv.gz")
    if not path.exists():
        return []
    with gzip.open(path, "rt", errors="replace") as file:
        return list(csv.DictReader(file))
