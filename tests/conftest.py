"""What holds for all tests."""

import os
from collections import defaultdict

import pytest
from support import CORPUS

# The user's cache folder is left alone, and a second run does all its work again. tests/index
# gives the index a folder of its own.
os.environ.setdefault("TRACEBRAID_CACHE_LIMIT", "0")


def pytest_addoption(parser):
    parser.addoption("--cases", type=int, help="run at most so many cases of each test function")


@pytest.hookimpl(trylast=True)  # After -m and -k have chosen.
def pytest_collection_modifyitems(config, items):
    if most := config.getoption("--cases"):
        thin_out(config, items, most)
    skip_once_without_corpus(config, items)


def function_of(item):
    return item.nodeid.partition("[")[0]


def deselect(config, items, unwanted):
    left_out = set(unwanted)
    items[:] = [item for item in items if item not in left_out]
    config.hook.pytest_deselected(items=unwanted)


def thin_out(config, items, most):
    """Keeps cases that are spread evenly over each function's."""
    cases = defaultdict(list)
    for item in items:
        cases[function_of(item)].append(item)
    kept = {each[len(each) * place // most] for each in cases.values() for place in range(most)}
    deselect(config, items, [item for item in items if item not in kept])


def skip_once_without_corpus(config, items):
    """One skip stands for all the tests that read the corpus."""
    wanting = [item for item in items if item.get_closest_marker("needs_corpus")]
    if CORPUS.is_dir() or not wanting:
        return
    # Their cases cannot be counted, since the corpus itself lists most of them.
    functions = set(map(function_of, wanting))
    reason = (
        f"there is no corpus at {CORPUS} (TRACEBRAID_SHARED names its parent), so {len(functions)} "
        "test functions do not run on it. `pytest -m needs_corpus` chooses them"
    )
    wanting[0].add_marker(pytest.mark.skipif(True, reason=reason), append=False)
    deselect(config, items, wanting[1:])
