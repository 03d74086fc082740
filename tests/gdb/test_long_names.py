"""C++ names are short, distinct and bounded, wherever they are shown."""

import re

import pytest

from support.product import cycleprof, run
from support.recorder import needs_recorder, record

pytestmark = needs_recorder
SOURCE = """#include <map>
#include <string>
template <typename A, typename B> struct Both { A a; B b; };
template <int N> struct Deep {
    using Type = Both<typename Deep<N - 1>::Type*, typename Deep<N - 1>::Type*>;
};
template <> struct Deep<0> { using Type = int; };
volatile long sink;
template <typename T> [[gnu::noipa]] void spin(int turns) { while (turns--) sink = turns; }
template <typename T> [[gnu::noipa]] void once() { for (int at = 0; at < 999; ++at) sink = 1; }
int main() {
    once<std::map<std::string, char>>();
    spin<Deep<15>::Type>(300000);
    spin<std::map<std::string, int>>(200000);
    spin<std::map<std::string, long>>(100000);
}"""


@pytest.fixture(scope="module")
def deep(tmp_path_factory):
    program = tmp_path_factory.mktemp("deep") / "deep"
    program.with_suffix(".cpp").write_text(SOURCE)
    assert run("g++", "-O2", "-g", program.with_suffix(".cpp"), "-o", program).returncode == 0
    return record(program.with_suffix(".cpx"), program, options=("--func", "main"))


def test_no_name_is_kept_at_any_length(deep, tmp_path):
    assert max(len(it["name"]) for it in deep.rows("functions").values()) < 5000
    assert cycleprof("report", deep.index, "-o", tmp_path / "deep.html").returncode == 0
    assert (tmp_path / "deep.html").stat().st_size < 1_000_000


def test_two_rows_never_read_the_same(deep):
    top = "prof-top -limit 4 functions"
    _, short, _, full = deep.gdb("set width 140", top, "set prof full-names on", top)
    assert len(set(re.findall(r"spin<.*", short.out))) == 3
    assert "once<std::map<std::" in full.out and "once<std::map<...> >" in short.out


@pytest.mark.multiarch
def test_disassembly_is_demangled(deep):
    listed = deep.gdb("prof-disas main")[0].out
    assert "spin<" in listed and "_Z4spin" not in listed
