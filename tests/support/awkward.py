"""The case `foo`, with names and source text that would mean something to another tool."""

import shutil

from .cases import DATA, Case

# Each new name has the length of the old, so that nothing in the ELF moves.
NAMES = {
    "particles": "</script>",
    "sum_by_column": "vector<int>&x",
    "sum_by_row": '=1+2,"a";b',
    "walk_list": "@x\ny\tz\\n1",
    "divide_chain": "<b id=a><!--",
    "count_heads": "(1) $script",
}
LINE_42 = 'sum += data[row][column]; /* </script><img src=x> &lt; "\\n"\t, missed é */'


def awkward_case(folder):
    shutil.copytree(DATA / "onikiri" / "foo", folder)
    program = (folder / "foo").read_bytes()
    for old, new in NAMES.items():
        assert len(old) == len(new) and f"{old}\0".encode() in program
        program = program.replace(f"{old}\0".encode(), f"{new}\0".encode())
    elf = (folder / "foo").rename(folder / "<i>'a\" &amp; $data")
    elf.write_bytes(program)
    lines = (DATA / "programs" / "foo.c").read_bytes().split(b"\n")
    lines[41] = LINE_42.encode()
    lines[33] += b" /* not UTF-8: \xff */"
    (folder / "foo.c").write_bytes(b"\n".join(lines))
    return Case(elf, folder / "vis.c0.log.gz")
