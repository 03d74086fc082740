#include <fmt/format.h>

#include "base/text.h"
#include "query/summary.h"
#include "query/sums.h"

namespace cycleprof {
namespace {

struct Difference {
    const char* name;
    u64 ours;
    u64 theirs;
    const std::string* reason;  ///< Null if there is none.
};

std::vector<Difference> differences_from_simulator(const Index& index) {
    const Cost total = total_of(index.totals());
    const Abilities& tells = index.analysis().tells;
    const std::initializer_list<std::tuple<const char*, u64, bool>> totals{
        {"cycles", index.trace().span(), true},
        {"instructions", total.instructions, true},
        {"loads", total.access.loads, tells.accesses.known},
        {"stores", total.access.stores, tells.accesses.known},
        {"load_misses", total.access.load_misses, tells.misses.known},
        {"mispredicts", total.mispredicts,
         tells.mispredicts && index.trace().leeway.contains("mispredicts")}};
    std::vector<Difference> found;
    for (const auto& [name, ours, is_known] : totals) {
        const auto counter = index.machine().counters.find(name);
        if (!is_known || counter == index.machine().counters.end() || counter->second == ours)
            continue;
        const u64 theirs = counter->second;
        static const std::string first_tries =
            "a load's first try may be cancelled before the trace shows it to miss, and only those "
            "that fill a line are found";
        if (name == std::string_view("load_misses") && ours < theirs && index.machine().core &&
            index.machine().core->reissues_loads) {
            found.push_back({name, ours, theirs, &first_tries});
            continue;
        }
        const auto leeway = index.trace().leeway.find(name);
        const bool is_explained =
            leeway != index.trace().leeway.end() &&
            std::max(ours, theirs) - std::min(ours, theirs) <= leeway->second.most;
        found.push_back({name, ours, theirs, is_explained ? &leeway->second.reason : nullptr});
    }
    return found;
}

/// As "5 cycles against 7".
std::vector<std::string> disagreements(const Index& index) {
    std::vector<std::string> found;
    for (const Difference& it : differences_from_simulator(index))
        if (it.reason == nullptr)
            found.push_back(fmt::format("{} {} against {}", with_commas(it.ours), it.name,
                                        with_commas(it.theirs)));
    return found;
}

void warn_about_completeness(const Index& index, std::vector<std::string>& warnings) {
    const TraceInfo& trace = index.trace();
    const Machine& machine = index.machine();
    const std::vector<std::string> differences = disagreements(index);
    const auto counted = machine.counters.find("cycles");
    const bool has_counters = counted != machine.counters.end();
    const std::string extent = fmt::format("It is indexed up to cycle {}.",
                                           with_commas(static_cast<u64>(trace.last_cycle.value)));
    const std::string& source =
        machine.counters_source.empty() ? machine.source : machine.counters_source;
    if (trace.holes != 0)
        warnings.push_back(
            fmt::format("The trace has {}, and what ran there is in no figure. After one, heap "
                        "blocks, calls and memory may be stale.",
                        trace.holes == 1 ? "a hole" : with_commas(trace.holes) + " holes"));
    if ((trace.holes != 0 && trace.cut.empty()) || trace.slices != 0) return;
    // Our recorder says for itself how a run ended.
    if (trace.traits.is_complete || (has_counters ? differences.empty() : trace.reaches_exit))
        return;
    if (!trace.cut.empty()) {
        warnings.push_back(fmt::format("The trace is cut off: {}. {}", trace.cut, extent));
    } else if (!has_counters) {
        warnings.push_back(
            "The trace ends before the program does: it is cut off, or the simulator "
            "stopped at a limit. " +
            extent);
    } else if (counted->second > trace.span() && !trace.reaches_exit) {
        warnings.push_back(
            fmt::format("The trace is cut off, or {} is another run's: that counts {} "
                        "cycles. {}",
                        source, with_commas(counted->second), extent));
    } else {
        warnings.push_back(
            fmt::format("The trace's totals are not those of {} ({}). If that file is "
                        "another run's, misses and causes may be wrong.",
                        source, fmt::join(differences, "; ")));
    }
}

/// A thread that ran another program has a warning of its own.
void warn_about_unknown_code(const Index& index, std::vector<std::string>& warnings) {
    const std::span<const Module> modules = index.modules();
    if (std::ranges::count(modules, Module::Kind::unknown, &Module::kind) == 0) return;
    u64 instructions = 0;
    std::optional<Address> first;
    for (OpId id = 0; id < index.ops().size(); ++id) {
        const StaticOp& op = index.ops()[id];
        if (modules[op.module].kind != Module::Kind::unknown || !index.is_own(op.module)) continue;
        instructions += index.totals().ops[id].instructions;
        first = first.value_or(op.pc);
    }
    // A simulator starts in a boot ROM of a few instructions.
    if (instructions <= (index.trace().traits.shows_encodings ? 16 : 0)) return;
    const AnalysisInfo& analysis = index.analysis();
    constexpr size_t most_listed = 3;
    std::vector<std::string> problems = analysis.module_problems;
    if (const size_t count = problems.size(); count > most_listed + 1) {
        problems.resize(most_listed);
        problems.push_back(fmt::format("{} more could not be used", count - most_listed));
    }
    const std::string cure =
        analysis.is_migrated ? "An older cycleprof made this index, and looked for no libraries. "
                               "Load it with its ELF."
        : index.trace().traits.is_complete
            ? (problems.empty() ? "The program made that code as it ran."
                                : fmt::format("{}.", fmt::join(problems, "; ")))
        : problems.empty() ? "If that is a kernel, or a library that was opened at run time, name "
                             "its file with --elf FILE, or FILE@ADDRESS."
                           : fmt::format(
                                 "Of the libraries that {} needs, {}. Give the folder that has "
                                 "those that ran with --sysroot, or each file with --elf.",
                                 analysis.elf_name, fmt::join(problems, "; "));
    warnings.push_back(
        fmt::format("{} instructions ({:.1f}%), the first at {:#x}, are in no known module, so "
                    "their functions, variables and allocations are unknown. {}",
                    with_commas(instructions),
                    100 * static_cast<double>(instructions) /
                        static_cast<double>(total_of(index.totals()).instructions),
                    first->value, cure));
}

}  // namespace

std::map<std::string, std::string> notes_on_counters(const Index& index) {
    std::map<std::string, std::string> notes;
    for (const Difference& it : differences_from_simulator(index))
        if (it.reason != nullptr) notes.emplace(it.name, *it.reason);
    return notes;
}

std::vector<std::string> warnings_about(const Index& index) {
    if (index.records().is_sampled()) return index.trace().caveats;
    std::vector<std::string> warnings;
    const AnalysisInfo& analysis = index.analysis();
    warn_about_completeness(index, warnings);
    for (const auto& [problem, lines] : index.trace().skipped) {
        warnings.push_back(fmt::format("Skipped lines {}: {}, the first at line {}.", problem,
                                       with_commas(lines.count), lines.first_line));
    }
    warnings.insert(warnings.end(), index.trace().caveats.begin(), index.trace().caveats.end());
    const Machine& machine = analysis.machine;
    if (index.trace().traits.is_timed_later() && !index.records().origin().machine_was_named)
        warnings.push_back(
            fmt::format("The trace has no measured cycles, so its times are modelled on {}. Choose "
                        "a machine with --machine or prof-load -machine.",
                        machine.source));
    if (index.trace().traits.is_timed_later() &&
        std::ranges::any_of(index.ops(), &StaticOp::is_raw))
        warnings.emplace_back(
            "The model knows no dependences in code that has no ELF, so its times are too short "
            "there.");
    const std::string file = index.trace().traits.machine_file;
    const std::string& problem = index.records().origin().machine_problem;
    if (!problem.empty()) warnings.push_back(problem);
    if (!machine.assumptions.empty() && machine.source.empty() && !file.empty() &&
        problem.empty()) {
        warnings.push_back(
            fmt::format("No {} describes the machine, so {}{}. Put it beside the trace, or name it "
                        "with prof-load -config.",
                        file, machine.l1d ? "" : "line fills are unknown; ",
                        fmt::join(machine.assumptions, "; ")));
    } else if (!machine.assumptions.empty()) {
        warnings.push_back(fmt::format("The machine is not fully described, so {}.",
                                       fmt::join(machine.assumptions, "; ")));
    }
    if (!machine.unusual.empty())
        warnings.push_back(fmt::format(
            "{} has settings that the model leaves out, so causes and what-ifs may be off: {}.",
            machine.source, fmt::join(machine.unusual, "; ")));
    if (!analysis.tells.values && analysis.elf_identity != 0) {
        warnings.emplace_back(
            "The trace has no register values, so heap and stack objects are unknown, and the ELF "
            "is checked by its instructions alone. A replay has breakpoints, stepi and their "
            "reverse, "
            "but no variables, backtrace, next or finish.");
    }
    if (analysis.replay && analysis.replay->loads_contradicted != 0) {
        warnings.push_back(
            fmt::format("{} loads read other values than the ELF and the stores before them had "
                        "put there, so a replay may show stale memory before those loads.",
                        with_commas(analysis.replay->loads_contradicted)));
    }
    if (analysis.elf_identity == 0) return warnings;
    warn_about_unknown_code(index, warnings);
    if (!analysis.debug_problem.empty()) {
        warnings.push_back(fmt::format("{} {}", analysis.elf_name, analysis.debug_problem));
    } else if (!analysis.has_debug_info) {
        warnings.push_back(
            fmt::format("{} has no debug information, so costs are by symbol and "
                        "address. Build it with -g for lines and types.",
                        analysis.elf_name));
    }
    for (size_t thread = 0; thread < analysis.threads.size(); ++thread) {
        if (analysis.threads[thread].program != no_id) continue;
        warnings.push_back(
            fmt::format("Thread {} ran another program than {}, so it has no lines "
                        "or variables.",
                        index.trace().threads[thread].id, analysis.elf_name));
    }
    return warnings;
}

}  // namespace cycleprof
