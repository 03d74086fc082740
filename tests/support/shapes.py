"""Programs whose traces have an awkward shape, at any size, for `play_program` to run."""

import subprocess

from .product import BUILD

COMPILER = ["riscv64-unknown-elf-gcc", "-march=rv64im", "-mabi=lp64", "-g", "-ffreestanding"]
START = """
long main(void);
long result;
__attribute__((noipa)) void finish(long value) { result = value; }
void _start(void) { finish(main()); __asm__ volatile("ecall"); }
"""


def code(pcs):
    """So many distinct PCs, some ten to a line and 125 to a function, each run twice."""
    lines = "".join(f"  data[at & 63] += at + {line};\n" for line in range(7))
    count = pcs // 125
    functions = "".join(f"void f{it}(long at) {{\n{lines}}}\n" for it in range(count))
    calls = "".join(f"    f{it}(round);\n" for it in range(count))
    return f"""long data[64];
{functions}long main(void) {{
  for (long round = 0; round < 2; round++) {{
{calls}  }}
  return 0;
}}"""


def data(size):
    """So many bytes, with a store at random for each 256 of them."""
    return f"""long data[{size // 8}];
long main(void) {{
  unsigned long state = 1;
  for (long left = {size // 256}; left > 0; left--) {{
    state = state * 6364136223846793005 + 1442695040888963407;
    data[(state >> 32) % {size // 8}] += left;
  }}
  return 0;
}}"""


def heap(blocks):
    """So many live blocks, touched at random."""
    return f"""struct node {{ long key, value; }};
struct node *data[{blocks}];
static char *top = (char *)0x100000000;
__attribute__((noipa)) void *malloc(unsigned long size) {{ top += size + 16; return top - size; }}
__attribute__((noipa)) void free(void *block) {{ ((long *)block)[-1] = 0; }}
long main(void) {{
  unsigned long state = 1;
  for (long at = 0; at < {blocks}; at++) {{
    struct node *node = malloc(sizeof *node);
    node->key = at;
    data[at] = node;
  }}
  for (long left = {blocks}; left > 0; left--) {{
    state = state * 6364136223846793005 + 1442695040888963407;
    data[(state >> 32) % {blocks}]->value += left;
  }}
  for (long at = 0; at < {blocks}; at++) free(data[at]);
  return 0;
}}"""


def recursion(depth):
    """Two functions that call each other so deep, each with a local that the other reads."""
    return f"""long data[1];
long odd(long left, long *outer);
long even(long left, long *outer) {{
  long mine = *outer + 1;
  return left == 1 ? (data[0] = mine) : odd(left - 1, &mine) + 1;
}}
long odd(long left, long *outer) {{
  long mine = *outer + 1;
  return left == 1 ? (data[0] = mine) : even(left - 1, &mine) + 1;
}}
long main(void) {{
  return even({depth}, data);
}}"""


def idle_unit():
    """A compilation unit that never runs, and can be linked many times."""
    fields = " ".join(f"long field{it};" for it in range(12))
    return "".join(
        f"""static struct s{it} {{ {fields} }} idle{it};
__attribute__((used)) static long idler{it}(long a, long b) {{
  long c = a + idle{it}.field1;
  return c + b;
}}
"""
        for it in range(60)
    )


def build(folder, source, options, idle_units=0):
    """Returns the ELF of `source`, which is in shape.c."""
    (folder / "shape.c").write_text(source + START)
    (folder / "idle.c").write_text(idle_unit())
    for words in (
        ["-c", "idle.c"],
        [
            "-nostdlib",
            "-Wl,--no-relax,--no-warn-rwx-segments",
            "-o",
            "shape",
            "shape.c",
            *["idle.o"] * idle_units,
        ],
    ):
        subprocess.run([*COMPILER, *options.split(), *words], cwd=folder, check=True)
    return folder / "shape"


def repeated(case, times):
    """The process whose output is the case's trace, so many times over."""
    words = [BUILD / "bin/repeat_trace", case.trace, str(times)]
    return subprocess.Popen(words, stdout=subprocess.PIPE)


def play(elf):
    """The process whose output is the trace."""
    return subprocess.Popen([BUILD / "bin/play_program", elf], stdout=subprocess.PIPE)
