"""Conditions that reach the readers spare work, and never change an answer."""

import json
import random

import pytest
from data.samples import needs_duckdb
from output.recording import Recording
from support import run

pytestmark = needs_duckdb


@pytest.fixture(scope="module")
def traces(tmp_path_factory):
    folder = tmp_path_factory.mktemp("conditions")
    for source in ("one", "two"):
        log = Recording()
        for time in range(1500):
            log(time, ["a_b", "axb", "c", "c*"][time % 4], name="field", n=time)
        log.write(folder / source)
    return folder / "one", folder / "two"


def condition(rng, table, depth=2):
    if depth and rng.random() < 0.6:
        parts = (condition(rng, table, depth - 1) for _ in range(2))
        return f"{rng.choice(['', '', 'NOT '])}({rng.choice([' AND ', ' OR ']).join(parts)})"
    time, order = rng.randrange(1500), rng.choice(["<", "<=", "=", ">=", ">", "!="])
    return rng.choice(
        [
            f"{table}ts {order} {time}",
            f"{time}.5e0 {order} {table}ts",
            f"{table}ts BETWEEN {time} AND {time + 300}",
            f"{table}name {order} 'axb'",
            f"{table}name IN ('c', 'c*', 'field')",
            f"{table}name LIKE 'a_%'",
            f"{table}source {order} 'two'",
        ]
    )


@pytest.mark.slow
def test_every_query_has_the_answer_that_it_has_without_them(traces):
    rng, queries = random.Random(1), []
    for _ in range(12):
        plain, left, right = (condition(rng, table) for table in ("", "l.", "r."))
        table = rng.choice(["events", "c"])
        queries.append(f"SELECT count(*), sum(ts) FROM {table} WHERE {plain}")
        join = rng.choice(["JOIN", "LEFT JOIN", "ASOF JOIN"])
        on = "l.ts >= r.ts" if "ASOF" in join else "l.ts = r.ts + 1"
        queries.append(
            f"SELECT count(*), sum(r.ts) FROM axb l {join} a_b r ON l.source = r.source AND {on} "
            f"WHERE {left} AND {right}"
        )
    queries.append("SELECT (SELECT count(*) FROM events), count(*) FROM events WHERE ts < 5")
    queries.append("SELECT count(*) FROM events t(err, ts) WHERE ts = 0")

    def answers(sql):
        return run("query", "--format", "jsonl", sql, *traces).stdout.splitlines()

    # A statement that is no SELECT keeps all conditions from the readers.
    expected = answers(";".join(["SET threads = 1", *queries]))
    assert [line for sql in queries for line in answers(sql)] == expected
    assert len({next(iter(json.loads(line).values())) for line in expected}) > 10


@pytest.mark.parametrize(
    ("where", "is_read"),
    [("ts < 400", False), ("source = 'sound'", False), ("ts < 400 OR name = 'e'", True)],
)
def test_what_no_row_can_come_from_is_not_decoded(tmp_path, where, is_read):
    for source, start in [("sound", 0), ("garbled", 1000)]:
        log = Recording()
        for time in range(start, start + 100):
            log(time, "e")
        log.write(tmp_path / source)
    stream = tmp_path / "garbled" / "channel_0"
    stream.write_bytes(stream.read_bytes()[:-24] + b"\xff" * 24)
    sql = f"SELECT count(*) FROM events WHERE {where}"
    result = run("query", sql, tmp_path / "sound", tmp_path / "garbled")
    assert ("channel_0" in result.stderr) == is_read
