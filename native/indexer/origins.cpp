#include "indexer/origins.h"

#include <algorithm>

#include "base/checksum.h"
#include "base/error.h"
#include "indexer/locations.h"
#include "readers/ini.h"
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
    if (trace != nullptr && trace->traits.is_modelled &&
        (request_.machine_file || (request_.settings && *request_.settings != origin.settings)))
        fail(
            "This run was timed on the model of {}. For another machine, use prof-whatif, or "
            "record it again.",
            origin.machine.source);
    if (request_.settings) origin.settings = *request_.settings;
    if (request_.allocators) origin.allocators = *request_.allocators;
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
        origin.machine_was_named = request_.machine_file.has_value();
    } catch (const Error& error) {
        if (request_.machine_file) throw;
        if (warnings_.empty() || warnings_.back() != error.what())
            warnings_.emplace_back(error.what());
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
    return one.machine_checksum == other.machine_checksum && one.settings == other.settings &&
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
