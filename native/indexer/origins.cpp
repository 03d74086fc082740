#include "indexer/origins.h"

#include <algorithm>

#include "base/checksum.h"
#include "base/error.h"
#include "indexer/locations.h"
#include "readers/ini.h"
#include "readers/machine_file.h"
#include "trace/machine_keys.h"

namespace cycleprof {
namespace {

u64 machine_checksum(const Path& file, const TraceFormat& format) {
    const Path counters = file.parent_path() / format.counters_file;
    const bool has_counters = !format.counters_file.empty() && is_there(counters);
    return content_checksum(file) + (has_counters ? content_checksum(counters) : 0);
}

}  // namespace

Path OriginChooser::machine_file(const TraceFormat& format) const {
    return request_.machine_file.value_or(request_.trace.parent_path() / format.machine_file);
}

Origin OriginChooser::with_files(Origin origin) const {
    namespace fs = std::filesystem;
    if (request_.sysroot) {
        std::error_code ignored;
        if (!fs::is_directory(*request_.sysroot, ignored))
            fail(
                "The sysroot {} is no folder. Give the one that has the lib folder of the system "
                "that the program ran on.",
                request_.sysroot->string());
        const Path root = fs::canonical(*request_.sysroot);
        origin.sysroot = root == "/" ? "" : root;
    }
    if (request_.program_address) origin.program_address = request_.program_address;
    if (!request_.other_files.empty()) origin.other_elves.clear();
    for (const GivenFile& file : request_.other_files)
        origin.other_elves.push_back({fs::absolute(file.program->elf().path()), file.address});
    return origin;
}

Origin OriginChooser::wanted(Origin origin, const TraceFormat& format, const TraceInfo* trace) {
    origin = with_files(std::move(origin));
    if (trace != nullptr && trace->traits.is_complete &&
        (request_.machine_file || request_.model ||
         (request_.settings && *request_.settings != origin.settings)))
        fail(
            "This run was timed on the model of {}. For another machine, use prof-whatif, or "
            "record it again.",
            origin.machine.source);
    if (request_.settings) origin.settings = *request_.settings;
    if (request_.allocators) origin.allocators = *request_.allocators;
    if (trace != nullptr && trace->traits.is_timed_later())
        return with_model(std::move(origin), format, *trace);
    if (trace != nullptr && request_.model)
        fail(
            "{} has times of its own, so no model is needed for them. To try it on another "
            "machine, use prof-whatif -machine.",
            origin.trace_name);
    return with_description(std::move(origin), format, trace);
}

/// Unless the user names one, it is gem5's out-of-order core, with any caches that are described.
Origin OriginChooser::with_model(Origin origin, const TraceFormat& format, const TraceInfo& trace) {
    const bool has_model = origin.machine.is_whole();
    if (has_model && !request_.model) return origin;
    if (!has_model) origin = with_description(std::move(origin), format, &trace);
    const Machine described =
        std::exchange(origin.machine, load_machine(request_.model.value_or("gem5")));
    Machine& machine = origin.machine;
    machine.source = Path(machine.source).filename();
    if (!request_.model && described.l1d && described.l1i && described.memory) {
        for (const auto cache : {&Machine::l1d, &Machine::l1i, &Machine::l2, &Machine::l3})
            machine.*cache = described.*cache;
        machine.levels = described.levels;
        machine.memory = described.memory;
        machine.source += " with the caches of " + described.source;
    }
    machine.isa = described.isa;
    machine.processors = described.processors;
    machine.counters = described.counters;
    machine.counters.erase("cycles");
    origin.machine_checksum = checksum(machine_text(machine) + machine.source);
    origin.machine_was_named = request_.model.has_value();
    return origin;
}

Origin OriginChooser::with_description(Origin origin, const TraceFormat& format,
                                       const TraceInfo* trace) {
    const Path file = machine_file(format);
    const bool is_beside = !format.machine_file.empty() && !origin.machine_was_named &&
                           !is_given_an_index_ && request_.trace != "-" &&
                           is_there(request_.trace) && is_there(file);
    if (!request_.machine_file && !is_beside) return origin;
    try {
        const u64 sum = machine_checksum(file, format);
        if (sum == origin.machine_checksum) return origin;
        origin.machine = format.read_machine(file, trace, origin.machine_files);
        origin.machine_checksum = sum;
        origin.machine_problem.clear();
        origin.machine_was_named = request_.machine_file.has_value();
    } catch (const Error& error) {
        if (request_.machine_file) throw;
        // An index that has a description keeps it, and so has nothing to remember.
        if (origin.machine.source.empty()) {
            origin.machine_problem = error.what();
        } else if (warnings_.empty() || warnings_.back() != error.what()) {
            warnings_.emplace_back(error.what());
        }
    }
    return origin;
}

Machine OriginChooser::early_machine(const Origin& origin, const TraceFormat& format,
                                     bool is_pipe) {
    if (!is_pipe) {
        Origin early = wanted(origin, format, nullptr);
        apply_settings(early.machine, early.settings);
        return early.machine;
    }
    try {
        MachineFiles unused;
        return request_.machine_file || request_.trace != "-"
                   ? format.read_machine(machine_file(format), nullptr, unused)
                   : Machine{};
    } catch (const Error&) {
        return {};
    }
}

bool same_choices(const Origin& one, const Origin& other) {
    return one.machine_checksum == other.machine_checksum &&
           one.machine_problem == other.machine_problem && one.settings == other.settings &&
           one.allocators == other.allocators && one.sysroot == other.sysroot &&
           one.program_address == other.program_address &&
           std::ranges::equal(one.other_elves, other.other_elves, {}, &NamedElf::address,
                              &NamedElf::address);
}

u64 content_checksum(const Path& path) { return checksum(read_small_file(path)); }

void adopt_address_spaces(const Machine& machine, TraceInfo& trace) {
    std::vector<ThreadInfo> threads = trace.threads;
    for (ThreadInfo& thread : threads) {
        const auto found = std::ranges::find(machine.processors, thread.name, &Processor::name);
        if (found == machine.processors.end()) return;
        const std::vector<u32>& spaces = found->address_spaces;
        thread.address_space = spaces.empty() ? 0 : spaces[thread.id % spaces.size()];
    }
    trace.threads = threads;
}

}  // namespace cycleprof
