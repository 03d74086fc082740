#include "record/model/launch.h"

#include <elf.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"
#include "program/elf_image.h"
#include "record/installation.h"

namespace cycleprof {
namespace {

std::string why_not_this_elf(const Path& program) {
    const ElfImage elf(program);
    const std::string name = program.string();
    if (elf.machine() == EM_386 || (elf.machine() == EM_X86_64 && !elf.is_64_bit()))
        return name +
               " is a 32-bit program, and the recorder runs 64-bit ones. Build it without "
               "-m32, or use --with perf.";
    if (elf.machine() != EM_X86_64)
        return name +
               " is not an x86-64 program, which is all that the recorder runs. Run it on a "
               "simulator: --with onikiri or --with gem5.";
    if (!elf.interpreter().empty() && !find_program(elf.interpreter()))
        return fmt::format(
            "{} needs the loader {}, which is not there. Install it, or build the "
            "program on this system.",
            name, excerpt(elf.interpreter()));
    return "";
}

std::string why_not_this_script(const Path& script, std::string_view line, int depth);

std::string why_not_this_file(const Path& program, int depth) {
    namespace fs = std::filesystem;
    const std::string name = program.string();
    std::error_code ignored;
    if (access(program.c_str(), R_OK) != 0)
        return name +
               " cannot be read, and the recorder must load it. Ask for that permission, or "
               "use --with perf.";
    if ((fs::status(program, ignored).permissions() & (fs::perms::set_uid | fs::perms::set_gid)) !=
        fs::perms::none)
        return name +
               " is set-uid or set-gid, which Valgrind cannot run. Record a copy that is "
               "not: cp " +
               quoted_for_shell({name}) + " copy";
    if (file_starts_with(program, "\177ELF")) return why_not_this_elf(program);
    std::string head(256, '\0');
    head.resize(File::open(program).read_at(0, head));
    if (head.starts_with("#!"))
        return why_not_this_script(program, std::string_view(head).substr(2, head.find('\n') - 2),
                                   depth);
    // A shell runs any other text.
    return head.find('\0') == std::string::npos
               ? ""
               : name + " is neither a Linux program nor a script. Build it for this system.";
}

std::string why_not_this_script(const Path& script, std::string_view line, int depth) {
    constexpr int deepest_scripts = 4;
    if (line.ends_with('\r'))
        return script.string() +
               " has Windows line ends, so its #! line names no interpreter. "
               "Save it with Unix ones, as dos2unix does.";
    line = trim(line);
    const size_t end = std::min(line.find_first_of(" \t"), line.size());
    std::string interpreter(line.substr(0, end));
    const std::string_view argument = trim(line.substr(end));
    if (interpreter.ends_with("/env") && !argument.empty() && !argument.starts_with('-') &&
        argument.find_first_of(" \t=") == std::string_view::npos && find_program(interpreter))
        interpreter = argument;
    const std::optional<Path> found = find_program(interpreter);
    if (!found || depth == deepest_scripts)
        return fmt::format(
            "{} is a script for {}, and there is no such interpreter. Install it, or "
            "mend the script's #! line.",
            script.string(), excerpt(interpreter));
    return why_not_this_file(*found, depth + 1);
}

/// Without this, Valgrind's core takes itself to have been started by mistake.
void name_the_launcher() {
    setenv("VALGRIND_LAUNCHER", std::filesystem::read_symlink("/proc/self/exe").c_str(), 1);
}

}  // namespace

Path find_valgrind_tool() {
    if (const char* const lack = CYCLEPROF_NO_RECORDER; *lack != '\0')
        fail("This cycleprof has no recorder: {}.", lack);
    return installed("cycleprof-valgrind");
}

std::string why_not_recordable(const Path& program) { return why_not_this_file(program, 0); }

Words command_under_tool(const Words& ring_options, const Path& log, const Words& program) {
    // Valgrind's own choice is 16 MiB at most.
    constexpr rlim_t largest_stack = 1 << 30;
    rlimit stack{};
    getrlimit(RLIMIT_STACK, &stack);
    Words words{find_valgrind_tool(),
                std::string(tool_option),
                "--command-line-only=yes",
                "--quiet",
                "--vgdb=no",
                "--fair-sched=yes",
                "--child-silent-after-fork=yes",
                "--log-file=" + log.string(),
                fmt::format("--main-stacksize={}", std::min(stack.rlim_cur, largest_stack)),
                fmt::format("--had-valgrind-lib={}", environment("VALGRIND_LIB") ? "yes" : "no")};
    words.insert(words.end(), ring_options.begin(), ring_options.end());
    words.insert(words.end(), program.begin(), program.end());
    name_the_launcher();
    return words;
}

void become_valgrind_tool(Words arguments) {
    arguments.insert(arguments.begin(), find_valgrind_tool());
    name_the_launcher();
    become(arguments);
    fail("Cannot run {}: {}.", arguments.front(), system_error_text());
}

}  // namespace cycleprof
