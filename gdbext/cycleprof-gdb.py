# Gives GDB the prof-* commands. Load it with `source`.
#
# A GDB with no Python reads this file as its own commands, and to it, a comment that ends in a
# backslash goes on. So it runs what Python takes for a string, and skips the rest. No line of the
# rest may start with a word that opens a block in GDB, such as `if`.
# \
r"""
echo cycleprof: This GDB has no Python, or `set script-extension` is off. Use a GDB that has, \
such as Debian's gdb-multiarch: name it in CYCLEPROF_GDB for `cycleprof gdb`.\n
if !$_isvoid($_prof_required)
  quit 1
end
if 0
# """

import os
import sys

# `cycleprof gdb` names its own, which a .gdbinit must not replace with another installation's.
own = os.path.dirname(os.path.realpath(__file__))
sys.path.insert(0, os.environ.get("CYCLEPROF_EXTENSION", own))

import cycleprof_fit  # noqa: E402

cycleprof_fit.start_in_gdb()

# \
"""
end
# """
