import pytest


def test_column_walk(foo):
    top, line = foo.ask("prof-top", "prof-line -limit 0 foo.c:42")
    assert (top["rows"][0]["line"], top["rows"][0]["executions"]) == (42, 1024)
    assert (line["executions"], line["load_misses"], line["line_fills"]) == (1024, 769, 1024)
    assert line["strides"][0]["bytes"] == 1024
    assert [(it["name"], it["loads"]) for it in line["objects"]] == [("data", 1024)]
    history = line["history"]
    assert [it["element"] for it in history] == [
        f"data[{row}][{column}]" for column in range(16) for row in range(64)
    ]
    assert (history[0]["address"], history[0]["served_by"], history[0]["latency"]) == (
        "0x15538",
        "L2",
        18,
    )
    assert sum(it["missed"] for it in history) == sum(line["timeline"]["misses"]) == 769


@pytest.mark.parametrize(
    "number, entries", [(42, 1024), (54, 512), (90, 256), (83, 256), (48, 1024)]
)
def test_history_accounts_for_every_stall(foo, number, entries):
    line = foo.ask(f"prof-line -limit 0 foo.c:{number}")
    history = line["history"]
    assert len(history) == line["history_count"] == entries
    assert [it["cycle"] for it in history] == sorted(it["cycle"] for it in history)
    assert sum(it["stall_cycles"] for it in history) == pytest.approx(
        line["cycles"] - line["causes"]["base"]
    )
    assert sum(it["caused_cycles"] for it in history) == line["caused_cycles"]


def test_limit_and_misses_cut_only_the_history(foo):
    every, some = foo.ask("prof-line -misses -limit 0 foo.c:42", "prof-line -mi -l 3 foo.c:42")
    assert len(every["history"]) == 769 and all(it["missed"] for it in every["history"])
    assert (some["history"], some["history_count"]) == (every["history"][:3], 769)
    assert some["loads"] == 1024


def test_a_stores_miss_is_unknown(foo):
    store = foo.ask("prof-line foo.c:49")["history"][0]
    assert (store["latency"], store["missed"], store["fill"]) == (None, None, "compulsory")


@pytest.mark.parametrize(
    "linespec, number",
    [
        ("42", 42),
        ("*0x10248", 42),
        ("*sum_by_column+36", 42),
        ("'foo.c':42", 42),
        ("./foo.c:42", 42),
        ("foo.c:42 -limit 1", 42),
        ("-- foo.c:42", 42),
        ("divide_chain", 89),
        ("foo.c:walk_list", 70),
    ],
)
def test_linespecs(foo, linespec, number):
    assert foo.ask(f"prof-line {linespec}")["line"] == number


def test_line_with_no_code_names_its_neighbours(foo):
    blank, past_the_end = (it.error for it in foo.gdb("prof-line foo.c:37", "prof-line foo.c:999"))
    assert "foo.c:37 has no code" in blank and "foo.c:36 and foo.c:39" in blank
    assert "foo.c:103" in past_the_end


def test_line_that_never_ran(foo):
    assert foo.ask("prof-line runtime.c:74")["executions"] == 0
    assert "none of it retires" in foo.gdb("prof-line runtime.c:74")[0].out


def test_inlined_code_counts_in_the_line_and_not_in_self(foo):
    caller, callee = foo.ask("prof-line foo.c:83", "prof-line foo.c:76")
    assert caller["instructions"] >= caller["self"]["instructions"] + callee["instructions"]
    assert caller["executions"] == callee["executions"] == 256


@pytest.mark.parametrize("name", ["sort-O0", "sort-O2"])
def test_template(case, name):
    line = case(name).ask("prof-line sort.cpp:14")
    assert (line["executions"], line["function"]) == (276, "demo::exchange_sort<int>")


def test_optimised_away_line_is_not_its_neighbour(case):
    assert "sort.cpp:15 has no code" in case("sort-O2").gdb("prof-line sort.cpp:15")[0].error


def test_system_headers_are_charged_to_the_users_line(case):
    rows = case("sort-O2").ask("prof-top -limit 0")["rows"]
    assert not [it for it in rows if (it["file"] or "").endswith(".h")]
    assert next(it for it in rows if it["line"] == 26)["stores"] == 24


def test_all_copies_of_a_line_are_covered(case):
    inlined = case("foo").ask("prof-line runtime.c:12")
    assert (inlined["copies"], inlined["executions"]) == (2, 2)
    instantiated = case("objects-O2").ask("prof-line objects.cpp:64")
    assert sorted(instantiated["functions"]) == [
        "write<int>",
        "write<long int>",
        "write<short int>",
    ]
