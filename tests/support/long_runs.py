"""A long run, made of a short one many times over."""

from .cases import Case
from .product import cycleprof
from .shapes import repeated


def index_repeats(case, times, index):
    with repeated(case, times) as text:
        machine = ("--config", case.folder / "result.xml")
        done = cycleprof("index", "-", "--elf", case.elf, *machine, "-o", index, stdin=text.stdout)
    assert done.returncode == 0, done.stderr
    return Case(case.elf, index)
