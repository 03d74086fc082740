#include "record/onikiri/configuration.h"

#include <elf.h>
#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "base/error.h"
#include "base/text.h"
#include "record/files.h"
#include "record/onikiri/machine.h"
#include "record/onikiri/session.h"

namespace cycleprof::onikiri {
namespace {

namespace fs = std::filesystem;

constexpr const char* parameter_file = "param.xml";
/// Without a limit, Onikiri stops after one cycle.
constexpr u64 no_limit = 1'000'000'000'000'000'000;

void set_extent(Node system, const RecordRequest& request, Words& warnings) {
    const std::string_view mode = system.attribute("Mode").as_string("Simulation");
    if (mode != "Simulation" && mode != "SkipByInorder")
        fail("Onikiri counts no cycles in Mode=\"{}\". Take that out of the configuration.",
             excerpt(mode));
    if (request.skip || request.warm_up) {
        const u64 skip = request.skip.value_or(0);
        const u64 warm_up = request.warm_up.value_or(0);
        set(system, "SkipInsns", skip + warm_up);
        set(system, "Mode", warm_up == 0 ? "Simulation" : "SkipByInorder");
        if (skip != 0 && warm_up != 0) {
            warnings.push_back(fmt::format(
                "Onikiri cannot skip and then warm up, so it warms up on all {} instructions.",
                with_commas(skip + warm_up)));
        }
    }
    if (request.limit) system.remove_attribute("SimulationCycles");
    if (request.limit || system.attribute("SimulationInsns").as_double() == 0)
        set(system, "SimulationInsns", request.limit.value_or(no_limit));
}

bool is_passable(u8 byte) { return byte > ' ' && byte != 127; }
/// Its XML parser trips over bytes that are not UTF-8.
bool is_plain(u8 byte) { return byte > ' ' && byte < 127; }

/// Onikiri rewrites paths as text: a backslash is a slash to it, and "x/.." is nothing. So it gets
/// the user's folder through a link, and the program too if its path would not survive.
void set_process(Node session, const Job& job, Words& warnings) {
    const Node emulator = element(session, "Emulator");
    const bool is_alpha = job.program.elf.machine() == EM_ALPHA;
    set(emulator, "TargetArchitecture",
        is_alpha                      ? "AlphaLinux"
        : job.program.elf.is_64_bit() ? "RISCV64Linux"
                                      : "RISCV32Linux");
    Node processes = element(emulator, "Processes");
    const std::string stack = processes.child("Process").attribute("StackMegaBytes").value();
    if (!processes.child("Process").empty()) {
        warnings.push_back(
            fmt::format("The command line's program runs in place of the Process in {}.",
                        job.request.configuration->string()));
    }
    processes.remove_children();
    const Node process = processes.append_child("Process");

    fs::create_directory_symlink(fs::current_path(), job.scratch / "folder");
    Path command = fs::proximate(job.program.elf.path());
    if (!std::ranges::all_of(command.string(),
                             [](u8 byte) { return is_plain(byte) && byte != '\\'; })) {
        fs::create_symlink(fs::absolute(command), job.scratch / "program");
        command = job.scratch / "program";
    }
    const std::optional<Words> arguments =
        passable_arguments(job, job.program.escape_mark ? is_plain : is_passable);
    if (!arguments) {
        fail(
            "Onikiri cannot pass an argument that is empty or holds a blank, unless the program "
            "was built with cycleprof cc and is not stripped.");
    }
    set(process, "TargetBasePath", "folder");
    set(process, "Command", command.string());
    set(process, "CommandArguments", fmt::to_string(fmt::join(*arguments, " ")));
    set(process, "STDOUT", job.program_output.string());
    set(process, "STDERR", job.program_errors.string());
    if (!stack.empty()) set(process, "StackMegaBytes", stack);
}

void set_outputs(Node session, Words& warnings) {
    for (const char* name : {"TraceDumper", "CountDumper"}) {
        const Node dumper = session.child("Environment").child("Dumper").child(name);
        if (dumper.attribute("EnableDump").as_bool())
            warnings.push_back(fmt::format("The configuration's {} is turned off.", name));
    }
    session.remove_child("Environment");
    const Node dumper = element(session, "Environment/Dumper/VisualizationDumper");
    set(dumper, "FileName", "vis.log");
    set(dumper, "EnableDump", 1);
    set(dumper, "EnableGzip", 0);
    const Node result = element(session, "Environment/OutputXML");
    set(result, "FileName", "result.xml");
    set(result, "Level", "Detail");
}

std::string save(const pugi::xml_document& document, const Job& job) {
    std::ostringstream text;
    document.save(text, "  ");
    write_file(job.scratch / parameter_file, text.str());
    return text.str();
}

/// Onikiri refuses an unknown name after -x, where in a file it only warns when the run is over.
Words command_for(const Job& job, Node session) {
    Words command{job.simulator.string(), parameter_file};
    for (const auto& [key, value] : job.request.changes.parameters) {
        if (key.find("/@") == std::string::npos)
            fail("{} is a setting of gem5's. Onikiri's look like Fetcher/@FetchWidth.",
                 excerpt(key));
        const std::string root =
            key.starts_with('/') ? ""
                                 : fmt::format("/Session/Simulator/Configurations/{}/Parameter/",
                                               configuration_name(session));
        command.insert(command.end(), {"-x", fmt::format("{}{}={}", root, key, value)});
    }
    return command;
}

}  // namespace

Launch configure(const Job& job) {
    const RecordRequest& request = job.request;
    if (!request.configuration_arguments.empty())
        fail("--config-arg is for a gem5 script. Give Onikiri's parameters with --set.");
    if (job.scratch.string().find('\\') != std::string::npos)
        fail("Onikiri misreads the backslash in {}. Set TMPDIR to another folder.",
             job.scratch.string());
    pugi::xml_document document;
    const Node session = document.append_child("Session");
    if (request.configuration) load_session(session, *request.configuration);
    Launch launch{.command = command_for(job, session), .folder = job.scratch};
    set_process(session, job, launch.warnings);
    set_extent(element(session, "Simulator/System"), request, launch.warnings);
    change_machine(session, request.changes);
    set_outputs(session, launch.warnings);
    launch.configuration = save(document, job);
    return launch;
}

Words configure_description(const Job& job) {
    pugi::xml_document document;
    document.load_file((job.scratch / parameter_file).c_str());
    const Node session = element(document, "Session");
    const Node system = element(session, "Simulator/System");
    set(system, "SkipInsns", 0);
    set(system, "SimulationCycles", 1);
    for (const char* stream : {"STDIN", "STDOUT", "STDERR"})
        set(element(session, "Emulator/Processes/Process"), stream, "/dev/null");
    set(element(session, "Environment/Dumper/VisualizationDumper"), "EnableDump", 0);
    save(document, job);
    return command_for(job, session);
}

}  // namespace cycleprof::onikiri
