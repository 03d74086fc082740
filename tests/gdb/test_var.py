import pytest


def counts(answer):
    return answer["loads"], answer["stores"]


def groups(answer):
    return {it["label"]: counts(it) for it in answer["groups"]}


def test_data(foo, case):
    data = foo.ask("prof-var data")
    assert (data["kind"], data["size"], counts(data)) == ("global", 65536, (2048, 1024))
    assert (data["load_misses"], data["line_fills"]) == (962, 1280)
    assert data["fill_kinds"] == {
        "compulsory": 128,
        "capacity": 0,
        "conflict": 1152,
        "coherence": 0,
    }
    assert data["evicted_by"] == [{"object": "data", "lines": 1152}]
    assert {it["line"]: it["strides"][0]["bytes"] for it in data["lines"]} == {
        42: 1024,
        34: 4,
        49: 4,
    }
    assert sum(it["loads"] for it in data["latencies"]) == 2048
    padded = case("foo-padded").ask("prof-var data")
    assert (padded["load_misses"], padded["line_fills"]) == (0, 128)
    # Each row's 64 bytes lie across two lines.
    assert padded["used_share"] == pytest.approx(0.5, abs=0.001)


def test_fields(foo):
    particles = foo.ask("prof-var -by field particles")
    assert groups(particles) == {
        "x": (128, 128),
        "velocity": (128, 0),
        "name": (0, 0),
        "mass": (128, 0),
        "id": (0, 0),
    }
    assert [(it["offset"], it["size"]) for it in particles["groups"]] == [
        (0, 8),
        (8, 8),
        (16, 96),
        (112, 8),
        (120, 8),
    ]


@pytest.mark.parametrize("expression", ["shapes", "shapes[0]@4"])
def test_nested_fields_bases_unions_and_bit_fields(case, expression):
    shapes = case("objects-O0").ask(f"prof-var {expression}")
    touched = {
        "id": (0, 4),
        "corners[].y": (0, 4),
        "whole": (4, 4),
        "bytes": (4, 4),
    }  # The bit-field's load is 8 bytes wide.
    assert {label: groups(shapes)[label] for label in touched} == touched
    assert groups(shapes)["corners[].x"] == groups(shapes)["unused"] == (0, 0)
    layer = next(it for it in shapes["groups"] if it["label"] == "layer")
    assert (layer["offset"], layer["bit_offset"], layer["bit_size"], layer["loads"]) == (
        28,
        1,
        7,
        4,
    )
    assert [it["element"] for it in shapes["history"][:2]] == [
        "shapes[0].id",
        "shapes[0].corners[1].y",
    ]


@pytest.mark.parametrize(
    "expression, size, expected",
    [
        ("particles[3].x", 8, (1, 1)),
        ("particles[3].name", 96, (0, 0)),
        ("data[5]", 1024, (32, 16)),
        ("data[0][0]@16", 64, (32, 16)),
        ("data[0]@64", 65536, (2048, 1024)),
        ("*(char *) &data[1][1]", 1, (2, 1)),
        ("seed", 4, (1, 1)),
        ("'runtime.c'::heap_next", 8, (289, 289)),
        ("-range 0x15538,+8", 8, (4, 2)),
        ("-range &data[1],&data[3]", 2048, (64, 32)),
    ],
)
def test_expressions(foo, expression, size, expected):
    answer = foo.ask(f"prof-var {expression}")
    assert (answer["size"], counts(answer)) == (size, expected)


@pytest.mark.parametrize(
    "by, number, first",
    [
        ("element", 1024, "data[0][0]"),
        ("row", 64, "data[0]"),
        ("cache-line", 128, "0x15500"),
        ("set", 16, "set 4"),
        ("page", 17, "0x15000"),
    ],
)
def test_groupings(foo, by, number, first):
    answer = foo.ask(f"prof-var -limit 0 -by {by} data")
    assert (len(answer["groups"]), answer["groups"][0]["label"]) == (number, first)
    for key in ("loads", "stores", "load_misses", "line_fills", "stall_cycles"):
        assert sum(it[key] for it in answer["groups"]) == answer[key]


def test_fortran(case):
    old, short, element, column, rows = case("stencil").ask(
        "prof-var grid::old",
        "prof-var old",
        "prof-var grid::old(128,12)",
        "prof-var grid::new(:,2)",
        "prof-var -by row grid::new",
    )
    assert (old["name"], old["type"], old["size"]) == ("grid::old", "real(kind=8) (256,24)", 49152)
    assert counts(short) == counts(old) and old["stores"] == 1
    assert (element["stores"], element["history"][0]["element"]) == (1, "grid::old(128,12)")
    assert counts(column) == (0, 254)
    assert groups(rows) == {f"grid::new(:,{j})": (0, 254) for j in range(2, 24)}


def test_static_local_and_atomic(case):
    calls, counter = case("objects-O2").ask("prof-var count_calls::calls", "prof-var counter")
    assert (calls["kind"], counts(calls)) == ("global", (2, 2))
    assert (counter["atomics"], counter["history"][-1]["access"]) == (1, "atomic")


def test_named_range_stands_in_for_the_pool(case):
    _, named, top, line, _, after = case("objects-O2").gdb(
        "prof-name -type Point points pool[0]@16",
        "prof-var -json points",
        "prof-top -json -limit 0 vars",
        "prof-line -json objects.cpp:64",
        "prof-name -delete points",
        "prof-var points",
    )
    assert (named.json["kind"], named.json["type"]) == ("range", "Point [2]")
    assert groups(named.json) == {"x": (0, 4), "y": (0, 4)}
    stores = {it["name"]: it["stores"] for it in top.json["rows"]}
    assert (stores["points"], stores["pool"]) == (6, 5)
    assert "points" in [it["name"] for it in line.json["objects"]]
    assert "points" in after.error


def test_variables_without_memory_say_why(foo, case):
    register, plain = (it.error for it in foo.gdb("prof-var sum_by_row::sum", "prof-var total"))
    assert "sum (in sum_by_row) lives only in registers" in register
    assert "total (in main) lives only in registers" in plain
    assert "optimised out" in case("sort-O2").gdb("prof-var &main::data")[0].error
