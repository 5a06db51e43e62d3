"""A flaw in the metadata costs only the events that it concerns, and fails `check`."""

import pytest
from support import ctf2_traces, events, run
from support.ctf_traces import TRACE, TYPES, write

STREAM = "stream { event.header := struct { u8 id; }; };\n"
EVENT = "event { name = a; id = 1; fields := struct { u8 x; u8 y; }; };\n"
CLOCK = "clock { name = c; freq = 1000; };\n"
SOUND = TYPES + TRACE + CLOCK + STREAM + EVENT
DATA = b"\1\2\3" * 10


@pytest.mark.parametrize(
    ("metadata", "words"),
    [
        (SOUND + EVENT, "line 10: this is declared twice, word for word"),
        (SOUND + EVENT.replace("; ", "; /* again */\n"), "word for word"),
        (SOUND + STREAM, "word for word"),
        (SOUND + CLOCK, "word for word"),
        (SOUND + "struct s { u8 a; }; struct s { u8 a; };", "word for word"),
        (SOUND + SOUND, "word for word"),
        (SOUND.replace("id = 1;", "id = 1; id = 1;"), '"id" must be set only once'),
        (SOUND.replace("u8 y", "u8 x"), 'the field "x" is declared twice'),
        (SOUND.replace("u8 y", "u8 event"), '"event" is a keyword'),
        (SOUND.replace(CLOCK, CLOCK[:-2] + "\n"), 'a ";" is missing'),
        (SOUND + ";", 'a ";" stands alone'),
        (SOUND.replace("freq", 'uuid = "none"; freq'), "must be a UUID"),
        (SOUND + "typealias u24 := colour;", 'the type "u24" is not declared'),
        (SOUND + "event { name = b; id = 2; fields := struct { u24 z; }; };", '"u24" is not'),
        (SOUND + "event { name = b; id = 2; }; event { name = c; id = 2; };", "have the id 2"),
        (SOUND + "event { name = b; id = 2; stream_id = 4; };", "no stream has the id 4"),
    ],
    ids=lambda value: "" if "\n" in value else value[:30],
)
def test_every_event_is_read_past_a_harmless_flaw(tmp_path, metadata, words):
    write(tmp_path, metadata, stream=DATA)
    assert [list(event["fields"].values()) for event in events(tmp_path)] == [[2, 3]] * 10
    assert words in run("check", tmp_path, status=1).stderr


@pytest.mark.parametrize(
    ("metadata", "words"),
    [
        (SOUND + EVENT.replace("u8 y", "u16 y"), "two events of one stream have the id 1"),
        (SOUND + CLOCK.replace("1000", "2000"), 'the clock "c" is declared twice'),
        (SOUND + "typealias integer { size = 16; } := u8;", 'the type "u8" is declared twice'),
        (SOUND.replace("u8 y", "u8 x; u8 v[x]"), 'two earlier fields are named "x"'),
    ],
    ids=["event", "clock", "type", "length"],
)
def test_nothing_is_guessed_where_declarations_disagree(tmp_path, metadata, words):
    assert words in run("print", write(tmp_path, metadata, stream=DATA), status=1).stderr


def test_a_repeated_fragment_and_a_bad_one_in_ctf_2(tmp_path):
    sound = ctf2_traces.one_event(x=ctf2_traces.integer(8))
    bad = '\x1e{"type": "event-record-class", "id": 7, "payload-field-class": "missing"}'
    write(tmp_path, sound + sound[sound.rindex("\x1e") :] + bad, stream=b"\5")
    assert [event["fields"] for event in events(tmp_path)] == [{"x": 5}]
    warnings = run("check", tmp_path, status=1).stderr
    assert "word for word" in warnings and 'the alias "missing" is not declared' in warnings
