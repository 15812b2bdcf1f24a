import pytest

from tests.probe.stand_ins import Host


@pytest.fixture
def host(tmp_path):
    return Host(tmp_path)
