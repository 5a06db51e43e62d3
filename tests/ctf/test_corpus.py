"""Every case of the corpus: its verdict, its event count, and the text or values expected of it."""

import csv
import hashlib
import json
import re
import subprocess

import pytest
from support import CORPUS, events, needs_corpus, needs_program, run

pytestmark = needs_corpus

CTF = CORPUS / "ctf"
MORE = CORPUS / "more" / "ctf"
# babeltrace2 refuses it too.
TOO_WIDE = "valid/suite-stream-integer-large-size"
AS_BABELTRACE = ("--clock-seconds", "--no-delta")


def manifest(root):
    if not root.is_dir():
        return []
    with (root / "MANIFEST.tsv").open() as file:
        return list(csv.reader(file, delimiter="\t"))[1:]


def marks_of(root, number, path, count):
    """Under the sanitizers, a fifth of the small synthetic cases run; of the second set, fewer."""
    is_routine = re.search("valid/(field|barectf)-", path) and number % 5
    is_large = count.isdigit() and int(count) > 50_000
    if root == MORE and (is_routine or is_large):
        return [pytest.mark.exhaustive]
    return [pytest.mark.release_only] if is_routine or is_large or root == MORE else []


def cases(keep):
    """The rows of the manifests."""
    chosen = []
    for root in CTF, MORE:
        for number, (path, verdict, count, _, digest, _) in enumerate(manifest(root)):
            case = {"path": path, "valid": verdict == "valid", "count": count, "digest": digest}
            case |= {"root": root, "folder": root / path}
            if keep(case) and path != TOO_WIDE:
                name = str(case["folder"].relative_to(CORPUS))
                chosen.append(
                    pytest.param(case, id=name, marks=marks_of(root, number, path, count))
                )
    return chosen


def expected_file(case, ending):
    folder, name = case["path"].rsplit("valid/", 1)
    return case["root"] / folder / "expected" / f"{name}.{ending}.txt"


def test_an_integer_beyond_the_stated_limit_is_refused_by_name():
    assert "an integer of 1024 bits is not" in run("check", MORE / TOO_WIDE, status=1).stderr


@pytest.mark.parametrize("case", cases(lambda case: case["valid"]))
def test_valid_case_passes_check_with_its_event_count(case):
    totals = run("check", case["folder"]).stdout
    assert re.findall(r"(\d+) events?\b", totals)[-1] == case["count"]


# Its ten bytes are 2**63 - 1 with a zero of padding: the specification sets no limit on the bytes.
DISPUTED = "ctf2/invalid/field-var-len-uint-oversized"
# babeltrace2 prints its first event, although the event's last member lies beyond the packet.
OVERCOUNTED = "invalid/suite-stream-cross-packet-event-alignment-empty-struct"


def test_a_padded_varint_is_read():
    assert [event["fields"] for event in events(CTF / DISPUTED)] == [{"root": 2**63 - 1}]


@pytest.mark.parametrize("case", cases(lambda case: not case["valid"] and case["path"] != DISPUTED))
def test_invalid_case_fails_check_and_names_the_place(case):
    message = run("check", case["folder"], status=1).stderr
    places = r"(, offset \d+: |metadata: (line|fragment) \d+: |metadata: the metadata )"
    assert re.search(re.escape(case["path"]) + r"/\S*?" + places, message), message


@pytest.mark.parametrize("case", cases(lambda case: not case["valid"] and case["count"] != "-"))
def test_invalid_case_keeps_the_events_before_its_fault(case):
    assert len(events(case["folder"])) >= int(case["count"]) - (case["path"] == OVERCOUNTED)


def timed_lines(text):
    """Each line as (the rest, nanoseconds)."""
    matches = (re.fullmatch(rb"(?:\[(-?\d+)\.(\d+)\] )?(.*)", line) for line in text.splitlines())
    return [(match[3], int(match[1] + match[2]) if match[1] else 0) for match in matches]


def in_one_order(lines):
    return sorted(lines, key=lambda line: (re.sub(rb'".*"', b"", line[0]), line[1], line[0]))


@needs_program("babeltrace2")
@pytest.mark.parametrize("case", cases(lambda case: case["valid"] and len(case["digest"]) == 64))
def test_text_is_that_of_babeltrace2(case):
    path = case["folder"]
    text = run("print", "--format", "babeltrace", *AS_BABELTRACE, path, text=False).stdout
    if hashlib.sha256(text).hexdigest() == case["digest"]:
        return
    peer = subprocess.run(["babeltrace2", *AS_BABELTRACE, path], capture_output=True, check=True)
    ours, theirs = timed_lines(text), timed_lines(peer.stdout)
    assert all(a[1] <= b[1] for a, b in zip(ours, ours[1:], strict=False))
    # babeltrace2 converts cycles in floating point, which costs it up to 2 ns.
    for own, other in zip(in_one_order(ours), in_one_order(theirs), strict=True):
        assert abs(own[1] - other[1]) <= 2
        # It also shows an earlier event's text for an empty string, as test_tsdl.py demonstrates.
        if own[0] != other[0]:
            assert re.fullmatch(re.escape(own[0]).replace(b'""', b'".*"'), other[0])


def field_text(value):
    """The scalars of a value, in order, as babeltrace's tests write them."""
    if isinstance(value, dict | list):
        items = value.values() if isinstance(value, dict) else value
        return [scalar for item in items for scalar in field_text(item)]
    return [] if value is None else [value]


def expected_scalars(text):
    scalars = []
    for line in text.splitlines():
        line = re.sub(r"^( *- )* *(\w+:( |$))?", "", line)
        if re.fullmatch(r"\[[01, ]+\]", line):  # The bits of a bit array, highest first.
            scalars.append(int("".join(re.findall("[01]", line)), 2))
        elif line.startswith('"'):
            scalars.append(line[1:-1])
        elif line not in ("", "-", "~", "\N{EMPTY SET}"):
            scalars.append(line)
    return scalars


def agrees(value, expected):
    if isinstance(value, bool):
        return expected == ("yes" if value else "no")
    if isinstance(expected, int):
        return value == expected
    if isinstance(value, int | float) and "." in expected:
        return value == pytest.approx(float(expected), rel=1e-7, abs=1e-6)
    if isinstance(value, int):
        return value == int(expected, 0)
    return value in (expected, expected.replace(" ", ""))


@pytest.mark.parametrize(
    "case", cases(lambda case: "valid/field-" in case["path"] and case["valid"])
)
def test_field_has_the_expected_value(case):
    [event] = events(case["folder"])
    expected = expected_scalars(expected_file(case, "field").read_text())
    values = field_text(event["fields"]["root"])
    if "blob-empty" in case["path"]:
        values.remove("")
    assert len(values) == len(expected) and all(map(agrees, values, expected)), (values, expected)


@pytest.mark.parametrize("case", cases(lambda case: "2/valid/actf-" in case["path"]))
def test_payloads_are_those_of_actf(case):
    lines = expected_file(case, "actf").read_text().splitlines()
    for event, line in zip(events(case["folder"]), lines, strict=True):
        payload = line.partition("event-payload:")[2]
        scalar = r'(?:(?<=: )|(?<=\[)|(?<=, ))("[^"]*"|-?\d[\w.]*|(?= }))'
        scalar += r'((?:: (?:nil|(?:,?"[^"]*")+))?)(?=[,\]]| })'  # The labels of an enumeration.
        expected = [match[0] for match in re.findall(scalar, payload)]
        values = field_text(event["fields"])
        assert len(values) == len(expected), (values, expected)
        for value, text in zip(values, expected, strict=True):
            if isinstance(value, int):
                assert value == int(re.sub(r"^(-?)0(?=\d)", r"\g<1>0o", text), 0)
            else:
                assert agrees(value, text.strip('"'))


def twin_of(case):
    folders = (root / case["path"].removeprefix("ctf2/") for root in (CTF, MORE))
    return next((folder for folder in folders if folder.is_dir()), None)


@pytest.mark.parametrize(
    "case",
    cases(lambda case: "2/valid/bt-" in case["path"] and twin_of(case)),
)
def test_ctf2_trace_equals_its_twin_in_ctf_1_8(case):
    def facts(path):
        return sorted((e["ts"] or 0, e["name"], json.dumps(e["fields"])) for e in events(path))

    assert facts(case["folder"]) == facts(twin_of(case))
