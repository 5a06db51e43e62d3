"""CTF 1.8 metadata: types, scopes, what 1.8.1 added, and the limits."""

import json
import random
import struct
import subprocess

import pytest
from support import capped, events, needs_program, run
from support.ctf_traces import TRACE, TYPES, one_event, packetized, write


def fields_of(folder, metadata, data):
    return [event["fields"] for event in events(write(folder, metadata, stream=data))]


def text_of(folder):
    return run("print", "--format", "babeltrace", folder).stdout


def refusal(folder, metadata, data=b"", **options):
    return run("check", write(folder, metadata, stream=data), status=1, **options).stderr


@pytest.mark.parametrize("order", ["le", "be"])
@pytest.mark.parametrize("seed", range(4))
def test_integers_of_every_width_and_alignment(tmp_path, order, seed):
    rng = random.Random(seed)
    shapes = [
        (bits, rng.choice([1, 1, 1, 2, 4, 8, 16, 64]), rng.random() < 0.5)
        for bits in rng.sample(range(1, 65), 64)
    ] + [(8, 8, False)]
    stream, expected = "", []
    for _ in range(3):
        stream += "0" * (-len(stream) % max(align for _, align, _ in shapes))
        expected.append({})
        for index, (bits, align, signed) in enumerate(shapes):
            value = rng.getrandbits(bits)
            digits = f"{value:0{bits}b}"
            stream += "0" * (-len(stream) % align) + (digits if order == "be" else digits[::-1])
            expected[-1][f"f{index}"] = value - (value >> (bits - 1) << bits if signed else 0)
    octets = [stream[at : at + 8] for at in range(0, len(stream), 8)]
    data = bytes(int(octet if order == "be" else octet[::-1], 2) for octet in octets)
    members = "".join(
        f"integer {{ size = {bits}; align = {align}; signed = {int(signed)}; "
        f"byte_order = {order}; }} f{index};"
        for index, (bits, align, signed) in enumerate(shapes)
    )
    assert fields_of(tmp_path, one_event(members), data) == expected


def test_reals_text_and_nested_values(tmp_path):
    members = """
        floating_point { exp_dig = 5; mant_dig = 11; } half;
        floating_point { exp_dig = 8; mant_dig = 24; byte_order = be; } single;
        floating_point { exp_dig = 11; mant_dig = 53; } whole;
        integer { size = 8; encoding = UTF8; } padded[6];
        string free;
        u8 rows;
        struct { u8 n; u16 items[n]; } table[rows];
        enum : u8 { number, words } kind;
        variant <kind> { u8 number; string words[2]; } choice;
    """
    data = struct.pack("<e", -1.5) + struct.pack(">f", 0.25) + struct.pack("<d", 1e100)
    data += b"ab\0xyz" + b"long " * 20 + b"\0" + b"\2\0\2\1\0\2\0" + b"\1a\0b\0"
    assert fields_of(tmp_path, one_event(members), data) == [
        {
            "half": -1.5,
            "single": 0.25,
            "whole": 1e100,
            "padded": "ab",
            "free": "long " * 20,
            "rows": 2,
            "table": [{"n": 0, "items": []}, {"n": 2, "items": [1, 2]}],
            "kind": 1,
            "choice": {"words": ["a", "b"]},
        }
    ]


def test_type_names_are_lexical_and_may_have_several_words(tmp_path):
    before = "typealias u16 := unsigned long; typealias u32 := void *; typedef u8 word, pair[2];"
    members = "word a; struct { typedef u16 word; word b; } s; unsigned long c; void *p; pair q;"
    assert fields_of(tmp_path, one_event(members, before), b"\1\2\0\3\0\4\0\0\0\5\6") == [
        {"a": 1, "s": {"b": 2}, "c": 3, "p": 4, "q": [5, 6]}
    ]


def test_a_length_binds_where_its_type_is_defined(tmp_path):
    members = "u8 n; typedef struct { u8 v[n]; } list; struct { u8 n; list inner; } outer;"
    [fields] = fields_of(tmp_path, one_event(members), b"\1\3\7")
    assert fields["outer"] == {"n": 3, "inner": {"v": [7]}}


def test_paths_into_each_earlier_scope(tmp_path):
    metadata = f"""{TYPES}
        trace {{ major = 1; minor = 8; byte_order = le; packet.header := struct {{ u8 a; }}; }};
        stream {{
            packet.context := struct {{ u8 b; string label; }};
            event.header := struct {{ u8 id; }};
            event.context := struct {{ struct {{ u8 d; }} s; }};
        }};
        event {{ name = e; id = 1; context := struct {{ u8 e; }}; fields := struct {{
            u8 f; u8 va[trace.packet.header.a]; u8 vb[stream.packet.context.b];
            u8 vc[stream.event.header.id]; u8 vd[stream.event.context.s.d];
            u8 ve[event.context.e]; u8 vf[event.fields.f];
        }}; }};"""
    [event] = events(write(tmp_path, metadata, stream=b"\2\3core\0\1\4\5\6" + bytes(21)))
    assert [len(event["fields"]["v" + name]) for name in "abcdef"] == [2, 3, 1, 4, 5, 6]
    assert event["context"] == {"b": 3, "label": "core", "s": {"d": 4}, "e": 5}


def test_a_label_after_a_range_takes_the_next_value(tmp_path):
    write(tmp_path, one_event("enum : u8 { A = 0 ... 4, B } x;"), stream=b"\1\5")
    assert text_of(tmp_path).splitlines() == [
        'e: { x = ( "A" : container = 1 ) }',
        'e: { x = ( "B" : container = 5 ) }',
    ]


def test_one_leading_underscore_is_dropped_unless_names_would_clash(tmp_path):
    members = "u8 __v_length; u8 _v[__v_length]; u8 _event; u8 _x; u8 x;"
    assert fields_of(tmp_path, one_event(members), b"\1\2\3\4\5") == [
        {"_v_length": 1, "v": [2], "event": 3, "_x": 4, "x": 5}
    ]


def test_env_is_kept_and_can_give_a_length(tmp_path):
    metadata = one_event("u8 v[env.lanes];") + 'env { lanes = 2; board = "r\\x65v\\102"; k = -1; };'
    assert fields_of(tmp_path, metadata, b"\7\10") == [{"v": [7, 8]}]
    summary = json.dumps(json.loads(run("info", "--json", tmp_path).stdout))
    assert '{"lanes": 2, "board": "revB", "k": -1}' in summary


def test_a_string_ends_at_a_nul_and_a_hexadecimal_escape_at_a_whole_byte(tmp_path):
    write(tmp_path, one_event("u8 x;") + r'env { a = "\x0231\x41B\0unseen"; };', stream=b"\1")
    assert '"a": "#1AB"' in run("info", "--json", tmp_path).stdout


def test_loglevel_is_accepted_and_its_draft_form_warns(tmp_path):
    def check(level):
        metadata = f"{TYPES}{TRACE}event {{ name = e; {level} fields := struct {{ u8 x; }}; }};"
        return run("check", write(tmp_path, metadata, stream=b"\1"))

    assert check("loglevel = 13;").stderr == ""
    draft = check("loglevel.identifier = debug; loglevel.value = 13;")
    assert "line 7" in draft.stderr and "draft" in draft.stderr
    assert draft.stdout.startswith("1 event")


PLAIN = one_event("u8 x;")


@pytest.mark.parametrize(
    "metadata",
    [
        PLAIN.replace("\n", "\r\n"),
        "\ufeff" + PLAIN,
        PLAIN.removeprefix("/* CTF 1.8 */\n"),
        packetized(PLAIN, piece=7),
        packetized(PLAIN.replace("= le", "= be"), order=">"),
    ],
    ids=["crlf", "bom", "no signature", "packets that split tokens", "big-endian packets"],
)
def test_forms_of_the_metadata_file(tmp_path, metadata):
    assert fields_of(tmp_path, metadata, b"\1\2") == [{"x": 1}, {"x": 2}]
    assert run("check", tmp_path / "metadata").stderr == ""


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ("integer { size = 128; } x;", "line 8: an integer of 128 bits is not supported"),
        ("floating_point { exp_dig = 15; mant_dig = 113; } x;", "exp_dig 15 and mant_dig 113"),
        ("u8 v[n]; u8 n;", 'line 8: the length "n" does not name an earlier integer field'),
        ("u8 v[env.missing];", 'is no length in "env"'),
        ("u24 x;", 'line 8: the type "u24" is not declared'),
        ("u8 x\nu8 y;", 'line 9: expected ";", but found "u8"'),
        ("struct {" * 100_000, "nest more than 64 deep"),
        ("u8 x" + "[1]" * 100 + ";", "nest more than 64 deep"),
    ],
    ids=lambda value: value[:24],
)
def test_bad_metadata_is_refused_with_its_line(tmp_path, members, message):
    assert message in refusal(tmp_path, one_event(members))


@pytest.mark.release_only
@pytest.mark.parametrize(
    ("members", "length", "message"),
    [
        ("u32 v[n];", 10**7, "runs past the end"),
        ("u32 v[n];", 2**32 - 1, "runs past the end"),
        ("u64 v[n];", 2**61, "runs past the end"),
        ("string v[n];", 2**40, "runs past the end"),
        ("struct {} v[n];", 2**40, "over the limit"),
        ("struct {} v[n][n][n];", 1000, "over the limit"),
        ("t40 v;", 0, "more than 500000 fields"),
    ],
)
def test_lengths_are_checked_before_anything_is_allocated(tmp_path, members, length, message):
    doubling = "typedef u8 t0;" + "".join(
        f"typedef struct {{ t{level} a; t{level} b; }} t{level + 1};" for level in range(40)
    )
    metadata = one_event("u64 n;" + members, doubling)
    data = struct.pack("<Q", length) + bytes(64)
    cap = capped(memory_mib=400)
    assert message in refusal(tmp_path, metadata, data, preexec_fn=cap, timeout=20)


def test_metadata_over_the_size_limit_is_refused(tmp_path):
    with (write(tmp_path, PLAIN) / "metadata").open("ab") as metadata:
        metadata.truncate(65 << 20)
    assert "limit for CTF metadata" in run("check", tmp_path, status=1).stderr


@needs_program("babeltrace2")
def test_an_empty_string_is_empty_where_babeltrace2_repeats_an_old_one(tmp_path):
    """babeltrace2 2.0 reuses its field objects, and does not clear the text of an empty one."""
    write(tmp_path, one_event("string s;"), stream=b"old\0" * 100 + b"\0" * 100)
    assert text_of(tmp_path) == 'e: { s = "old" }\n' * 100 + 'e: { s = "" }\n' * 100
    peer = subprocess.run(["babeltrace2", tmp_path], capture_output=True, text=True, check=True)
    assert peer.stdout.replace('"old"', '""') == text_of(tmp_path).replace('"old"', '""')
