import shutil

import pytest

from support.browser import Browser
from support.cases import DATA, Case, find_case
from support.product import GDB, gdb_is_multiarch


def pytest_runtest_setup(item):
    if item.get_closest_marker("multiarch") and not gdb_is_multiarch():
        pytest.skip(f"{GDB} knows only its host's architecture")


@pytest.fixture(scope="session", autouse=True)
def index_folder(tmp_path_factory):
    """Nothing is written beside the recorded traces, nor into the user's cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CYCLEPROF_INDEX_DIR", str(tmp_path_factory.mktemp("indexes")))
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture
def case():
    def find(name):
        return find_case(name) or pytest.skip(f"the case {name} is only in the larger corpus")

    return find


@pytest.fixture
def foo(case):
    return case("foo")


@pytest.fixture
def own_copy(tmp_path, monkeypatch):
    """The case `heap` in a folder of the test's own, where its index goes too."""
    monkeypatch.delenv("CYCLEPROF_INDEX_DIR")
    folder, indexes = DATA / "onikiri" / "heap", shutil.ignore_patterns("*.cpx")
    return Case.in_folder(shutil.copytree(folder, tmp_path / "run", ignore=indexes))


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    with Browser(tmp_path_factory.mktemp("chromium")) as it:
        yield it


@pytest.fixture
def browser(chromium):
    yield chromium
    assert chromium.errors() == []
