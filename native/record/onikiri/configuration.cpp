#include "record/onikiri/configuration.h"

#include <elf.h>
#include <fmt/format.h>
#include <pugixml.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <sstream>

#include "base/error.h"
#include "base/text.h"
#include "record/files.h"

namespace cycleprof::onikiri {
namespace {

namespace fs = std::filesystem;
using Node = pugi::xml_node;

constexpr const char* parameter_file = "param.xml";
/// Without a limit, Onikiri stops after one cycle.
constexpr u64 no_limit = 1'000'000'000'000'000'000;

/// Onikiri's built-in memory system, in the order of its `Cache` elements.
struct Level {
    std::string_view key;
    const char* name;
    u32 index_bits, ways;
};
constexpr auto levels = std::to_array<Level>({{"l1d", "cacheL1D", 7, 4},
                                              {"l1i", "cacheL1I", 7, 4},
                                              {"l2", "cacheL2", 13, 8},
                                              {"memory", "mainMemory", 1, 1}});
constexpr u32 built_in_offset_bits = 6;

/// Makes the elements on `path` that are not there yet.
Node element(Node node, std::string_view path) {
    for (const std::string_view step : split(path, '/')) {
        const std::string name(step);
        node = node.child(name.c_str()).empty() ? node.append_child(name.c_str())
                                                : node.child(name.c_str());
    }
    return node;
}

Node nth_child(Node parent, const char* name, size_t position) {
    for (const Node child : parent.children(name))
        if (position-- == 0) return child;
    for (; position > 0; --position) parent.append_child(name);
    return parent.append_child(name);
}

void set(Node node, const char* name, const auto& value) {
    (node.attribute(name).empty() ? node.append_attribute(name) : node.attribute(name))
        .set_value(fmt::format("{}", value).c_str());
}

/// As Onikiri does: repeated elements pair up by position, whatever their `Name`.
void merge(Node into, Node from) {
    for (const pugi::xml_attribute attribute : from.attributes())
        set(into, attribute.name(), attribute.value());
    std::map<std::string_view, size_t> seen;
    for (const Node child : from.children()) {
        if (child.type() == pugi::node_element)
            merge(nth_child(into, child.name(), seen[child.name()]++), child);
    }
}

void import_file(Node session, const Path& path, int depth) {
    if (depth > 32) fail("{} imports itself.", path.string());
    const File file = File::open(path);
    const std::string text = read_end(file.path(), 64 << 20);
    pugi::xml_document document;
    const pugi::xml_parse_result parsed = document.load_buffer(text.data(), text.size());
    Node theirs = document.child("Session");
    if (!parsed || theirs.empty()) {
        fail("{} is not a configuration of Onikiri's: {}.", path.string(),
             parsed ? "it has no Session element"
                    : fmt::format("{} at byte {}", parsed.description(), parsed.offset));
    }
    for (const Node imported : theirs.child("Import").children("File"))
        import_file(session, path.parent_path() / imported.attribute("Path").value(), depth + 1);
    // A result.xml is a configuration too, but for these.
    for (const char* name : {"Import", "InputList", "Result"}) theirs.remove_child(name);
    merge(session, theirs);
}

std::string configuration_name(Node session) {
    return session.child("Simulator").attribute("Configuration").as_string("DefaultConfiguration");
}

void change_shape(Node cache, const Level& level, const MachineChanges& changes) {
    const auto bits = [&](const char* name, u32 otherwise) {
        return std::min(cache.attribute(name).as_uint(otherwise), 24U);
    };
    const u64 line = u64{1} << bits("OffsetBitSize", built_in_offset_bits);
    const u64 ways = cache.attribute("NumWays").as_uint(level.ways);
    const CacheShape before{line * ways << bits("IndexBitSize", level.index_bits), ways, line};
    const CacheShape after = before.changed(level.key, changes);
    if (after == before) return;
    set(cache, "IndexBitSize", std::countr_zero(after.sets()));
    set(cache, "NumWays", after.ways);
    set(cache, "OffsetBitSize", std::countr_zero(after.line));
}

/// Onikiri gives up on an op that waits 1,024 cycles, and plans no event further ahead.
void allow_latency(Node session, Node parameters, u64 latency) {
    const auto raise = [&](Node node, const char* name) {
        set(node, name,
            std::max<u64>(node.attribute(name).as_uint(1024), std::bit_ceil(8 * latency)));
    };
    raise(element(parameters, "Retirer"), "NoRetireLimit");
    raise(element(session, "Simulator/TimeWheelBase"), "Size");
}

void change_machine(Node session, const MachineChanges& changes) {
    if (changes.numbers.empty() && changes.perfect.empty()) return;
    const std::string name = configuration_name(session);
    const Node parameters = element(session, "Simulator/Configurations/" + name + "/Parameter");
    const std::optional<u64> line = changes.find("l1d", "line");
    u64 latency = 0;
    for (size_t position = 0; position < levels.size(); ++position) {
        const Level& level = levels[position];
        Node cache = parameters.find_child_by_attribute("Cache", "Name", level.name);
        if (cache.empty()) cache = nth_child(parameters, "Cache", position);
        if (std::string_view(cache.attribute("Name").as_string(level.name)) != level.name) {
            fail(
                "The configuration has {} where Onikiri has {}, so --set and --perfect cannot tell "
                "its caches apart. List them in Onikiri's order: cacheL1D, cacheL1I, cacheL2, "
                "mainMemory.",
                excerpt(cache.attribute("Name").value()), level.name);
        }
        set(cache, "Name", level.name);
        if (level.key != "memory") change_shape(cache, level, changes);
        if (line) set(cache, "OffsetBitSize", std::countr_zero(*line));
        if (changes.perfect.contains(level.key)) set(cache, "Perfect", 1);
        if (const std::optional<u64> cycles = changes.find(level.key, "latency")) {
            set(cache, "Latency", *cycles);
            latency += *cycles;
        }
    }
    for (const char* prefetcher : {"StreamPrefetcher", "StridePrefetcher"})
        if (line) set(element(parameters, prefetcher), "OffsetBitSize", std::countr_zero(*line));
    if (latency != 0) allow_latency(session, parameters, latency + 256);
    if (changes.perfect.contains("branch")) set(element(parameters, "BPred"), "Perfect", 1);
}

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
        is_alpha                ? "AlphaLinux"
        : job.program.is_64_bit ? "RISCV64Linux"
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
    if (request.configuration) import_file(session, *request.configuration, 0);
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
