"""The manual agrees with itself and with the sources."""

import re
from collections import Counter

import pytest
from manual.pages import PAGES, anchors_of, links_of, name_of
from support import ROOT

pytestmark = pytest.mark.release_only  # They run no program, so once is enough.

CONTENTS = ROOT / "docs" / "README.md"
FILE_ENDINGS = (".cpp", ".hpp", ".html", ".data", ".dat", ".json")


def test_links_lead_to_a_file_and_a_heading():
    broken = []
    for page in PAGES:
        for link in links_of(page.read_text()):
            path, _, anchor = link.partition("#")
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors_of(target.read_text())):
                broken.append(f"{name_of(page)}: {link}")
    assert broken == []


def test_the_contents_list_every_page():
    listed = {(CONTENTS.parent / link).resolve() for link in links_of(CONTENTS.read_text())}
    assert set(PAGES) - listed - {CONTENTS, ROOT / "README.md"} == set()


def test_excerpts_are_in_the_file_that_they_name():
    marked = re.compile(r"<!-- from (\S+) -->\n```\w*\n(.*?)^```", re.MULTILINE | re.DOTALL)
    excerpts = [found for page in PAGES for found in marked.findall(page.read_text())]
    assert excerpts
    for path, excerpt in excerpts:
        assert without_indents(excerpt) in without_indents((ROOT / path).read_text()), excerpt


def without_indents(code):
    return re.sub(r"^ +", "", code, flags=re.MULTILINE)


def test_the_page_of_problems_has_each_code_of_the_sources_once():
    page = (ROOT / "docs" / "guides" / "problems.md").read_text()
    listed = Counter(re.findall(r"^\| `(\w+\.\w+)`.* \| .+ \| .+ \|$", page, re.MULTILINE))

    # A code is always one literal. Its family is known where any member is plainly a code.
    text = "".join(path.read_text() for path in (ROOT / "src").rglob("*.[ch]pp"))
    families = set(re.findall(r'(?:code =|Severity::\w+,)\s+"([a-z]+)\.[a-z_]+"', text))
    codes = {
        code
        for code in re.findall(r'"([a-z]+\.[a-z_0-9]+)"', text)
        if code.partition(".")[0] in families and not code.endswith(FILE_ENDINGS)
    }
    assert listed == Counter(codes)
