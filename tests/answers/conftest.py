import pytest
from answers import traced


@pytest.fixture(scope="session")
def soc(tmp_path_factory):
    return traced.soc(tmp_path_factory.mktemp("soc"))


@pytest.fixture(scope="session")
def firmware(tmp_path_factory):
    return traced.firmware(tmp_path_factory.mktemp("firmware"))


@pytest.fixture
def program(request):
    return request.getfixturevalue(request.param)
