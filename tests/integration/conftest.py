import pytest
from daemon_harness import Daemon
from harness import PGOLOOP, Project


@pytest.fixture
def pgoloop_binary():
    return PGOLOOP


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "project")


@pytest.fixture(params=["clang-19", "clang-22"])
def clang(request):
    return request.param


@pytest.fixture
def daemon(project):
    started = Daemon(project)
    yield started
    project.pgoloop("daemon", "stop")
