import pytest
from daemon_harness import Daemon
from harness import PGOLOOP, Project


def pytest_configure(config):
    config.addinivalue_line("markers", "own_cache: the project starts with an empty cache in its store")


@pytest.fixture
def pgoloop_binary():
    return PGOLOOP


@pytest.fixture
def project(tmp_path, tmp_path_factory, request):
    """Most projects have the same few files, so they share a cache unless a test is about what is built again."""
    made = Project(tmp_path / "project")
    if not request.node.get_closest_marker("own_cache"):
        top = tmp_path_factory.getbasetemp()
        made.env["PGOLOOP_CACHE"] = str((top.parent if hasattr(request.config, "workerinput") else top) / "cache")
    return made


@pytest.fixture(params=["clang-19", "clang-22"])
def clang(request):
    return request.param


@pytest.fixture
def daemon(project):
    started = Daemon(project)
    yield started
    project.pgoloop("daemon", "stop")
