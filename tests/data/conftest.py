import importlib.util
import sys

import pytest
from data.samples import RULE, write_shapes
from support import BUILD, workload

sys.path.insert(0, str(BUILD / "python"))


class WithoutFrames(pytest.Module):
    def collect(self):
        pytest.skip("needs pyarrow, pandas, Polars and Dask: `./dev test` has a Python with them")


def pytest_pycollect_makemodule(module_path, parent):
    if module_path.parent.name == "frames" and not importlib.util.find_spec("pyarrow"):
        return WithoutFrames.from_parent(parent, path=module_path)
    return None


@pytest.fixture(scope="session")
def chain(tmp_path_factory):
    """A rig file of three devices in two formats that only their messages align."""
    folder = tmp_path_factory.mktemp("chain")
    workload("make-rig", "chain", folder / "rig", "--seed", 1, "--seconds", 20)
    inputs = "".join(
        f'[[input]]\npath = "rig/{name}"\n' for name in ["host.pftrace", "gateway", "mcu"]
    )
    (folder / "chain.toml").write_text(f'version = 1\nmatch = ["{RULE}"]\n{inputs}')
    return folder / "chain.toml"


@pytest.fixture
def shapes(tmp_path):
    return write_shapes(tmp_path / "shapes")


@pytest.fixture
def trace(request):
    """For indirect parameters: a path, or the name of a fixture."""
    is_fixture = isinstance(request.param, str)
    return request.getfixturevalue(request.param) if is_fixture else request.param
