"""Whether this Python and this GDB can run cycleprof, and if not, the cure.

It stands outside the package, and keeps to what Python 2 can parse, since any GDB may come here.
"""

import os
import sys

_OLDEST_GDB = 12
_PACKAGE = os.path.join(os.path.dirname(os.path.abspath(__file__)), "cycleprof")
_CORE = "_native.cpython-"


def python_obstacle():
    # type: () -> str
    """Empty if the package has a core for this Python."""
    # As in _native.cpython-311-x86_64-linux-gnu.so.
    tags = sorted(it.split("-")[1] for it in os.listdir(_PACKAGE) if it.startswith(_CORE))
    built = [tag[0] + "." + tag[1:] for tag in tags]
    own = "{}.{}{}".format(sys.version_info[0], sys.version_info[1], getattr(sys, "abiflags", ""))
    if not built:
        return (
            _PACKAGE + " has no compiled core. Import it from build/lib/cycleprof after "
            "scripts/build, or from an installation's lib/cycleprof."
        )
    if own not in built:
        return "This is Python {}, and cycleprof was built for {}.".format(own, " and ".join(built))
    return ""


def _gdb_obstacle(version):
    # type: (str) -> str
    # Distributions put their own words around it, as in "Fedora Linux 13.2-3.fc38".
    majors = [it.split(".")[0] for it in version.split() if "." in it]
    major = next((int(it) for it in majors if it.isdigit()), _OLDEST_GDB)
    if major < _OLDEST_GDB:
        return "This is GDB {}, and cycleprof needs {} or later.".format(version, _OLDEST_GDB)
    obstacle = python_obstacle()
    if obstacle.startswith("This is Python"):
        obstacle = obstacle.replace("This is", "This GDB has") + (
            " Use the GDB that it was built for, or build it for this one: "
            "cmake -S . -B build -DCYCLEPROF_GDB=" + os.path.realpath("/proc/self/exe")
        )
    return obstacle


def start_in_gdb():
    # type: () -> None
    """A GDB that is unfit goes on without the commands, unless `cycleprof` started it."""
    import gdb

    obstacle = _gdb_obstacle(gdb.VERSION)  # type: ignore[attr-defined]  # Not in the stubs.
    if not obstacle:
        import cycleprof.startup

        cycleprof.startup.install()
        return
    sys.stderr.write("cycleprof: " + obstacle + "\n")
    if gdb.parse_and_eval("$_prof_required").type.code != gdb.TYPE_CODE_VOID:
        gdb.execute("quit 1")
