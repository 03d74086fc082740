#include <fmt/format.h>

#include "base/text.h"
#include "readers/gem5/config_file.h"

namespace cycleprof::gem5 {
namespace {

using Default = std::pair<std::string_view, std::string_view>;

// The parameters that bear on times and that the model does not read, with gem5's defaults.
constexpr auto o3_defaults = std::to_array<Default>({
    {"cacheLoadPorts", "200"},
    {"cacheStorePorts", "200"},
    {"commitToDecodeDelay", "1"},
    {"commitToIEWDelay", "1"},
    {"decoupledFrontEnd", "false"},
    {"fetchQueueSize", "32"},
    {"fetchTrapLatency", "1"},
    {"iewToDecodeDelay", "1"},
    {"iewToFetchDelay", "1"},
    {"iewToRenameDelay", "1"},
    {"issueToExecuteDelay", "1"},
    {"LFSTSize", "1024"},
    {"LSQCheckLoads", "true"},
    {"LSQDepCheckShift", "4"},
    {"numPhysVecRegs", "256"},
    {"recvRespThrottling", "false"},
    {"renameToDecodeDelay", "1"},
    {"renameToFetchDelay", "1"},
    {"renameToROBDelay", "1"},
    {"SSITSize", "1024"},
    {"store_set_clear_period", "250000"},
    {"trapLatency", "13"},
});
constexpr auto cache_defaults = std::to_array<Default>({
    {"demand_mshr_reserve", "1"},
    {"partitioning_manager", "Null"},
    {"write_allocator", "Null"},
    {"write_buffers", "8"},
});

}  // namespace

void name_unusual_settings(const ConfigFile& file, const Processor& cpu, Machine& machine) {
    const auto check = [&](const std::string& part, std::span<const Default> defaults) {
        for (const auto& [key, usual] : defaults)
            if (const std::string_view value = file.find(part, key).value_or(usual); value != usual)
                machine.leave_out(fmt::format("{}.{}={}", excerpt(part), key, excerpt(value)));
    };
    if (cpu.model == Model::out_of_order) {
        check(cpu.name, o3_defaults);
        if (const u32 width = file.size(cpu.name, "wbWidth", no_id);
            width < file.size(cpu.name, "issueWidth"))
            machine.leave_out(fmt::format("{}.wbWidth={}", excerpt(cpu.name), width));
    }
    for (const std::string& part : file.sections()) {
        if (!file.find(part, "mshrs")) continue;
        check(part, cache_defaults);
        check(file.text(part, "tags"), std::to_array<Default>({{"type", "BaseSetAssoc"}}));
    }
}

}  // namespace cycleprof::gem5
