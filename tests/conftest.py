"""What holds for all tests."""

import os

import pytest
from support import CORPUS

# The user's cache folder is left alone, and a second run does all its work again. tests/index
# gives the index a folder of its own.
os.environ.setdefault("TRACEBRAID_CACHE_LIMIT", "0")


@pytest.hookimpl(trylast=True)  # After -m and -k have chosen.
def pytest_collection_modifyitems(config, items):
    """Without the corpus, one skip stands for all the tests that read it."""
    wanting = [item for item in items if item.get_closest_marker("needs_corpus")]
    if CORPUS.is_dir() or not wanting:
        return
    # Their cases cannot be counted, since the corpus itself lists most of them.
    functions = {item.nodeid.partition("[")[0] for item in wanting}
    reason = (
        f"there is no corpus at {CORPUS} (TRACEBRAID_SHARED names its parent), so {len(functions)} "
        "test functions do not run on it. `pytest -m needs_corpus` chooses them"
    )
    wanting[0].add_marker(pytest.mark.skipif(True, reason=reason), append=False)
    left_out = set(wanting[1:])
    items[:] = [item for item in items if item not in left_out]
    config.hook.pytest_deselected(items=wanting[1:])
