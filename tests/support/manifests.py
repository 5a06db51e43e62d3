"""The counts and times that other tools found in the corpus's files."""

import csv
import json

import pytest

from support import CORPUS, run


def manifest(folder):
    """Its rows, each with the file's `path`. None where the corpus is absent."""
    if not (CORPUS / folder).is_dir():
        return []
    with (CORPUS / folder / "MANIFEST.tsv").open() as file:
        rows = csv.DictReader(file, delimiter="\t")
        return [{**row, "path": CORPUS / folder / row["path"]} for row in rows]


def cases(rows):
    return [pytest.param(row, id=row["path"].name) for row in rows]


def assert_as_listed(row, format, *options):
    (source,) = json.loads(run("info", "--json", row["path"], *options).stdout)["sources"]
    found = {"events": source["events"], "first_ns": source["begin"], "last_ns": source["end"]}
    known = [key for key in found if row[key] != "-"]
    assert source["format"] == format
    assert [found[key] for key in known] == [int(row[key]) for key in known]
