"""An installation and the Debian package, each with the checkout and the build folder gone."""

import json
import re
import shutil
import sys

import pytest

from support.cases import DATA
from support.product import BUILD, ROOT, run

# In a mount namespace of its own, an empty folder covers each of the two.
HIDDEN = (
    *("unshare", "--map-root-user", "--mount", "sh", "-c"),
    'mount -t tmpfs none "$1" && mount -t tmpfs none "$2" && shift 2 && exec "$@"',
    *("sh", BUILD, ROOT),
)


def succeed(*words, **options):
    done = run(*words, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def do_the_main_job(prefix, foo, folder):
    """Indexes, asks, replays, reports, compiles and counts."""
    if run(*HIDDEN, "true").returncode != 0:
        pytest.skip("this user cannot make a mount namespace")
    work = shutil.copytree(foo.folder, folder / "work")
    shutil.copy(DATA / "programs" / "foo.c", work)
    (work / "empty.c").write_text("int main(void) { return 0; }\n")
    # Through a link, as from a folder on PATH.
    (work / "link").symlink_to(prefix / "bin" / "cycleprof")

    def installed(*words):
        return succeed(*HIDDEN, work / "link", *words, cwd=work)

    commands = ("prof-line -json foo.c:42", "break sum_by_column", "run", "next", "reverse-next")
    said = installed(
        "gdb", "foo", foo.trace.name, "-nx", "-batch", *(f"-ex={it}" for it in commands)
    )
    assert json.loads(said.splitlines()[0])["cycles"] == foo.ask("prof-line foo.c:42")["cycles"]
    assert "Breakpoint 1, sum_by_column" in said and said.count("[cycle ") == 3
    installed("report", "foo", foo.trace.name, "-o", "report.html")
    assert "<script" in (work / "report.html").read_text()
    installed("cc", "empty.c", "-o", "empty")
    assert (work / "empty").read_bytes().startswith(b"\x7fELF")
    assert "page-faults" in installed("counters", "--list", "faults")
    assert f"{prefix}/lib/cycleprof" in installed("doctor")
    script = "import cycleprof; print(cycleprof.Trace('vis.c0.log.gz', 'foo').summary()['cycles'])"
    path = {"PYTHONPATH": prefix / "lib" / "cycleprof"}
    cycles = succeed(*HIDDEN, sys.executable, "-B", "-c", script, cwd=work, env=path)
    assert int(cycles) == foo.expected["totals"]["cycles"]


def files_in(folder):
    return {it for it in folder.rglob("*") if it.is_file()}


@pytest.mark.multiarch
def test_an_installation_works_alone_wherever_it_is_moved(foo, tmp_path):
    first, prefix = tmp_path / "first", tmp_path / "a 'b' $HOME ç"
    # CMake would put the list of a component's files in place of the user's own list.
    succeed("cmake", "--install", BUILD, "--prefix", first, "--component", "Unspecified")
    listed = (BUILD / "install_manifest_Unspecified.txt").read_text().splitlines()
    assert set(listed) == set(map(str, files_in(first)))
    first.rename(prefix)
    before = files_in(prefix)
    do_the_main_job(prefix, foo, tmp_path)
    assert files_in(prefix) == before, "some Python was not compiled"
    for name in (
        "man/man1/cycleprof.1",
        "bash-completion/completions/cycleprof",
        "zsh/site-functions/_cycleprof",
        "fish/vendor_completions.d/cycleprof.fish",
        "doc/cycleprof/docs/install.md",
    ):
        assert prefix / "share" / name in before


@pytest.mark.multiarch
def test_the_debian_package_works_alone_and_names_what_it_needs(foo, tmp_path):
    succeed("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", tmp_path, cwd=tmp_path)
    (package,) = tmp_path.glob("cycleprof_*.deb")
    succeed("dpkg-deb", "--extract", package, tmp_path / "root")
    prefix = tmp_path / "root" / "usr"
    assert (prefix / "share/man/man1/cycleprof.1.gz").exists()
    assert (prefix / "share/zsh/vendor-completions/_cycleprof").exists()
    assert not list(prefix.rglob("*.pyc"))

    depends = succeed("dpkg-deb", "--field", package, "Depends").strip().split(", ")
    minor = sys.version_info.minor
    assert {f"python3 (>= 3.{minor})", f"python3 (<< 3.{minor + 1})"} <= set(depends)
    programs = [prefix / "bin/cycleprof", *prefix.glob("lib/*/*-counters"), *prefix.rglob("*.so")]
    libraries = set(re.findall(r"NEEDED.*\[(.*)\]", succeed("readelf", "-d", *programs)))
    owners = succeed("dpkg-query", "--search", *(f"*-linux-gnu/{it}" for it in libraries))
    needed = {"gdb-multiarch", *re.findall(r"^([^:]+):", owners, re.MULTILINE)}
    assert len(programs) == 3 and needed - {it.split()[0] for it in depends} == set()
    do_the_main_job(prefix, foo, tmp_path)
