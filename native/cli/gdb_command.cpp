#include <cstdlib>

#include "base/error.h"
#include "commands.h"
#include "indexer/given_files.h"
#include "record/installation.h"

namespace cycleprof {

Words gdb_with_extension() {
    // With that variable set, the script ends a GDB that cannot run the extension.
    return {find_gdb(), "-q", "-iex", "set $_prof_required = 1", "-ix", installed(gdb_script)};
}

void become_gdb(const Words& arguments) {
    Words words = gdb_with_extension();
    words.insert(words.end(), arguments.begin(), arguments.end());
    become(words);
    fail("Cannot run {}: {}. Install gdb-multiarch, or set CYCLEPROF_GDB.", words.front(),
         system_error_text());
}

void run_gdb(const IndexRequest& request, Words elves, const Words& arguments,
             std::string_view start) {
    namespace fs = std::filesystem;
    add_recorded_program(request.trace, elves);
    // Bad input is thus refused before GDB starts, with a failing exit status.
    const Path index = open_for_user(request, elves).index->records().file().path();
    // No path goes into the text of a GDB command, where quotes or blanks in it would mean
    // something.
    setenv("CYCLEPROF_OPEN", fs::absolute(index).c_str(), 1);
    setenv("CYCLEPROF_EXTENSION", installed(gdb_script).parent_path().c_str(), 1);
    Words words{"-ex",
                fmt::format("python import cycleprof.extension; cycleprof.extension.{}()", start)};
    if (!elves.empty()) {
        const Path program = fs::absolute(parse_elf_name(elves.front()).path);
        words.push_back("--directory=" + program.lexically_normal().parent_path().string());
        words.push_back("--se=" + program.string());
    }
    words.insert(words.end(), arguments.begin(), arguments.end());
    become_gdb(words);
}

void run_question(const std::string& name, Words words) {
    const auto take_file = [&] {
        const auto found = std::ranges::find_if(words, [](const std::string& word) {
            std::error_code ignored;
            return std::filesystem::exists(word, ignored) && !word.starts_with('-');
        });
        if (found == words.end())
            fail("Name a recording, or a program and its trace, as in: cycleprof {} prog.cpx",
                 name);
        const std::string file = std::move(*found);
        words.erase(found);
        return file;
    };
    Words elves;
    std::string trace = take_file();
    if (file_starts_with(trace, "\177ELF")) elves.push_back(std::exchange(trace, take_file()));
    words.insert(words.begin(), "prof-" + name);
    pass_to_extension(words);
    run_gdb({.trace = trace}, elves, {"-nx", "-batch"}, "answer_at_start");
}

void pass_to_extension(const Words& words) {
    for (size_t at = 0; at < words.size(); ++at)
        setenv(fmt::format("CYCLEPROF_WORD_{}", at).c_str(), words[at].c_str(), 1);
    unsetenv(fmt::format("CYCLEPROF_WORD_{}", words.size()).c_str());
}

}  // namespace cycleprof
