#include <unistd.h>

#include <cstdlib>

#include "base/error.h"
#include "commands.h"
#include "terminal.h"

namespace cycleprof {
namespace {

namespace fs = std::filesystem;

Path extension_script() {
    const Path prefix = fs::read_symlink("/proc/self/exe").parent_path().parent_path();
    Path script = prefix / CYCLEPROF_EXTENSION_DIR / "cycleprof-gdb.py";
    if (!fs::exists(script))
        fail("The GDB extension is missing from {}. Run scripts/build.",
             script.parent_path().string());
    return script;
}

/// Bad input is thus refused before GDB starts, with a failing exit status.
Path prepare_index(const Path& elf, const Path& trace) {
    const Program program(elf);
    Progress progress = terminal_progress();
    const OpenedIndex opened = open_index({.trace = trace, .program = &program}, progress);
    print_warnings(opened.warnings);
    return opened.index->records().file().path();
}

}  // namespace

void run_gdb(const Path& elf, const Path& trace, const std::vector<std::string>& arguments) {
    const Path script = extension_script();
    // No path goes into the text of a GDB command, where quotes or blanks in it would mean
    // something.
    setenv("CYCLEPROF_OPEN", fs::absolute(prepare_index(elf, trace)).c_str(), 1);
    const char* chosen = std::getenv("CYCLEPROF_GDB");
    const Path program = fs::absolute(elf).lexically_normal();
    std::vector<std::string> words{
        chosen != nullptr && *chosen != '\0' ? chosen : CYCLEPROF_GDB,
        "-q",
        "-ix",
        script.string(),
        "--directory=" + program.parent_path().string(),
        "--se=" + fs::absolute(elf).string(),
        "-ex",
        "python import cycleprof.extension; cycleprof.extension.open_at_start()"};
    words.insert(words.end(), arguments.begin(), arguments.end());
    std::vector<char*> pointers;
    pointers.reserve(words.size() + 1);
    for (std::string& word : words) pointers.push_back(word.data());
    pointers.push_back(nullptr);
    execvp(pointers.front(), pointers.data());
    fail("Cannot run {}: {}. Install gdb-multiarch, or set CYCLEPROF_GDB.", words.front(),
         system_error_text());
}

}  // namespace cycleprof
