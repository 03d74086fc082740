#include "record/gem5/gem5.h"

#include <elf.h>

#include <array>

#include "base/error.h"
#include "base/json.h"
#include "base/text.h"
#include "record/files.h"

namespace cycleprof::gem5 {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

/// What gem5 calls the program's instruction set; empty if we read no trace of it.
std::string_view isa_of(const Executable& program) {
    switch (program.elf.machine()) {
        case EM_RISCV: return "Riscv";
        case EM_X86_64: return "X86";
        case EM_AARCH64:
        case EM_ARM: return "Arm";
        default: return "";
    }
}

void check(const Executable& program) {
    if (isa_of(program).empty()) {
        fail(
            "{} is a program for {}, and gem5 records RISC-V, x86-64 and Arm. Build it with "
            "cycleprof cc.",
            program.name, program.processor());
    }
    program.require_linux();
    std::error_code ignored;
    if (!program.elf.interpreter().empty() && !fs::exists(program.elf.interpreter(), ignored)) {
        fail(
            "{} is dynamically linked, and gem5 would not find its loader, {}. Link it with "
            "-static, or build it with cycleprof cc.",
            program.name, program.elf.interpreter());
    }
}

void check_options(const RecordRequest& request) {
    if (!request.changes.perfect.empty()) {
        fail(
            "gem5 has no perfect cache or predictor, so --perfect needs --with onikiri. A large "
            "cache comes near one: --set l1d.size=64MiB.");
    }
    for (const auto& [key, value] : request.changes.parameters) {
        if (key.find_first_of("/@") != std::string::npos)
            fail("{} is a setting of Onikiri's. gem5's look like system.cpu.fetchWidth.",
                 excerpt(key));
    }
    if (!request.configuration) {
        if (!request.configuration_arguments.empty()) fail("--config-arg needs --config SCRIPT.");
        return;
    }
    const File script = File::open(*request.configuration);
    if (request.skip || request.warm_up || !request.changes.numbers.empty()) {
        fail(
            "{} builds its own machine, so --skip, --warm-up and settings like l1d.size do not "
            "apply. Give it its own options with --config-arg, or name a parameter in full: --set "
            "system.cpu.dcache.size=16KiB.",
            script.path().string());
    }
}

Json machine_for(const MachineChanges& changes) {
    struct Cache {
        const char* key;
        CacheShape shape;
        u64 latency;
    };
    Json machine;
    for (const auto& [key, usual, latency] :
         {Cache{"l1d", {32 << 10, 4, 64}, 2}, Cache{"l1i", {32 << 10, 4, 64}, 2},
          Cache{"l2", {2 << 20, 8, 64}, 20}}) {
        const CacheShape shape = usual.changed(key, changes);
        machine[key] = {{"size", shape.size},
                        {"ways", shape.ways},
                        {"latency", changes.find(key, "latency").value_or(latency)}};
        machine["line"] = shape.line;
    }
    machine["memory_latency"] = changes.find("memory", "latency").value_or(100);
    return machine;
}

/// Anything else could break a line of config.ini, or not be text to Python.
bool is_plain(u8 byte) { return byte >= ' ' && byte < 127; }

/// The script gets all as data, so that no text of the user's becomes Python.
Launch prepare(const Job& job) {
    const RecordRequest& request = job.request;
    check_options(request);
    Words command = passable_arguments(job, is_plain)
                        .value_or(Words(request.command.begin() + 1, request.command.end()));
    command.insert(command.begin(), job.program.name);
    const Json plan{{"isa", isa_of(job.program)},
                    {"is_64_bit", job.program.elf.is_64_bit()},
                    {"command", command},
                    {"output", job.program_output.string()},
                    {"errors", job.program_errors.string()},
                    {"outcome", (job.scratch / "outcome.json").string()},
                    {"script", request.configuration.value_or("").string()},
                    {"script_arguments", request.configuration_arguments},
                    {"machine", machine_for(request.changes)},
                    {"parameters", request.changes.parameters},
                    {"skip", request.skip.value_or(0)},
                    {"warm_up", request.warm_up.value_or(0)},
                    {"limit", request.limit.value_or(0)}};
    Launch launch;
    try {
        launch.configuration = plan.dump() + "\n";
    } catch (const Json::type_error&) {
        fail("gem5 takes only paths and arguments that are UTF-8. Rename the one that is not.");
    }
    const Path file = job.scratch / "plan.json";
    write_file(file, launch.configuration);
    launch.command = {job.simulator.string(),
                      "--outdir=" + job.scratch.string(),
                      "--listener-mode=off",
                      "--debug-flags=O3PipeView,Exec,ExecFetchSeq,LSQUnit,Cache",
                      "--debug-file=" + job.trace.filename().string(),
                      (job.runtime / "gem5" / "record.py").string(),
                      file.string()};
    return launch;
}

/// A backtrace of gem5's own may follow its complaint.
std::string complaint_in(std::string_view log) {
    std::string found;
    for (const std::string_view line : split(log, '\n')) {
        for (const char* label : {"fatal: ", "panic: ", "Assertion `"}) {
            if (line.find(label) == std::string_view::npos) continue;
            found += fmt::format("\n{}", line);
            break;
        }
    }
    return found;
}

Outcome conclude(const Job& job, const ProcessEnd& ending, std::string_view log) {
    const Json last = Json::parse(read_end(job.scratch / "outcome.json", 1 << 16), nullptr, false);
    const std::string cause = last.is_object() ? last.value("cause", "") : "";
    Outcome outcome;
    if (ending.status != 0) {
        const std::string complaint = complaint_in(log);
        outcome.failure =
            complaint.empty() ? with_last_words(ending.describe(), log) : "failed:" + complaint;
    } else if (cause == "exiting with last active thread context") {
        outcome.program_status = last.value("code", 0);
    } else if (cause == "user interrupt received") {
        outcome.failure = "was interrupted.";
    }
    return outcome;
}

constexpr auto executables = std::to_array<std::string_view>({"gem5.opt", "gem5", "gem5.debug"});

}  // namespace
}  // namespace cycleprof::gem5

constexpr cycleprof::Producer cycleprof::gem5_producer{.name = "gem5",
                                                       .title = "gem5",
                                                       .executables = gem5::executables,
                                                       .variable = "CYCLEPROF_GEM5",
                                                       .source = "https://github.com/gem5/gem5",
                                                       .trace_file = "trace.out",
                                                       .check = gem5::check,
                                                       .prepare = gem5::prepare,
                                                       .conclude = gem5::conclude};
