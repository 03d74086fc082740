"""A machine's keys, as a line for each of its parts."""

from __future__ import annotations

from collections import defaultdict

from .numbers import counted

_Keys = dict[str, str]


def _core(it: _Keys) -> str:
    return (
        f"{'in order' if it['in_order'] == 'yes' else 'out of order'}; fetches "
        f"{it['fetch_width']} and commits {it['commit_width']} a cycle; reorder buffer "
        f"{it['reorder_buffer']}, load queue {it['load_queue']}, store queue {it['store_queue']}"
    )


def _predictor(it: _Keys) -> str:
    if it["kind"] == "perfect":
        return "perfect"
    return f"{it['kind']}; BTB {it['btb_entries']}, return stack {it['return_stack']}"


def _cache(it: _Keys) -> str:
    facts = ["perfect"] if it["perfect"] == "yes" else [it["size"], counted(int(it["ways"]), "way")]
    facts.append(counted(int(it["latency"]), "cycle"))
    facts += [f"{it['outstanding_misses']} misses at once"] * (it["outstanding_misses"] != "0")
    facts += [f"{it['prefetcher']} prefetcher"] * (it["prefetcher"] != "none")
    facts += ["shared"] * (it["shared"] == "yes")
    return ", ".join(facts)


def _memory(it: _Keys) -> str:
    facts = [counted(int(it["latency"]), "cycle") if "latency" in it else "DRAM"]
    facts += [f"a line every {it['cycles_per_line']} cycles"] * (it["cycles_per_line"] != "0")
    return ", ".join(facts)


def _dram(it: _Keys) -> str:
    return f"{it['banks']} banks, {it['row_hit_latency']} cycles from an open row"


def _tlb(it: _Keys) -> str:
    return f"{it['entries']} pages of {it['page_size']}, {it['miss_latency']} cycles for a miss"


_PARTS = {
    "core": _core,
    "predictor": _predictor,
    **dict.fromkeys(("l1i", "l1d", "l2", "l3"), _cache),
    "memory": _memory,
    "dram": _dram,
    **dict.fromkeys(("itlb", "dtlb", "l2tlb"), _tlb),
}


def parts_of_machine(keys: _Keys) -> list[tuple[str, str]]:
    parts: dict[str, _Keys] = defaultdict(dict)
    for key, value in keys.items():
        part, _, name = key.partition(".")
        parts[part][name] = value
    return [(part, describe(parts[part])) for part, describe in _PARTS.items() if part in parts]
