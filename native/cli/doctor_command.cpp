#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <fstream>

#include "base/error.h"
#include "base/text.h"
#include "commands.h"
#include "isa/isa.h"
#include "record/compiler.h"
#include "record/files.h"
#include "record/installation.h"
#include "record/producer.h"

namespace cycleprof {
namespace {

constexpr std::array checked_isas{"riscv64", "riscv32", "alpha", "x86-64", "aarch64", "arm"};
// It loads the whole extension, and answers in its last three lines.
constexpr const char* gdb_probe =
    "python import sys, cycleprof.extension; cycleprof.extension.install(); "
    "print(f'GDB {gdb.VERSION} with Python {sys.version.split()[0]}'); "
    "print(*gdb.architecture_names()); print(hasattr(gdb, 'register_window_type'))";

/// Prints one line: what `find` returns, or else its error as `verdict`.
template <typename Find>
bool examine(std::string_view subject, std::string_view verdict, Find find) {
    try {
        fmt::print("{:<8} {:<14} {}\n", "ok", subject, std::string(find()));
        return true;
    } catch (const Error& error) {
        fmt::print("{:<8} {:<14} {}\n", verdict, subject, error.what());
        return false;
    }
}

std::string check_files() {
    for (const char* name : {"cycleprof/help.json", "cycleprof-counters", "runtime"})
        installed(name);
    return installed(gdb_script).parent_path();
}

struct GdbFacts {
    std::string versions;
    Words architectures;
    bool has_tui = false;
};

GdbFacts probe_gdb() {
    Words words = gdb_with_extension();
    words.insert(words.end(), {"-nx", "-batch", "-ex", gdb_probe});
    const ScratchFolder scratch;
    const File log = create_file(scratch.path() / "gdb.log");
    const ProcessEnd ending = Child(words, {.output = &log}).wait();
    const std::string said = read_end(log.path(), 1 << 16);
    const std::string last = last_lines(said, 3);
    const std::vector<std::string_view> lines = split(last, '\n');
    if (ending.status == 0 && lines.size() == 3 && lines[0].starts_with("GDB ")) {
        const std::vector<std::string_view> names = split(lines[1], ' ');
        return {fmt::format("{}: {}", words.front(), lines[0]),
                {names.begin(), names.end()},
                lines[2] == "True"};
    }
    constexpr std::string_view ours = "cycleprof: ";
    for (const std::string_view line : split(said, '\n'))
        if (line.starts_with(ours)) fail("{}: {}", words.front(), line.substr(ours.size()));
    fail(
        "{} {} when it loaded the extension. Install cycleprof again, or name another GDB in "
        "CYCLEPROF_GDB. It said: {}",
        words.front(), ending.describe(), fmt::join(lines, " "));
}

std::string check_architectures(const GdbFacts& gdb) {
    Words missing;
    for (const char* name : checked_isas)
        if (std::ranges::count(gdb.architectures, find_isa(name)->gdb.architecture) == 0)
            missing.emplace_back(name);
    if (missing.empty()) return fmt::to_string(fmt::join(checked_isas, ", "));
    fail(
        "This GDB can neither replay nor disassemble {}. Use gdb-multiarch, or a GDB configured "
        "with --enable-targets=all: name it in CYCLEPROF_GDB.",
        fmt::join(missing, ", "));
}

std::string check_tui(const GdbFacts& gdb) {
    if (!gdb.has_tui) fail("`layout prof` needs a GDB that was configured with --enable-tui.");
    return "layout prof";
}

/// Reads the file and does not run it: it may connect to a board.
std::string check_gdbinit() {
    const Path home = environment("HOME").value_or("/");
    const Path script = installed(gdb_script);
    // GDB takes the first that exists.
    Path file = Path(environment("XDG_CONFIG_HOME").value_or(home / ".config")) / "gdb/gdbinit";
    std::error_code ignored;
    if (!std::filesystem::exists(file, ignored)) file = home / ".gdbinit";
    std::ifstream text(file);
    for (std::string whole; std::getline(text, whole);) {
        const std::string_view line = trim(whole);
        if (!line.starts_with("source") || !line.ends_with(gdb_script)) continue;
        const std::string_view named = trim(line.substr(std::string_view("source").size()));
        const Path path = named.starts_with("~/") ? home / named.substr(2) : Path(named);
        if (std::filesystem::equivalent(path, script, ignored)) return file;
        fail("{} loads {}. For this installation, make that line: source {}", file.string(), named,
             script.string());
    }
    fail("For the commands in a plain gdb, add to {}: source {}", file.string(), script.string());
}

}  // namespace

int run_doctor() {
    GdbFacts gdb;
    const bool works = examine("files", "FAULT", check_files) &&
                       examine("GDB", "FAULT", [&] { return (gdb = probe_gdb()).versions; });
    if (works) {
        examine("architectures", "limited", [&] { return check_architectures(gdb); });
        examine("TUI", "limited", [&] { return check_tui(gdb); });
        examine(".gdbinit", "optional", check_gdbinit);
    }
    examine("cc", "optional", find_compiler);
    for (const Tool& tool : all_tools())
        examine(tool.name, "optional", [&] { return tool.find(); });
    return works ? 0 : 1;
}

}  // namespace cycleprof
