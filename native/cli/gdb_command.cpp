#include <cstdlib>

#include "base/error.h"
#include "commands.h"
#include "installation.h"

namespace cycleprof {

void become_gdb(const Words& arguments) {
    Words words{environment("CYCLEPROF_GDB").value_or(CYCLEPROF_GDB), "-q", "-ix",
                installed("cycleprof-gdb.py").string()};
    words.insert(words.end(), arguments.begin(), arguments.end());
    become(words);
    fail("Cannot run {}: {}. Install gdb-multiarch, or set CYCLEPROF_GDB.", words.front(),
         system_error_text());
}

void run_gdb(const IndexRequest& request, const Words& elves, const Words& arguments,
             std::string_view start) {
    namespace fs = std::filesystem;
    // Bad input is thus refused before GDB starts, with a failing exit status.
    const Path index = open_for_user(request, elves).index->records().file().path();
    // No path goes into the text of a GDB command, where quotes or blanks in it would mean
    // something.
    setenv("CYCLEPROF_OPEN", fs::absolute(index).c_str(), 1);
    Words words{"-ex",
                fmt::format("python import cycleprof.extension; cycleprof.extension.{}()", start)};
    if (!elves.empty()) {
        const Path program = fs::absolute(elves.front());
        words.push_back("--directory=" + program.lexically_normal().parent_path().string());
        words.push_back("--se=" + program.string());
    }
    words.insert(words.end(), arguments.begin(), arguments.end());
    become_gdb(words);
}

}  // namespace cycleprof
