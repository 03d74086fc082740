#include "record/compiler.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "record/files.h"
#include "record/signals.h"

namespace cycleprof {
namespace {

namespace fs = std::filesystem;

/// Meant for glibc and its loader. picolibc is one library, and must come after the runtime.
constexpr auto needless = std::to_array<std::string_view>(
    {"-lc", "-lm", "-lrt", "-ldl", "-lpthread", "-pthread", "-pie", "-static-pie", "-rdynamic"});

Words operator+(Words words, const Words& more) {
    words.insert(words.end(), more.begin(), more.end());
    return words;
}

bool has(const Words& words, std::string_view word) {
    return std::ranges::find(words, word) != words.end();
}

/// The value of the last option that starts with `name`.
std::string_view value_of(const Words& words, std::string_view name) {
    const auto found = std::find_if(words.rbegin(), words.rend(), [&](const std::string& word) {
        return word.starts_with(name);
    });
    return found == words.rend() ? "" : std::string_view(*found).substr(name.size());
}

struct Toolchain {
    Words command;  ///< With the options that the user's code and the runtime share.
    Path libraries;
};

Toolchain find_toolchain(const Path& runtime) {
    const std::optional<std::string> chosen = environment("CYCLEPROF_CC");
    const std::optional<Path> compiler = find_program(chosen.value_or("riscv64-unknown-elf-gcc"));
    if (chosen && !compiler) fail("CYCLEPROF_CC names {}, which is not a program.", *chosen);
    const Path picolibc =
        environment("CYCLEPROF_PICOLIBC").value_or("/usr/lib/picolibc/riscv64-unknown-elf");
    // Outside `release`, the library is built for size: its memset alone would swamp a profile.
    const Path libraries = picolibc / "lib/release/rv64iafd/lp64d";
    std::error_code ignored;
    const bool has_library = fs::exists(libraries / "libc.a", ignored);
    if (!compiler && !has_library) {
        fail(
            "The RISC-V compiler and its C library are missing. Install them: sudo apt-get install "
            "gcc-riscv64-unknown-elf picolibc-riscv64-unknown-elf");
    }
    if (!compiler) {
        fail(
            "riscv64-unknown-elf-gcc is not on PATH. Set CYCLEPROF_CC to it, or install it: sudo "
            "apt-get install gcc-riscv64-unknown-elf");
    }
    if (!has_library) {
        fail(
            "There is no C library in {}. Set CYCLEPROF_PICOLIBC to picolibc's folder, or install "
            "it: sudo apt-get install picolibc-riscv64-unknown-elf",
            libraries.string());
    }
    return {{compiler->string(), "-march=rv64imafd", "-mabi=lp64d", "-ftls-model=local-exec", "-g",
             "-isystem", (runtime / "include").string(), "-isystem",
             (picolibc / "include/release").string()},
            libraries};
}

/// Only the compiler knows all the options that stop it earlier, and what its @files hold.
bool would_link(const Words& command, const Path& scratch) {
    const File plan = create_file(scratch / "plan");
    if (Child(command + Words{"-###"}, {.output = &plan}).wait().status != 0) return false;
    const std::string steps = read_end(plan.path(), 1 << 26);
    return steps.find("/collect2 ") != std::string::npos ||
           steps.find("/collect2\" ") != std::string::npos;
}

void check_link(const Words& command) {
    if (has(command, "-shared"))
        fail("The simulators load no shared library. Leave -shared out, and make an archive.");
    if (value_of(command, "-mabi=") != "lp64d" ||
        !value_of(command, "-march=").starts_with("rv64")) {
        fail(
            "The C library is for RV64 with hardware doubles. Leave -march and -mabi out, or link "
            "your own with -nostdlib.");
    }
}

void warn_of_compression(std::string_view architecture) {
    const std::string_view letters = architecture.substr(0, architecture.find_first_of("_z"));
    if (!letters.starts_with("rv") || letters.find('c') == std::string::npos) return;
    fmt::print(stderr,
               "warning: -march={} allows compressed instructions, which gem5 runs and Onikiri "
               "does not.\n",
               architecture);
}

/// Compiled for each link, the runtime always suits the installed compiler and library.
int compile_runtime(const Toolchain& toolchain, const Path& runtime, const Path& object) {
    Words sources;
    for (const fs::directory_entry& entry : fs::directory_iterator(runtime))
        if (entry.path().extension() == ".c") sources.push_back(entry.path().string());
    std::ranges::sort(sources);
    // Without -fno-builtin, GCC could turn the body of calloc into a call of calloc.
    const Words options{"-O2",
                        "-w",
                        "-mcmodel=medany",
                        "-fno-builtin",
                        "-ffunction-sections",
                        "-fdata-sections",
                        "-nostdlib",
                        "-r",
                        "-o",
                        object.string()};
    return Child(toolchain.command + options + sources, {}).wait().status;
}

}  // namespace

Path find_compiler() { return find_toolchain({}).command.front(); }

int compile(const Words& arguments, const Path& runtime) {
    const Toolchain toolchain = find_toolchain(runtime);
    Words command = toolchain.command;
    std::ranges::copy_if(arguments, std::back_inserter(command), [](std::string_view word) {
        return std::ranges::find(needless, word) == needless.end();
    });
    const DeferredSignals signals;
    const ScratchFolder scratch;
    warn_of_compression(value_of(command, "-march="));
    if (!would_link(command, scratch.path()) || has(command, "-r") || has(command, "-nostdlib"))
        return Child(command, {}).wait().status;
    check_link(command);
    const Path object = scratch.path() / "cycleprof-runtime.o";
    if (const int status = compile_runtime(toolchain, runtime, object); status != 0) return status;
    if (DeferredSignals::last() != 0) return 1;
    const Words linking{"-static",
                        "-nostdlib",
                        "-x",
                        "none",
                        object.string(),
                        "-Wl,--gc-sections,--wrap=vfprintf",
                        "-Wl,--start-group",
                        (toolchain.libraries / "libc.a").string(),
                        "-lgcc",
                        "-Wl,--end-group"};
    return Child(command + linking, {}).wait().status;
}

}  // namespace cycleprof
