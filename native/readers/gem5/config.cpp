#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/text.h"
#include "readers/gem5/config_file.h"
#include "readers/gem5/gem5.h"

namespace cycleprof::gem5 {
namespace {

constexpr u64 usual_ticks_per_second = 1'000'000'000'000;

/// All dumps of a `stats.txt`, without the comments and the padding that are most of its size.
std::string read_statistics(const Path& path) {
    std::error_code ignored;
    if (!std::filesystem::is_regular_file(path, ignored)) return "";
    const std::string text = read_small_file(path);
    require_plain_text(text, "the stats.txt beside it");
    std::string kept;
    for (const std::string_view line : split(text, '\n')) {
        std::ranges::unique_copy(trim(line.substr(0, line.find(" #"))), std::back_inserter(kept),
                                 [](char one, char other) { return one == ' ' && other == ' '; });
        kept += '\n';
    }
    return kept;
}

using Figures = std::map<std::string, u64, std::less<>>;

/// Those of each dump, as far as they are whole numbers.
std::vector<Figures> dumps_in(std::string_view statistics) {
    std::vector<Figures> dumps;
    for (const std::string_view line : split(statistics, '\n')) {
        if (line.find("Begin Simulation Statistics") != std::string_view::npos)
            dumps.emplace_back();
        const std::string_view name = line.substr(0, line.find(' '));
        const std::string_view rest = trim(line.substr(name.size()));
        const auto value = parse_integer<u64>(rest.substr(0, rest.find(' ')));
        if (value && !dumps.empty()) dumps.back().emplace(name, *value);
    }
    return dumps;
}

std::optional<u64> figure_in(const Figures& figures, std::initializer_list<std::string> names) {
    for (const std::string& name : names)
        if (const auto found = figures.find(name); found != figures.end()) return found->second;
    return std::nullopt;
}

/// The dump that counts the ticks that the trace has. A lone one is held against a trace that
/// starts with it too, so that a cut shows.
Figures matching_dump(const std::vector<Figures>& dumps, const TraceInfo* trace) {
    if (dumps.empty() || trace == nullptr) return dumps.empty() ? Figures{} : dumps.back();
    const auto is_near = [&](u64 tick, Cycle cycle) {
        constexpr i64 slack = 2000;
        return std::abs(static_cast<i64>(tick / std::max<u64>(trace->ticks_per_cycle, 1)) -
                        cycle.value) <= slack;
    };
    const Figures* best = nullptr;
    u64 least = ~u64{0};
    for (const Figures& dump : dumps) {
        const std::optional<u64> end = figure_in(dump, {"finalTick", "final_tick"});
        const u64 ticks = figure_in(dump, {"simTicks", "sim_ticks"}).value_or(0);
        const bool starts_alike =
            end && *end != ticks ? is_near(*end - ticks, trace->first_cycle) : !trace->starts_late;
        const u64 last = static_cast<u64>(trace->last_cycle.value) * trace->ticks_per_cycle;
        const u64 distance =
            std::max(end.value_or(ticks), last) - std::min(end.value_or(ticks), last);
        if (starts_alike && distance <= least &&
            (dumps.size() == 1 || !end || is_near(*end, trace->last_cycle)))
            best = &dump, least = distance;
    }
    if (best != nullptr) return *best;
    const std::optional<u64> frequency = figure_in(dumps.back(), {"simFreq", "sim_freq"});
    return frequency ? Figures{{"simFreq", *frequency}} : Figures{};
}

class ConfigReader {
public:
    ConfigReader(const MachineFiles& files, const TraceInfo* trace)
        : ini_(files.description),
          statistics_(matching_dump(dumps_in(files.statistics), trace)),
          trace_(trace) {}

    Machine read() {
        read_processors();
        if (machine_.processors.empty()) fail("it is not a config.ini of gem5's with a CPU in it");
        choose_traced();
        const Processor& cpu = *traced_.front();
        read_isa(cpu.name);
        read_clock(cpu);
        read_hierarchy(ini_, cpu, machine_);
        read_pipeline(ini_, cpu, machine_);
        name_unusual_settings(ini_, cpu, machine_);
        read_counters(cpu);
        machine_.counters_source = "stats.txt";
        if (!machine_.is_plausible()) fail("it describes a machine of impossible size");
        return machine_;
    }

private:
    void read_processors() {
        std::vector<std::string> processes;
        for (const std::string& name : ini_.sections()) {
            const std::string type = ini_.text(name, "type");
            const auto is = [&](const char* part) { return type.find(part) != std::string::npos; };
            if (!is("CPU") || is("Checker") || !ini_.find(name, "cpu_id")) continue;
            Processor& cpu = machine_.processors.emplace_back();
            cpu.name = name;
            cpu.model = is("O3")       ? Model::out_of_order
                        : is("Minor")  ? Model::in_order
                        : is("Timing") ? Model::blocking
                                       : Model::untimed;
            cpu.core = ini_.size(name, "cpu_id", static_cast<u32>(machine_.processors.size() - 1));
            cpu.ticks_per_cycle = ini_.period_of(name);
            if (cpu.ticks_per_cycle == 0) fail("{} has no clock", excerpt(name));
            for (const std::string& process : ini_.words(name, "workload")) {
                if (std::ranges::count(processes, process) == 0) processes.push_back(process);
                cpu.address_spaces.push_back(
                    static_cast<u32>(std::ranges::find(processes, process) - processes.begin()));
            }
        }
    }

    /// The CPUs that the trace names; if it names none, those of the most detailed model.
    void choose_traced() {
        const Model finest = std::ranges::max(machine_.processors, {}, &Processor::model).model;
        const bool has_names = trace_ != nullptr && !trace_->threads.front().name.empty();
        for (const Processor& cpu : machine_.processors)
            if (has_names ? std::ranges::count(trace_->threads, cpu.name, &ThreadInfo::name) != 0
                          : cpu.model == finest)
                traced_.push_back(&cpu);
        if (traced_.empty())
            fail("it has no CPU {}, which the trace names", excerpt(trace_->threads.front().name));
        const bool is_of_o3 =
            trace_ != nullptr && !trace_->traits.is_modelled && trace_->tells.stages;
        if (is_of_o3 && std::ranges::count(traced_, Model::out_of_order, &Processor::model) == 0)
            fail(
                "its CPU is a {}, and the trace has the O3 CPU's stages, so the two are of "
                "different runs",
                excerpt(ini_.text(traced_.front()->name, "type")));
    }

    void read_isa(const std::string& cpu) {
        const std::vector<std::string> sections = ini_.words(cpu, "isa");
        const std::string type = sections.empty() ? "" : ini_.text(sections[0], "type");
        if (type == "X86ISA") machine_.isa = "x86-64";
        if (type == "ArmISA") machine_.isa = "aarch64 arm";
        if (type == "RiscvISA") machine_.isa = "riscv64 riscv32";
    }

    [[nodiscard]] std::optional<u64> figure(std::initializer_list<std::string> names) const {
        return figure_in(statistics_, names);
    }

    void read_clock(const Processor& cpu) {
        const u64 period = trace_ == nullptr ? cpu.ticks_per_cycle : trace_->ticks_per_cycle;
        if (std::ranges::none_of(
                traced_, [&](const Processor* it) { return it->ticks_per_cycle == period; })) {
            fail(
                "its clock has a period of {} ticks, and the trace's of {}. If it is this run's, "
                "index the trace again with it in place",
                cpu.ticks_per_cycle, period);
        }
        machine_.clock_hz =
            figure({"simFreq", "sim_freq"}).value_or(usual_ticks_per_second) / period;
    }

    void read_counters(const Processor& first) {
        const auto add = [&](const char* name, std::optional<u64> count) {
            if (count) machine_.counters[name] += *count;
        };
        const std::optional<u64> ticks = figure({"simTicks", "sim_ticks"});
        // A CPU's own count leaves out the cycles in which it sleeps.
        if (ticks && traced_.size() > 1)
            add("cycles",
                *ticks / (trace_ == nullptr ? first.ticks_per_cycle : trace_->ticks_per_cycle) + 1);
        if (traced_.size() == 1) add("cycles", figure({first.name + ".numCycles"}));
        for (const Processor* cpu : traced_) {
            for (size_t thread = 0; thread < std::max<size_t>(cpu->address_spaces.size(), 1);
                 ++thread) {
                const std::string group = fmt::format("{}.commitStats{}.", cpu->name, thread);
                add("instructions",
                    figure({group + "numInsts", thread == 0 ? cpu->name + ".committedInsts" : ""}));
                if (cpu->model != Model::out_of_order) continue;
                add("loads", figure({group + "numLoadInsts"}));
                add("stores", figure({group + "numStoreInsts"}));
            }
        }
    }

    ConfigFile ini_;
    Figures statistics_;
    const TraceInfo* trace_;
    Machine machine_;
    std::vector<const Processor*> traced_;
};

}  // namespace

Machine read_config(const Path& path, const TraceInfo* trace, MachineFiles& files) {
    const std::string text = read_small_file(path);
    try {
        require_plain_text(text, "it");
        MachineFiles read{text, read_statistics(path.parent_path() / "stats.txt")};
        Machine machine = ConfigReader(read, trace).read();
        files = std::move(read);
        machine.source = path.filename().string();
        return machine;
    } catch (const Error& error) {
        fail("{} does not describe the machine: {}.", path.string(), error.what());
    }
}

}  // namespace cycleprof::gem5
