"""The pins of a logic analyser, in the model's tables."""

from data.samples import needs_duckdb
from logic.recordings import PINS, saved
from support.tables import rows

pytestmark = needs_duckdb


def test_a_pin_is_a_counter_and_its_declared_level_a_slice(tmp_path):
    saved(tmp_path, PINS + "#0 0! 1# #10 1! #20 0# #30 0! #40 x# #50 1!\n")
    levels = '[[level]]\nsignal = "D0"\n[[level]]\nsignal = "D1"\nactive = "low"\nname = "select"\n'
    rig = saved(tmp_path, 'version = 1\n[[input]]\npath = "la"\n' + levels, "rig.toml")
    assert rows("SELECT ts, value FROM counters WHERE name = 'D1' ORDER BY ts", rig) == [
        (0, 1),
        (20_000, 0),
    ]
    assert rows("SELECT name, ts, dur FROM slices ORDER BY ts", rig) == [
        ("D0", 10_000, 20_000),
        ("select", 20_000, 20_000),
        ("D0", 50_000, None),
    ]
