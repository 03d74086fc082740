#include <cstdlib>

#include "base/error.h"
#include "commands.h"
#include "record/process.h"

namespace cycleprof {

void run_counters(const std::map<std::string, std::string>& options, const Words& program) {
    // As for `cycleprof gdb`, nothing that the user typed goes into the text of a GDB command.
    const auto pass = [](const std::string& name, const std::string& value) {
        setenv(("CYCLEPROF_COUNTERS_" + name).c_str(), value.c_str(), 1);
    };
    for (const auto& [name, value] : options) pass(name, value);
    Words words{"-nx",  "-batch",
                "-iex", "set auto-load python-scripts off",
                "-ex",  "python import cycleprof.counters.shell; cycleprof.counters.shell.main()"};
    if (options.contains("against") || options.contains("repeat")) {
        pass("cycleprof", std::filesystem::canonical("/proc/self/exe"));
        for (size_t at = 0; at < program.size(); ++at) pass(fmt::format("word{}", at), program[at]);
    } else if (!program.empty()) {
        const std::optional<Path> path = find_program(program.front());
        if (!path) fail("Cannot run {}: there is no such program.", program.front());
        if (!file_starts_with(*path, "\177ELF"))
            fail("{} is not an ELF program. For a script, name its interpreter first.",
                 program.front());
        words.insert(words.end(), {"--args", path->string()});
        words.insert(words.end(), program.begin() + 1, program.end());
    }
    become_gdb(words);
}

}  // namespace cycleprof
