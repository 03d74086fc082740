"""Times indexing about 1 GB of trace text, beside programs that only read the same file."""

import os
import subprocess
import tempfile
from pathlib import Path

from bench.timing import TRIES, index_words, run_once
from support.cases import Case, find_case
from support.product import BUILD
from support.shapes import repeated

SIZE_CASES = ("matmul-ijk", "stencil")


def race(label, case, trace, *baselines):
    """They take turns, so that a slow spell of the machine's slows all of them."""
    index = trace.with_name("long.cpx")
    times = []
    for _ in range(TRIES):
        index.unlink(missing_ok=True)
        runs = [index_words(case, trace, index), *([*it.split(), trace] for it in baselines)]
        times.append([run_once(words).seconds for words in runs])
    ours, *theirs = map(min, zip(*times))
    instructions = Case(case.elf, index).ask("prof-summary")["instructions"]
    print(f"{label}: {trace.stat().st_size / 1e6:,.0f} MB, {instructions:,} instructions")
    for baseline, seconds in zip(baselines, theirs):
        print(f"  index {ours:.2f} s, {baseline} {seconds:.2f} s: {ours / seconds:.2f} times")


def write(path, producer):
    with producer, path.open("wb") as file:
        subprocess.run(["cat"], stdin=producer.stdout, stdout=file, check=True)
    os.sync()
    return path


def write_gigabyte(path, case):
    once = write(path, repeated(case, 1)).stat().st_size
    return write(path, repeated(case, round(1e9 / once)))


def main(folder):
    print(f"Indexing with every analysis, best of {TRIES}")
    foo = find_case("foo")
    plain = write_gigabyte(folder / "long.log", foo)
    packer = subprocess.Popen(["gzip", "-2", "-c", plain], stdout=subprocess.PIPE)
    packed = write(folder / "long.log.gz", packer)
    race("Kanata", foo, plain, "wc -l")
    race("Kanata, gzip", foo, packed, "igzip -t")
    gem5 = find_case("gem5/foo-rv64") or find_case("gem5/sort-rv64")
    race(f"gem5, {gem5.folder.name}", gem5, write_gigabyte(plain, gem5), "wc -l")
    for name in filter(find_case, SIZE_CASES):
        case = find_case(name)
        run_once(index_words(case, case.trace, folder / f"{name}.cpx"))
        size = (folder / f"{name}.cpx").stat().st_size
        each = size / case.expected["totals"]["instructions"]
        print(f"Whole index of {name}: {size:,} bytes, {each:.2f} an instruction")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(dir=BUILD) as scratch:
        main(Path(scratch))
