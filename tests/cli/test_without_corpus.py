"""The tests themselves, where the corpus is absent."""

import os
import re
import subprocess
import sys

import pytest
from support import ROOT


@pytest.mark.release_only
def test_all_files_are_collected_and_the_corpus_is_one_skip(tmp_path):
    # A list of cases that the corpus fills is empty here. Unless it is marked, it skips apart.
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "--assert=plain"]
    command += ["-o", "empty_parameter_set_mark=xfail", "-m", "needs_corpus or xfail"]
    absent = {**os.environ, "TRACEBRAID_SHARED": str(tmp_path)}
    result = subprocess.run(command, cwd=ROOT, env=absent, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout
    assert len(re.findall(r"SKIPPED \[1\] .* there is no corpus", result.stdout)) == 1
    assert "empty parameter set" not in result.stdout
