#include <pugixml.hpp>

#include <algorithm>
#include <bit>
#include <sstream>

#include "base/error.h"
#include "base/text.h"
#include "readers/ini.h"
#include "readers/onikiri/onikiri.h"
#include "readers/onikiri/op_text.h"

namespace cycleprof::onikiri {
namespace {

using Node = pugi::xml_node;

/// Onikiri repeats a number as it was given, which may be with a suffix.
u64 number(Node node, const char* attribute) {
    std::string_view text = trim(node.attribute(attribute).value());
    const size_t suffix = text.empty() ? 4 : std::string_view("kmgKMG").find(text.back());
    u64 scale = 1;
    if (!text.empty() && suffix != std::string_view::npos) {
        for (size_t step = 0; step <= suffix % 3; ++step) scale *= 1000;
        text.remove_suffix(1);
    }
    const auto value = parse_integer<u64>(text);
    if (!value)
        fail("no number is given for {}/@{}", node.empty() ? "..." : node.name(), attribute);
    return *value * scale;
}

u32 size(Node node, const char* attribute) {
    return static_cast<u32>(std::min<u64>(number(node, attribute), 1 << 30));
}

u32 power_of_two(Node node, const char* attribute) {
    return 1U << std::min(size(node, attribute), 30U);
}

bool is_set(Node node, const char* attribute) { return node.attribute(attribute).as_bool(); }

Node named(Node parent, std::string_view name) {
    return parent.find_child([&](Node child) { return child.attribute("Name").value() == name; });
}

/// The parameters that bear on times and that the model does not read, with Onikiri's defaults.
constexpr auto unread_defaults = std::to_array<std::pair<const char*, std::string_view>>({
    {"Cache/@RequestQueueSize", "0"},
    {"Core/@CheckpointingPolicy", "Auto"},
    {"Core/AddrMatchPredRecovery/@From", "NextOfProducer"},
    {"Core/AddrMatchPredRecovery/@Policy", "Refetch"},
    {"Core/PartialLoadRecovery/@From", "Consumer"},
    {"Core/PartialLoadRecovery/@Policy", "Refetch"},
    {"GShare/@AddressXORConvolute", "0"},
    {"InorderList/@RemoveOpsOnCommit", "0"},
    {"MemOrderManager/@IdealPatialLoad", "0"},
    {"MemOrderManager/@RemoveOpsOnCommit", "0"},
    {"PHT/@CounterBits", "2"},
    {"RAS/@EnableBackup", "1"},
    {"Recoverer/@ExceptionRecoverylatency", "0"},
    {"Retirer/@FixCommitLatency", "1"},
    {"Scheduler/@CommunicationLatency", "0,0,0,0"},
    {"Scheduler/@RemovePolicy", "Core"},
    {"StoreSet/@ProducerTableEntryBits", "9"},
    {"StoreSet/@ProducerTableWays", "1"},
    {"StoreSet/@StoreIDTableEntryBits", "12"},
    {"StoreSet/@StoreIDTableWays", "1"},
});

class ResultReader {
public:
    explicit ResultReader(Node session)
        : session_(session),
          resources_(session.first_element_by_path("Result/Resource")),
          configuration_(session.first_element_by_path("Simulator/Configurations")
                             .child(session.child("Simulator").attribute("Configuration").value())),
          parameters_(configuration_.child("Parameter")) {}

    [[nodiscard]] Machine read() const {
        if (resources_.empty() || parameters_.empty())
            fail("it is not the result.xml that Onikiri 2 writes when a run ends");
        Machine machine;
        const std::string_view target =
            session_.child("Emulator").attribute("TargetArchitecture").value();
        if (target == "RISCV64Linux") machine.isa = "riscv64";
        if (target == "RISCV32Linux") machine.isa = "riscv32";
        if (target == "AlphaLinux") machine.isa = "alpha";
        read_memory(machine);
        machine.core = read_core();
        machine.predictor = read_predictor();
        name_unmodelled_parts(machine);
        if (size(configuration_.child("Constant"), "CoreCount") == 1) read_counters(machine);
        if (!machine.is_plausible()) fail("it describes a machine of impossible size");
        return machine;
    }

private:
    [[nodiscard]] std::vector<Node> hierarchy(const char* side) const {
        std::vector<Node> caches;
        const Node result = resources_.child("CacheSystem").child("Result");
        for (const std::string_view name : split(result.attribute(side).value(), ','))
            caches.push_back(named(parameters_, name));
        if (caches.empty()) fail("it does not list the caches; set OutputXML's Level to Detail");
        return caches;
    }

    void read_memory(Machine& machine) const {
        const std::vector<Node> caches = hierarchy("DataCacheHierarchy");
        u32 latency = 0;
        for (const Node cache : caches) {
            latency += size(cache, "Latency");
            const bool is_memory = cache == caches.back() && caches.size() > 1;
            machine.levels.push_back(
                {is_memory ? "memory" : fmt::format("L{}", machine.levels.size() + 1), latency});
        }
        machine.float_load_extra = size(parameters_.child("MemExecUnit"), "FloatConversionLatency");
        machine.l1d = read_cache(caches.front(), machine);
        machine.l1i = read_cache(hierarchy("InsnCacheHierarchy").front(), machine);
        if (caches.size() < 2 || caches.size() > 4) return;
        if (caches.size() > 2) machine.l2 = read_cache(caches[1], machine);
        if (caches.size() > 3) machine.l3 = read_cache(caches[2], machine);
        const Node memory = caches.back();
        machine.memory = {size(memory, "Latency"), cycles_per_access(memory)};
    }

    /// Where the part of this kind and name is wired to others.
    [[nodiscard]] Node wiring_of(Node part) const {
        return configuration_.child("Structure").find_node([&](Node node) {
            return std::string_view(node.name()) == part.name() && !node.first_child().empty() &&
                   std::string_view(node.attribute("Name").value()) ==
                       part.attribute("Name").value();
        });
    }

    /// The parameters of what is wired to `part` as its `role`.
    [[nodiscard]] Node connected(Node part, const char* role) const {
        const Node connection = wiring_of(part).find_child_by_attribute("To", role);
        return connection.empty() ? Node()
                                  : named(parameters_, connection.attribute("Name").value());
    }

    static u32 cycles_per_access(Node cache) {
        const u32 ports = cache.attribute("NumPorts").as_uint();
        return ports == 0 ? 0 : cache.attribute("ExclusiveAccessCycles").as_uint() / ports;
    }

    [[nodiscard]] Cache read_cache(Node node, Machine& machine) const {
        const std::string_view count = wiring_of(node).attribute("Count").value();
        const Cache cache{
            .line_size = power_of_two(node, "OffsetBitSize"),
            .sets = power_of_two(node, "IndexBitSize"),
            .ways = size(node, "NumWays"),
            .perfect = is_set(node, "Perfect"),
            .latency = size(node, "Latency"),
            .outstanding_misses = node.attribute("MissedAccessListSize").as_uint(),
            .writes_through =
                std::string_view(node.attribute("WritePolicy").value()) == "WriteThrough",
            .inclusive = true,
            .shared = count != "CoreCount",
            .prefetcher = read_prefetcher(connected(node, "prefetcher"))};
        const std::string name = excerpt(node.attribute("Name").value());
        if (node.attribute("NumPorts").as_uint() != 0) machine.leave_out("the ports of " + name);
        if (machine.l1d && cache.line_size != machine.l1d->line_size)
            machine.leave_out("the other line size of " + name);
        return cache;
    }

    static Prefetcher read_prefetcher(Node node) {
        if (!is_set(node, "EnablePrefetch")) return {};
        Prefetcher it{.entries = size(node, "StreamTableSize"),
                      .degree = size(node, "Degree"),
                      .distance = size(node, "Distance")};
        if (std::string_view(node.name()) == "StridePrefetcher") {
            it.kind = Prefetcher::Kind::stride;
            it.threshold = 7;
            it.penalty = 4;
        } else {
            it.kind = Prefetcher::Kind::stream;
            it.threshold = size(node, "TrainingThreashold");
            it.window = size(node, "TrainingWindowSize");
        }
        return it;
    }

    [[nodiscard]] std::optional<Predictor> read_predictor() const {
        const Node btb = parameters_.child("BTB");
        if (btb.empty()) return std::nullopt;
        return Predictor{.kind = is_set(parameters_.child("BPred"), "Perfect")
                                     ? Predictor::Kind::perfect
                                     : Predictor::Kind::gshare,
                         .index_bits = size(parameters_.child("PHT"), "EntryBits"),
                         .history_bits = size(parameters_.child("GShare"), "GlobalHistoryBits"),
                         .btb_entries = power_of_two(btb, "EntryBits") * size(btb, "Ways"),
                         .btb_ways = size(btb, "Ways"),
                         .return_stack = size(parameters_.child("RAS"), "StackSize"),
                         .by_fetch_group = true};
    }

    void name_unmodelled_parts(Machine& machine) const {
        const auto expect = [&](const char* part, const char* role, std::string_view usual) {
            const Node found = connected(parameters_.child(part), role);
            if (!found.empty() && found.name() != usual) machine.leave_out(excerpt(found.name()));
        };
        expect("BPred", "dirPred", "GShare");
        if (!machine.core.value().expects_misses)
            expect("LatPred", "hitMissPred", "OptimisticHitMissPred");
        expect("MemDepPred", "memDepPred", "StoreSet");
        for (const auto& [path, usual] : unread_defaults)
            for (const pugi::xpath_node& found : parameters_.select_nodes(path))
                if (trim(found.attribute().value()) != usual)
                    machine.leave_out(
                        fmt::format("{}={}", path, excerpt(found.attribute().value())));
        const Node retirer = parameters_.child("Retirer");
        if (retirer.attribute("RetireWidth").as_uint(no_id) < size(retirer, "CommitWidth"))
            machine.leave_out("a RetireWidth below the CommitWidth");
        if (parameters_.child("CheckpointMaster").attribute("Capacity").as_uint(no_id) < 128)
            machine.leave_out("a CheckpointMaster with less room than its default");
        const Node constants = configuration_.child("Constant");
        if (size(constants, "ThreadCount") > size(constants, "CoreCount"))
            machine.unmodelled.emplace_back(shared_core);
        const Node recovery = parameters_.child("Core").child("LatPredRecovery");
        const std::string_view policy = recovery.attribute("Policy").value();
        if (policy != "ReissueSelective" && policy != "ReissueNotFinished")
            machine.leave_out("recovery from a miss by " + excerpt(policy));
        // A selective replay takes the same ops from wherever it starts.
        const std::string_view from = recovery.attribute("From").value();
        if (from != "NextOfProducer" && (from != "Consumer" || policy != "ReissueSelective"))
            machine.leave_out("Core/LatPredRecovery/@From=" + excerpt(from));
    }

    [[nodiscard]] Core read_core() const {
        const Node fetcher = parameters_.child("Fetcher");
        const Node retirer = parameters_.child("Retirer");
        const Node queues = parameters_.child("MemOrderManager");
        const bool unified = is_set(queues, "Unified");
        Core core;
        core.fetch_width = size(fetcher, "FetchWidth");
        core.fetch_line_size =
            is_set(fetcher, "IdealMode")
                ? 0
                : power_of_two(hierarchy("InsnCacheHierarchy")[0], "OffsetBitSize");
        core.fetch_latency = size(fetcher, "FetchLatency");
        core.rename_latency = size(parameters_.child("Renamer"), "RenameLatency");
        core.dispatch_latency = size(parameters_.child("Dispatcher"), "DispatchLatency");
        core.redirect_latency = size(parameters_.child("Recoverer"), "BranchPredRecoveryLatency");
        core.reorder_buffer = size(parameters_.child("InorderList"), "Capacity");
        core.load_queue = size(queues, unified ? "UnifiedCapacity" : "LoadCapacity");
        core.store_queue = size(queues, unified ? "UnifiedCapacity" : "StoreCapacity");
        core.commit_width = size(retirer, "CommitWidth");
        // Fetch sees a free entry in the cycle after.
        core.retire_latency = size(retirer, "CommitLatency") + 1;
        core.stores_commit_through_port = true;
        core.branches_per_fetch = is_set(fetcher, "IdealMode") ? 0 : 1;
        core.fetch_overlap = core.fetch_latency + 1;
        for (const Node it : parameters_.child("ExecLatencyInfo").children())
            core.latencies.at(static_cast<size_t>(op_class_named(it.attribute("Code").value()))) =
                size(it, "Latency");
        core.latencies[static_cast<size_t>(OpClass::load)] = 0;
        core.latencies[static_cast<size_t>(OpClass::float_load)] =
            size(parameters_.child("MemExecUnit"), "FloatConversionLatency");
        for (const OpClass lacking : {OpClass::other, OpClass::move, OpClass::prefetch})
            core.latencies[static_cast<size_t>(lacking)] = 1;
        read_registers(core);
        read_policies(core);
        for (const Node scheduler : parameters_.children("Scheduler"))
            read_scheduler(scheduler, core);
        return core;
    }

    void read_registers(Core& core) const {
        const u64 architectural = u64{32} * size(configuration_.child("Constant"), "ThreadCount") /
                                  std::max(size(configuration_.child("Constant"), "CoreCount"), 1U);
        const std::vector<std::string_view> files =
            split(parameters_.child("RegisterFile").attribute("Capacity").value(), ',');
        for (size_t file = 0; file < core.spare_registers.size(); ++file) {
            const u64 capacity =
                file < files.size() ? parse_integer<u32>(files[file]).value_or(0) : 0;
            const u64 spare =
                capacity > architectural ? capacity - architectural : core.reorder_buffer;
            core.spare_registers[file] =
                static_cast<u32>(std::min<u64>(spare, core.reorder_buffer));
        }
    }

    void read_policies(Core& core) const {
        const Node node = parameters_.child("Core");
        const std::string_view release = node.attribute("SchedulerRemovePolicy").value();
        core.window_release = release == "Remove"   ? WindowRelease::on_select
                              : release == "Retain" ? WindowRelease::on_retire
                                                    : WindowRelease::on_complete;
        core.in_order = connected(parameters_.child("IssueSelector"), "selector").name() ==
                        std::string_view("InorderIssueSelector");
        core.expects_misses = connected(parameters_.child("LatPred"), "hitMissPred").name() ==
                              std::string_view("PessimisticHitMissPred");
        core.reissues_loads =
            node.attribute("LoadPipelineModel").value() == std::string_view("MultiIssue");
        const std::string_view replay = node.child("LatPredRecovery").attribute("Policy").value();
        core.replay_scope =
            replay == "ReissueSelective" ? ReplayScope::dependants : ReplayScope::unfinished;
    }

    void read_scheduler(Node scheduler, Core& core) const {
        const auto number = static_cast<u32>(core.schedulers.size());
        const bool waits_for_writeback =
            std::string_view(parameters_.child("Retirer").attribute("CommittableStatus").value()) ==
            "WRITTENBACK";
        core.schedulers.push_back(
            {.window = size(scheduler, "WindowCapacity"),
             .issue_width = size(scheduler, "IssueWidth"),
             .issue_latency = size(scheduler, "IssueLatency") + 1,  // Selection takes a cycle too.
             .commit_latency = waits_for_writeback ? size(scheduler, "WritebackLatency") : 0});
        for (const Node connection : wiring_of(scheduler).children()) {
            if (std::string_view(connection.attribute("To").value()) != "execUnits") continue;
            const Node unit = named(parameters_, connection.attribute("Name").value());
            std::vector<OpClass> classes;
            for (const std::string_view code : split(unit.attribute("Code").value(), ','))
                classes.push_back(op_class_named(code));
            core.units.push_back({.classes = classes,
                                  .ports = size(unit, "Port"),
                                  .pipelined = std::string_view(unit.name()) != "ExecUnit",
                                  .scheduler = number});
        }
    }

    void read_counters(Machine& machine) const {
        const auto add = [&](const char* name, const char* path, const char* attribute) {
            for (const pugi::xpath_node& found : session_.child("Result").select_nodes(path))
                if (!found.node().attribute(attribute).empty())
                    machine.counters[name] += number(found.node(), attribute);
        };
        add("cycles", "System", "ExecutedCycles");
        add("instructions", "Resource/Retirer/Result", "NumRetiredInsns");
        add("load_misses", "Resource/LatPred/Result", "NumLoadMissPredToHit");
        add("load_misses", "Resource/LatPred/Result", "NumLoadMissPredToMiss");
        // The access counters take in the warm-up, which counts in none of our costs.
        const Node system = session_.first_element_by_path("Simulator/System");
        if (std::string_view(system.attribute("Mode").value()) == "SkipByInorder") return;
        add("loads", "Resource/CacheSystem/Result/Load", "NumRetiredLoadAccess");
        add("stores", "Resource/CacheSystem/Result/Store", "NumRetiredStoreAccess");
    }

    Node session_;
    Node resources_;
    Node configuration_;
    Node parameters_;
};

}  // namespace

Machine read_result_xml(const Path& path, const TraceInfo* trace, MachineFiles& files) {
    const std::string text = read_small_file(path);
    try {
        pugi::xml_document document;
        const pugi::xml_parse_result parsed = document.load_buffer(text.data(), text.size());
        if (!parsed) {
            require_plain_text(text, "it");
            fail("it is not XML ({} at byte {})", parsed.description(), parsed.offset);
        }
        Machine machine = ResultReader(document.child("Session")).read();
        machine.source = path.filename().string();
        if (trace != nullptr && trace->starts_late) machine.counters.clear();
        std::ostringstream plain;
        document.save(plain, "", pugi::format_raw, pugi::encoding_utf8);
        files = {plain.str(), ""};
        return machine;
    } catch (const Error& error) {
        fail("{} does not describe the machine: {}.", path.string(), error.what());
    }
}

Traits traits() {
    return {.describes_ops = true,
            .shows_core = true,
            .is_modelled_closely = true,
            .atomics_bypass_caches = true,
            .threads_are_processes = true,
            .misses_are_by_latency = true,
            .store_timing = {false, "Onikiri does not log them; see line fills"}};
}

Machine assumed_machine() {
    Machine machine;
    machine.float_load_extra = 1;
    return machine;
}

}  // namespace cycleprof::onikiri
