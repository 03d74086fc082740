#include <cstdlib>

#include "base/error.h"
#include "commands.h"
#include "installation.h"
#include "terminal.h"

namespace cycleprof {
namespace {

namespace fs = std::filesystem;

/// Bad input is thus refused before GDB starts, with a failing exit status.
Path prepare_index(const std::optional<Path>& elf, const Path& trace) {
    const std::unique_ptr<Program> program = elf ? std::make_unique<Program>(*elf) : nullptr;
    Progress progress = terminal_progress();
    const OpenedIndex opened = open_index({.trace = trace, .program = program.get()}, progress);
    print_warnings(opened.warnings);
    return opened.index->records().file().path();
}

}  // namespace

void run_gdb(const std::optional<Path>& elf, const Path& trace,
             const std::vector<std::string>& arguments) {
    const Path script = installed("cycleprof-gdb.py");
    // No path goes into the text of a GDB command, where quotes or blanks in it would mean
    // something.
    setenv("CYCLEPROF_OPEN", fs::absolute(prepare_index(elf, trace)).c_str(), 1);

    std::vector<std::string> words{
        environment("CYCLEPROF_GDB").value_or(CYCLEPROF_GDB),
        "-q",
        "-ix",
        script.string(),
        "-ex",
        "python import cycleprof.extension; cycleprof.extension.open_at_start()"};
    if (elf) {
        const Path program = fs::absolute(*elf);
        words.push_back("--directory=" + program.lexically_normal().parent_path().string());
        words.push_back("--se=" + program.string());
    }
    words.insert(words.end(), arguments.begin(), arguments.end());
    become(words);
    fail("Cannot run {}: {}. Install gdb-multiarch, or set CYCLEPROF_GDB.", words.front(),
         system_error_text());
}

}  // namespace cycleprof
