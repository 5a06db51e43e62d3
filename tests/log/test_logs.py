"""Logs that are known by their content, and those that a rig file describes."""

import json
from datetime import datetime

import pytest
from output.viewer import ask
from support import CORPUS, events, needs_corpus, needs_perfetto_sql, run
from support.manifests import assert_as_listed, cases, manifest

S, MS, US = 10**9, 10**6, 10**3


def unix(text):
    return int(datetime.fromisoformat(text + "+00:00").timestamp()) * S


T = unix("2019-05-09 20:02:30")
DATED = "--year", "log=2019", "--zone", "log=UTC"


def saved(folder, text, name="log"):
    (folder / name).write_bytes(text.encode("latin-1"))
    return folder / name


def rig(folder, text, keys, tables=""):
    saved(folder, text)
    return saved(folder, f'version = 1\n[[input]]\npath = "log"\n{keys}\n{tables}', "rig.toml")


def times(*arguments):
    return [event["ts"] for event in events(*arguments)]


def messages(*arguments):
    return [event["fields"]["message"] for event in events(*arguments)]


def clock_names(path):
    (source,) = json.loads(run("info", "--json", path).stdout)["sources"]
    return [clock["name"] for clock in source["clocks"]]


@needs_corpus
@pytest.mark.parametrize(
    "row", cases(row for row in manifest("logs") if "needs a pattern" not in row["oracle"])
)
def test_the_corpus_has_its_counts_and_times(row):
    assert_as_listed(row, "log")


@needs_corpus
def test_a_log_of_no_known_kind_needs_a_pattern():
    path = CORPUS / "logs" / "cloud-init.log"
    assert "pattern" in run("check", path, status=1).stderr
    pattern = r"c=^(?P<time>\S+ \S+) - (?P<tag>\S+)\[(?P<level>\w+)\]: (?P<message>.*)"
    found = events(f"c={path}", "--pattern", pattern, "--zone", "c=UTC")
    assert (len(found), found[0]["ts"]) == (937, T + 8599 * MS)


@pytest.mark.parametrize(
    ("line", "ts", "level", "tag", "ids"),
    [
        ("[    1.500000] a: b", 1500 * MS, "", "kernel", []),
        ("<3>[    1.500000][  T42] a: b", 1500 * MS, "error", "kernel", [42]),
        ("kern  :warn  : [    1.500000 <    0.000010>] a: b", 1500 * MS, "warning", "kernel", []),
        ("[Thu May  9 20:02:30 2019] a: b", T, "", "kernel", []),
        ("2019-05-09T22:02:30,000001+02:00 a: b", T + US, "", "kernel", []),
        ("14,339,1500000,-;a: b", 1500 * MS, "info", "kernel", []),
        ("May 09 20:02:30 host sshd[7]: a: b", T, "", "sshd", [7]),
        ("May  9 20:02:30.000001 host sudo: a: b", T + US, "", "sudo", []),
        ("2019-05-09T19:02:30-0100 host kernel: a: b", T, "", "kernel", []),
        ("Thu 2019-05-09 20:02:30 UTC host a.service[7]: a: b", T, "", "a.service", [7]),
        ("Thu 2019-05-09 20:02:30 GET host sshd[7]: a: b", T, "", "sshd", [7]),
        ("[    1.500000] host sshd[7]: a: b", 1500 * MS, "", "sshd", [7]),
        ("1557432150.000001 sshd[7]: a: b", T + US, "", "sshd", [7]),
        ("05-09 20:02:30.001    7    8 W My:Tag  : a: b", T + MS, "warning", "My:Tag", [7, 8]),
        ("05-09 20:02:30.001 root    7    8 F T: a: b", T + MS, "fatal", "T", [7, 8]),
        ("2019-05-09 21:02:30.000000001 +0100 1000 7 8 V T: a: b", T + 1, "verbose", "T", [7, 8]),
        ("     1.500     7     8 D T: a: b", 1500 * MS, "debug", "T", [7, 8]),
        ("05-09 20:02:30.001 E/T(x)  (    7): a: b", T + MS, "error", "T(x)", [7]),
        ("[ 05-09 20:02:30.001     7:    8 I/T  ]\na: b\n", T + MS, "info", "T", [7, 8]),
        ("05-09 20:02:30.001 E/T  (10086:    7): a: b", T + MS, "error", "T", [7]),
        ("[ 05-09 20:02:30.001 radio:    7:    8 I/T:x ]\na: b\n", T + MS, "info", "T:x", [7, 8]),
        ("2019-05-09 20:02:30.001  7-8  T   com.app   I  a: b", T + MS, "info", "T", [7, 8]),
        (
            "[100:00:01.002,003] \x1b[1;31m<err> net: a: b\x1b[0m",
            360_001_002_003 * US,
            "error",
            "net",
            [],
        ),
        ("[    1.500000] <dbg> [  0 main] net: a: b", 1500 * MS, "debug", "net", []),
        ("[2019-05-09 20:02:30.001,002] <wrn> net: a: b", T + 1002 * US, "warning", "net", []),
        ("\x1b[0;32mI (1500) wifi:a: b\x1b[0m", 1500 * MS, "info", "wifi", []),
        ("W (19-05-09 20:02:30.001) wifi: a: b", T + MS, "warning", "wifi", []),
        ("[WARN] [1557432150.000000001] [talker]: a: b", T + 1, "warning", "talker", []),
        (
            "1557432151.1234567 [t-1] [INFO] [1557432150.000000001] [t]: a: b",
            T + 1,
            "info",
            "t",
            [],
        ),
        ("1557432150.0000010 [ERROR] [launch]: a: b", T + US, "error", "launch", []),
    ],
)
def test_known_forms(tmp_path, line, ts, level, tag, ids):
    (event,) = events(saved(tmp_path, line + "\r\n"), *DATED)
    assert event["fields"] == {"level": level, "tag": tag, "message": "a: b"}
    assert (event["name"], event["ts"], list(event["context"].values())) == ("log", ts, ids)


def test_the_journal_as_json(tmp_path):
    entry = {"__REALTIME_TIMESTAMP": str(T // US), "_COMM": "c", "PRIORITY": "4", "_PID": "7"}
    rows = [
        {**entry, "MESSAGE": "a\nb", "SYSLOG_IDENTIFIER": "s"},
        {**entry, "MESSAGE": [*b"\x1b[1mc"]},
    ]
    found = events(saved(tmp_path, "".join(json.dumps(row) + "\n" for row in rows)))
    assert [(event["ts"], *event["fields"].values()) for event in found] == [
        (T, "warning", "s", "a\nb"),
        (T, "warning", "c", "c"),
    ]


def test_a_console_with_a_prompt_noise_and_a_lost_line_end(tmp_path):
    path = saved(
        tmp_path,
        "\xfe\0\0[00:00:01.000,000] <inf> a: one\r\n  02 03 |..\r\n\xff\x81\0\xf3\r\nuart:~$ \r\n"
        "\x1b[1;32muart:~$ \x1b[m\x1b[8D\x1b[J[00:00:02.000,000] <inf> a: two"
        "[00:00:03.000,000] <inf> a: since [00:00:01.000,000] <inf> a: one\r\n"
        "\x1b[1;31m--- 5 messages dropped ---\r\n\x1b[0m[00:00:04.000,000] <inf> a: four",
    )
    assert messages(path) == [
        "one\n  02 03 |..",
        "two",
        "since [00:00:01.000,000] <inf> a: one",
        "four",
    ]
    (gap,) = (event for event in events(path, synthetic=True) if event["name"] != "log")
    assert (gap["ts"], gap["fields"]["lost_events"]) == (3 * S, 5)
    assert "no text" in run("check", path).stderr


@pytest.mark.parametrize(
    ("lines", "boots"),
    [
        ([5000, 6000, 30, 40, 50], 2),
        ([300, 400, "rst:0x1 (POWERON_RESET)", 30], 2),
        ([5000, "rst:0x1 (POWERON_RESET)", 6000], 2),
        ([5000, 5010, 0, 0, 5020], 1),
        ([5000, 5010, 95020, 5030, 5040, 5050], 1),
        ([578, 470, 480, 490], 1),
    ],
)
def test_a_reboot_is_a_new_clock_but_an_odd_stamp_is_not(tmp_path, lines, boots):
    text = "".join(f"I ({line}) t: m\n" if isinstance(line, int) else line + "\n" for line in lines)
    assert clock_names(saved(tmp_path, text)) == ["uptime"] * boots


def test_boots_follow_each_other_across_chunks(tmp_path):
    lines = [f"[{n % 1500:5}.000000] {n} {'.' * 200}\n" for n in range(4500)]
    found = events(saved(tmp_path, "".join(lines)))
    assert [int(event["fields"]["message"].split()[0]) for event in found] == list(range(4500))
    assert {event["err"] for event in found[1500:]} == {None}


def test_a_second_form_of_time_is_a_second_clock(tmp_path):
    lines = [f"I ({n}) boot: a\n" for n in range(10)] + [
        f"I (10:00:{n}.000) app: b\n" for n in range(10, 30)
    ]
    path = saved(tmp_path, "".join(lines))
    assert (clock_names(path), len(events(path))) == (["time_of_day", "uptime"], 30)


def test_a_date_without_year_or_zone_is_no_wall_clock_until_they_are_given(tmp_path):
    days = ["12-31 23:59:59", "01-01 00:00:01", "12-31 23:59:58", "03-01 00:00:00"]
    path = saved(tmp_path, "".join(f"{day}.000 1 1 I t: m\n" for day in days))
    result = run("info", "--json", path)
    assert "year and zone" in result.stderr and not json.loads(result.stdout)["absolute"]
    given = "--year", "log=2023", "--zone", "log=-01:00"
    assert "warning" not in run("check", path, *given).stderr
    expected = ["01-01 00:59:58", "01-01 00:59:59", "01-01 01:00:01", "03-01 01:00:00"]
    assert times(path, *given) == [unix(f"2024-{day}") for day in expected]


def test_times_of_day_pass_midnight_and_the_end_of_summer_time(tmp_path):
    text = "".join(f"{time}:00 m\n" for time in ["23:30", "02:50", "02:10", "03:10"])
    keys = "pattern = '(?P<time>\\S+)'\ndate = '2024-10-26'\nzone = 'Europe/Berlin'"
    expected = ["26 21:30", "27 00:50", "27 01:10", "27 02:10"]
    assert times(rig(tmp_path, text, keys)) == [unix(f"2024-10-{time}") for time in expected]


def test_raw_ticks_need_their_frequency(tmp_path):
    path = saved(tmp_path, "[00049152] <inf> a: b\n")
    assert "--frequency" in run("check", path).stderr
    assert times(path, "--frequency", "log=32768") == [1500 * MS]


def test_what_is_captured_has_one_type_in_the_whole_file(tmp_path):
    keys = r"""
        pattern = '(?P<time>\d+) (?P<level>\w+) (?P<n>\S+) (?P<x>\S+) (?P<id>\S+) ?(?P<y>.*)'
        time_unit = "us" """
    found = events(rig(tmp_path, "1 WARN -3 2 12\n2 odd +4 2.5 ab 0x10\n", keys))
    fields = [{**event["fields"], "message": ""} for event in found]
    assert [event["ts"] for event in found] == [US, 2 * US]
    assert fields == [
        {"level": "warning", "tag": "", "message": "", "n": -3, "x": 2.0, "id": "12"},
        {"level": "odd", "tag": "", "message": "", "n": 4, "x": 2.5, "id": "ab", "y": 16},
    ]


@pytest.mark.parametrize(
    "text",
    [
        't_ms,Message,volts\n-1.5,"a, ""b""\nc",3.25\n2,,\n',
        "\xef\xbb\xbfRun 4;;\r\n\r\nT_MS; message ;volts;\r\n"
        '2;;\r\n;;\r\n-1,5;"a, ""b""\r\nc";3,25;\r\n',
        '{"t_ms": -1.5, "message": "a, \\"b\\"\\nc", "volts": 3.25}\n\n'
        '{"volts": null, "t_ms": "2"}',
    ],
)
def test_rows_as_they_are_saved(tmp_path, text):
    found = events(rig(tmp_path, text, 'time_column = "t_ms"'))
    assert [(e["ts"], e["fields"]["message"], e["fields"].get("volts")) for e in found] == [
        (-1500 * US, 'a, "b"\nc', 3.25),
        (2 * MS, "", None),
    ]


@pytest.mark.parametrize(
    ("time", "advice", "key"),
    [
        ("1557432150", "time_unit", "time_unit = 's'"),
        ("09/05/2019 21:02:30.0 +0100", "time_format", "time_format = '%d/%m/%Y %H:%M:%S.%f %z'"),
    ],
)
def test_an_ambiguous_time_is_refused_until_it_is_explained(tmp_path, time, advice, key):
    text = f"t,v\n{time},1\n"
    refusal = run("check", rig(tmp_path, text, 'time_column = "t"'), status=1).stderr
    assert time in refusal and advice in refusal
    assert times(rig(tmp_path, text, f'time_column = "t"\n{key}')) == [T]


@pytest.mark.parametrize(
    ("key", "words"),
    [
        ("pattern = '(?P<t>.*)'", "(?P<time>...)"),
        ("pattern = '('", "RE2"),
        ("zone = 'Mars/Base'", "Europe/Berlin"),
        ("extract = ['no name']", "an event's name"),
    ],
)
def test_a_wrong_setting_names_its_line(tmp_path, key, words):
    refusal = run("check", rig(tmp_path, "", key), status=2).stderr
    assert "line 4" in refusal and words in refusal


def test_stray_text_in_a_folder_is_no_source(tmp_path):
    saved(tmp_path, "".join(f"[    {n}.000000] line\n" for n in range(5)), "dmesg.txt")
    saved(
        tmp_path, "It hung after\n[    1.000000] usb 1-1: reset\nand then recovered.\n", "notes.txt"
    )
    saved(
        tmp_path,
        "".join(f"2024-01-01T10:00:0{n}.0000000Z make: step\n" for n in range(5)),
        "ci.log",
    )
    sources = json.loads(run("info", "--json", tmp_path).stdout)["sources"]
    assert [(source["version"], source["events"]) for source in sources] == [("dmesg", 5)]


@needs_perfetto_sql
@pytest.mark.release_only
def test_lines_are_in_the_log_panel_and_extracted_events_make_slices_and_counters(tmp_path):
    text = "I (10) job: start 7\nW (20) adc: 3.5 V\nE (30) job: done 7\nD (40) x: other\n"
    keys = (
        r"extract = { go = 'start (?P<id>\d+)', stop = 'done (?P<id>\d+)', adc = '(?P<v>\S+) V' }"
    )
    tables = '[[slice]]\nbegin = "go"\nend = "stop"\nlabel = "id"\n'
    tables += '[[counter]]\nevent = "adc"\nvalue = "v"'
    first = saved(tmp_path, "[    0.001000] boot\n", "kernel")
    inputs = first, rig(tmp_path, text, keys + '\noffset = "0s"', tables)
    run("merge", *inputs, "-o", tmp_path / "out.pftrace")
    lines, slices, counters = ask(
        tmp_path / "out.pftrace",
        "select ts / 1000000, prio, tag, msg from android_logs order by ts",
        "select name, dur from slice where dur > 0",
        "select value from counter",
    )
    assert [tuple(line.values()) for line in lines] == [
        (1, 4, "kernel", "boot"),
        (10, 4, "job", "start 7"),
        (20, 5, "adc", "3.5 V"),
        (30, 6, "job", "done 7"),
        (40, 3, "x", "other"),
    ]
    assert (slices, counters) == ([{"name": 7, "dur": 20 * MS}], [{"value": 3.5}])


@pytest.mark.parametrize(
    ("rows", "quoted"), [("t_s,v\n1,2\n2,n/a\n", "n/a"), ("t_s;v;n\n1;2,5;1.200\n", "1.200")]
)
def test_a_number_that_may_be_misread_is_named(tmp_path, rows, quoted):
    assert f'"{quoted}"' in run("check", rig(tmp_path, rows, 'time_column = "t_s"')).stderr


def test_a_second_object_in_a_line_is_not_lost_in_silence(tmp_path):
    path = rig(tmp_path, '{"t_s": 1}\n{"t_s": 2} {"t_s": 3}\n', 'time_column = "t_s"')
    assert "offset 11" in run("check", path).stderr


def test_a_log_that_was_copied_from_a_web_page(tmp_path):
    assert messages(saved(tmp_path, "[\xc2\xa01.000000]\xc2\xa0a b  \n")) == ["a b"]
