#include <fmt/core.h>

#include <utility>
#include "readers/gem5/config_file.h"

namespace cycleprof::gem5 {
namespace {

class HierarchyReader {
public:
    HierarchyReader(const ConfigFile& file, const Processor& cpu, Machine& machine)
        : file_(file), cpu_(cpu), machine_(machine) {}

    void read() {
        const std::vector<Hop> data = path_from(cpu_.core, "dcache_port");
        if (data.empty() || !is_cache(data.front().part)) return read_ruby();
        line_size_ = file_.size(file_.text(data.front().part, "tags"), "block_size",
                                file_.size(file_.text(cpu_.name, "system"), "cache_line_size", 64));
        const std::array levels{&machine_.l1d, &machine_.l2, &machine_.l3};
        size_t at = 0;
        for (; at < std::min(data.size(), levels.size()) && is_cache(data[at].part); ++at)
            *levels.at(at) = read_cache(data, at);
        machine_.levels.push_back({"L1", machine_.l1d->latency});
        if (const std::vector<Hop> code = path_from(cpu_.core, "icache_port");
            !code.empty() && is_cache(code.front().part))
            machine_.l1i = read_cache(code, 0);
        if (at + 1 == data.size()) read_memory(data.back().part);
        for (const std::string& part : file_.sections())
            if (const std::string type = file_.text(part, "type");
                type == "SimpleMemDelay" || type == "SerialLink")
                leave_out("the delay of " + type, part);
        const Cache& first = *machine_.l1d;
        machine_.transfer_latency =
            2 * first.latency + 2 * first.link_latency + first.cycles_per_line;
        machine_.dtlb = read_tlb("dtb");
        machine_.itlb = read_tlb("itb");
    }

private:
    /// A cache or a memory, and the bus that leads to it.
    struct Hop {
        std::string bus;
        std::string part;
    };

    /// A protocol of Ruby's is not modelled, but its sequencer names the first data cache.
    void read_ruby() {
        const std::string sequencer = first_from(cpu_.core, "dcache_port");
        if (file_.text(sequencer, "type").find("Sequencer") == std::string::npos) return;
        machine_.unmodelled.emplace_back("Ruby's caches and network");
        const std::string cache = file_.text(sequencer, "dcache");
        const u32 line = file_.size(file_.text(sequencer, "ruby_system"), "block_size_bytes", 64);
        const u32 ways = file_.size(cache, "assoc");
        if (ways == 0 || line == 0) return;
        machine_.l1d = {.line_size = line,
                        .sets = static_cast<u32>(file_.size(cache, "size") / (u64{line} * ways)),
                        .ways = ways,
                        .latency = file_.size(cache, "dataAccessLatency", 1)};
    }

    [[nodiscard]] bool is_cache(const std::string& part) const {
        return file_.find(part, "assoc").has_value();
    }
    [[nodiscard]] bool is_memory(const std::string& part) const {
        const std::string type = file_.text(part, "type");
        return type == "SimpleMemory" || type.ends_with("MemCtrl");
    }
    static std::string owner_of(const std::string& port) { return port.substr(0, port.rfind('.')); }

    /// A CPU that is switched in is wired to nothing, and takes over the ports of its core's first.
    [[nodiscard]] std::string first_from(u32 core, const char* port) const {
        std::string part;
        for (const Processor& other : machine_.processors)
            if (other.core == core && part.empty()) part = owner_of(file_.text(other.name, port));
        return part;
    }

    [[nodiscard]] std::vector<Hop> path_from(u32 core, const char* port) const {
        std::string part = first_from(core, port);
        std::vector<Hop> path;
        std::string bus;
        constexpr int most_hops = 16;
        for (int count = 0; count < most_hops && !part.empty(); ++count) {
            if (is_cache(part) || is_memory(part)) path.push_back({std::exchange(bus, ""), part});
            if (file_.find(part, "mem_side_ports")) bus = part;
            // A monitor may sit in between.
            std::string next = file_.text(part, is_cache(part) ? "mem_side" : "mem_side_port");
            for (const std::string& target : file_.words(part, "mem_side_ports"))
                if (is_cache(owner_of(target)) || is_memory(owner_of(target))) next = target;
            part = owner_of(next);
        }
        return path;
    }

    [[nodiscard]] u32 cycles(u64 ticks) const {
        return static_cast<u32>(
            std::min<u64>((ticks + cpu_.ticks_per_cycle / 2) / cpu_.ticks_per_cycle, 10'000));
    }
    [[nodiscard]] u32 own_cycles(const std::string& part, u64 count) const {
        return cycles(count * file_.period_of(part));
    }

    Cache read_cache(const std::vector<Hop>& path, size_t at) {
        const std::string& part = path[at].part;
        const auto size = [&](const char* key) { return file_.size(part, key); };
        const u32 ways = size("assoc");
        const u32 tag = size("tag_latency");
        const u32 data = size("data_latency");
        // A load that was turned away is selected and executed again.
        const u32 retry = at == 0 ? 1 + file_.size(cpu_.name, "issueToExecuteDelay") : 0;
        Cache cache{
            .line_size = line_size_,
            .sets = static_cast<u32>(size("size") / std::max<u64>(u64{line_size_} * ways, 1)),
            .ways = ways,
            .latency = own_cycles(part, file_.text(part, "sequential_access") == "true"
                                            ? tag + data
                                            : std::max(tag, data)),
            .response_latency = own_cycles(part, size("response_latency")),
            .outstanding_misses = size("mshrs"),
            .retry_latency = retry,
            .shared = at != 0 && is_shared(part),
            .prefetcher = read_prefetcher(part)};
        if (const std::string bus = at + 1 < path.size() ? path[at + 1].bus : ""; !bus.empty()) {
            cache.link_latency = own_cycles(bus, file_.size(bus, "frontend_latency") +
                                                     file_.size(bus, "forward_latency") +
                                                     file_.size(bus, "response_latency"));
            cache.cycles_per_line =
                own_cycles(bus, file_.size(bus, "header_latency") +
                                    line_size_ / std::max(file_.size(bus, "width"), 1U));
        }
        const std::string policy = file_.text(file_.text(part, "replacement_policy"), "type");
        if (!policy.empty() && policy != "LRURP") leave_out(policy + " replacement", part);
        if (file_.text(part, "clusivity") == "mostly_excl") leave_out("exclusion", part);
        if (!file_.text(file_.text(part, "compressor"), "type").empty())
            leave_out("compression", part);
        return cache;
    }

    [[nodiscard]] bool is_shared(const std::string& cache) const {
        return std::ranges::any_of(machine_.processors, [&](const Processor& other) {
            return other.core != cpu_.core &&
                   std::ranges::count(path_from(other.core, "dcache_port"), cache, &Hop::part) != 0;
        });
    }

    void leave_out(const std::string& what, const std::string& part) {
        machine_.leave_out(
            fmt::format("{} in {}", excerpt(what), excerpt(part.substr(part.rfind('.') + 1))));
    }

    Prefetcher read_prefetcher(const std::string& cache) {
        const std::string part = file_.text(cache, "prefetcher");
        const std::string type = file_.text(part, "type");
        if (type != "StridePrefetcher") {
            if (!type.empty()) leave_out(type, cache);
            return {};
        }
        constexpr u32 most_confidence = 7;
        return {.kind = Prefetcher::Kind::stride,
                .entries = file_.size(part, "table_entries", 64),
                .degree = file_.size(part, "degree", 4),
                .distance = file_.size(part, "distance") + 1,
                .threshold =
                    (file_.size(part, "confidence_threshold", 50) * most_confidence + 99) / 100,
                .first_confidence =
                    std::min(file_.size(part, "initial_confidence", 4), most_confidence),
                .page_size = file_.text(part, "use_virtual_addresses") == "true"
                                 ? 0
                                 : file_.size(part, "page_bytes", 4096),
                .sees_hits = file_.text(part, "prefetch_on_access") == "true"};
    }

    void read_memory(const std::string& part) {
        const std::string dram = file_.text(part, "dram");
        const auto ticks = [&](const char* key) { return u64{file_.size(dram, key)}; };
        if (dram.empty()) {
            // Its bandwidth is in ticks a byte, with a fraction.
            const std::string bandwidth = file_.text(part, "bandwidth");
            const u64 per_byte =
                parse_integer<u32>(bandwidth.substr(0, bandwidth.find('.'))).value_or(0);
            machine_.memory = {cycles(file_.size(part, "latency")), cycles(per_byte * line_size_)};
            return;
        }
        if (ticks("tCL") == 0) return leave_out(file_.text(dram, "type"), part);
        const auto channels = static_cast<u32>(std::ranges::count_if(
            file_.sections(), [&](const std::string& it) { return is_memory(it); }));
        const u64 bursts =
            std::max<u64>(line_size_ * u64{8} /
                              std::max<u64>(ticks("burst_length") * ticks("device_bus_width") *
                                                ticks("devices_per_rank"),
                                            1),
                          1);
        // An access meets a refresh with the chance tRFC / tREFI, and then waits for half of it.
        const u64 refresh = ticks("tRFC") * ticks("tRFC") / std::max<u64>(2 * ticks("tREFI"), 1);
        machine_.memory = {
            .cycles_per_line = cycles(bursts * ticks("tBURST") / channels),
            .dram =
                Dram{.banks = file_.size(dram, "banks_per_rank") *
                              file_.size(dram, "ranks_per_channel") * channels,
                     .row_size = file_.size(dram, "device_rowbuffer_size") *
                                 file_.size(dram, "devices_per_rank"),
                     .row_hit_latency = cycles(file_.size(part, "static_frontend_latency") +
                                               file_.size(part, "static_backend_latency") +
                                               ticks("tCL") + bursts * ticks("tBURST") + refresh),
                     .activate_latency = cycles(ticks("tRCD")),
                     .precharge_latency = cycles(ticks("tRP")),
                     .cycles_per_line = cycles(bursts * ticks("tCCD_L")),
                     .accesses_per_row = file_.size(dram, "max_accesses_per_row")}};
    }

    /// In syscall emulation a miss takes no time.
    std::optional<Tlb> read_tlb(const char* side) {
        const u32 entries = file_.size(file_.text(file_.text(cpu_.name, "mmu"), side), "size");
        if (entries == 0) return std::nullopt;
        if (file_.text("root", "full_system") == "true") leave_out("the time of a miss", side);
        return Tlb{entries, entries};
    }

    const ConfigFile& file_;
    const Processor& cpu_;
    Machine& machine_;
    u32 line_size_ = 0;
};

}  // namespace

void read_hierarchy(const ConfigFile& file, const Processor& cpu, Machine& machine) {
    HierarchyReader(file, cpu, machine).read();
}

}  // namespace cycleprof::gem5
