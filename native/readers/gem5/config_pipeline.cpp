#include <bit>
#include <set>

#include "readers/gem5/config_file.h"
#include "readers/gem5/op_text.h"

namespace cycleprof::gem5 {
namespace {

class PipelineReader {
public:
    PipelineReader(const ConfigFile& file, const Processor& cpu, Machine& machine)
        : file_(file), cpu_(cpu), machine_(machine) {}

    void read() {
        if (cpu_.model == Model::untimed) return;
        machine_.core = cpu_.model == Model::out_of_order ? out_of_order()
                        : cpu_.model == Model::in_order   ? in_order()
                                                          : blocking();
        if (cpu_.model != Model::blocking)
            for (u32& latency : machine_.core->latencies) latency = std::max(latency, 1U);
        machine_.predictor = predictor();
        if (cpu_.address_spaces.size() > 1) machine_.unmodelled.emplace_back(shared_core);
    }

private:
    [[nodiscard]] u32 size(const char* key, u32 otherwise = 0) const {
        return file_.size(cpu_.name, key, otherwise);
    }

    /// Several of gem5's classes may be one of ours. The first that is listed stands for them.
    static void note_latency(Core& core, OpClass op_class, u32 latency) {
        u32& known = core.latencies.at(static_cast<size_t>(op_class));
        if (known == 0 && op_class != OpClass::other) known = latency;
    }

    /// `classes_of(unit)` also notes their latencies.
    void add_units(const std::vector<std::string>& units, auto classes_of, Core& core) const {
        std::map<OpClass, ExecutionUnit> by_class;
        for (const std::string& unit : units) {
            std::set<OpClass> classes = classes_of(unit);
            classes.erase(OpClass::other);
            for (const OpClass op_class : classes) {
                ExecutionUnit& merged =
                    by_class.try_emplace(op_class, ExecutionUnit{{op_class}, 0}).first->second;
                merged.ports += file_.size(unit, "count", 1);
                merged.pipelined = op_class != OpClass::divide && op_class != OpClass::float_divide;
            }
        }
        for (const auto& [op_class, unit] : by_class)
            if (unit.ports != 0) core.units.push_back(unit);
    }

    [[nodiscard]] Core out_of_order() const {
        const u32 capacity = size("numROBEntries");
        const auto spare = [&](const char* key) {
            constexpr u32 architectural = 40;
            return std::max(size(key), architectural + 1) - architectural;
        };
        Core core{
            .fetch_width = std::min({size("fetchWidth"), size("decodeWidth"), size("renameWidth"),
                                     size("dispatchWidth")}),
            .fetch_line_size = size("fetchBufferSize", 64),
            .fetch_latency = size("fetchToDecodeDelay") + size("decodeToRenameDelay"),
            .rename_latency = size("renameToIEWDelay"),
            .redirect_latency = size("iewToCommitDelay") + size("commitToFetchDelay") + 1,
            .reorder_buffer = capacity,
            .load_queue = size("LQEntries"),
            .store_queue = size("SQEntries"),
            .spare_registers = {spare("numPhysIntRegs"), spare("numPhysFloatRegs")},
            .commit_width = size("commitWidth"),
            .retire_latency = size("commitToRenameDelay"),
            .window_release = WindowRelease::loads_on_complete,
            .fetch_overlap = 1,
            .decode_redirect_latency = size("fetchToDecodeDelay") + size("decodeToFetchDelay") + 1,
            .squash_width = size("squashWidth"),
            .store_release = file_.text(cpu_.name, "needsTSO") == "true"
                                 ? StoreRelease::one_at_a_time
                                 : StoreRelease::on_write};
        // Since version 25.1, a CPU has queues, and each has its own units.
        u32 window = size("numIQEntries");
        std::vector<std::string> units;
        std::vector<std::string> owners = file_.words(cpu_.name, "instQueues");
        if (owners.size() > 1)
            machine_.leave_out("several instruction queues, for which one stands");
        if (owners.empty()) owners.push_back(cpu_.name);
        for (const std::string& owner : owners) {
            window += file_.size(owner, "numEntries");
            std::ranges::copy(file_.words(file_.text(owner, "fuPool"), "FUList"),
                              std::back_inserter(units));
        }
        if (window == 0 || units.empty())
            machine_.leave_out("the instruction queue or its units, which were not found");
        core.schedulers.push_back({.window = window == 0 ? capacity : window,
                                   .issue_width = size("issueWidth"),
                                   .commit_latency = size("iewToCommitDelay") + 1});
        const auto classes_of = [&](const std::string& unit) {
            std::set<OpClass> classes;
            for (const std::string& operation : file_.words(unit, "opList")) {
                const OpClass op_class = op_class_named(file_.text(operation, "opClass"));
                classes.insert(op_class);
                note_latency(core, op_class, file_.size(operation, "opLat"));
            }
            return classes;
        };
        add_units(units, classes_of, core);
        return core;
    }

    /// MinorCPU. A result is forwarded some cycles before its unit is through.
    [[nodiscard]] Core in_order() const {
        const u32 width = size("executeIssueLimit", 2);
        const u32 capacity = size("executeInputBufferSize", 7) * width;
        Core core{.fetch_width = size("decodeInputWidth", 2),
                  .fetch_line_size = 64,
                  .fetch_latency =
                      size("fetch1ToFetch2ForwardDelay") + size("fetch2ToDecodeForwardDelay"),
                  .rename_latency = size("decodeToExecuteForwardDelay"),
                  .redirect_latency = size("executeBranchDelay"),
                  .reorder_buffer = capacity,
                  .load_queue = size("executeLSQTransfersQueueSize", 2),
                  .store_queue = size("executeLSQStoreBufferSize", 5),
                  .spare_registers = {capacity, capacity},
                  .commit_width = size("executeCommitLimit", 2),
                  .schedulers = {{capacity, width}},
                  .in_order = true,
                  .store_release = StoreRelease::on_write};
        const auto classes_of = [&](const std::string& unit) {
            const std::vector<std::string> timings = file_.words(unit, "timings");
            const u32 early = timings.empty() ? 0 : file_.size(timings[0], "srcRegsRelativeLats");
            const u32 latency = std::max(file_.size(unit, "opLat"), early + 1) - early;
            std::set<OpClass> classes;
            for (const std::string& it : file_.words(file_.text(unit, "opClasses"), "opClasses")) {
                classes.insert(op_class_named(file_.text(it, "opClass")));
                note_latency(core, op_class_named(file_.text(it, "opClass")), latency);
            }
            return classes;
        };
        add_units(file_.words(file_.text(cpu_.name, "executeFuncUnits"), "funcUnits"), classes_of,
                  core);
        machine_.unmodelled.emplace_back(
            "MinorCPU's own stages, for which a plain in-order core stands");
        return core;
    }

    /// It waits for the instruction cache, executes in no time, and then waits for any access.
    [[nodiscard]] Core blocking() const {
        machine_.unmodelled.emplace_back("TimingSimpleCPU's wait for a store that misses");
        const u32 fetch = machine_.l1i ? machine_.l1i->latency : 1;
        Core core{.fetch_width = 1,
                  .fetch_latency = fetch,
                  .reorder_buffer = 1,
                  .load_queue = 1,
                  .store_queue = 1,
                  .spare_registers = {1, 1},
                  .commit_width = 1,
                  .schedulers = {{1, 1}},
                  .in_order = true,
                  .fetch_overlap = fetch,
                  .store_release = StoreRelease::on_write};
        for (const OpClass store : {OpClass::store, OpClass::float_store})
            core.latencies.at(static_cast<size_t>(store)) = machine_.hit_latency();
        return core;
    }

    [[nodiscard]] Predictor predictor() const {
        const std::string unit = file_.text(cpu_.name, "branchPred");
        // Since version 25, directions are a part of their own.
        const std::string part = file_.find(unit, "conditionalBranchPred")
                                     ? file_.text(unit, "conditionalBranchPred")
                                     : unit;
        const std::string type = file_.text(part, "type");
        if (type.empty()) return {Predictor::Kind::perfect};
        const auto bits = [&](const char* key, u32 otherwise) {
            return std::clamp(
                static_cast<u32>(std::bit_width(file_.size(part, key, otherwise) - 1)), 4U, 16U);
        };
        const std::string btb = file_.text(unit, "btb");
        const std::string indirect = file_.text(unit, "indirectBranchPred");
        Predictor it{
            .kind = Predictor::Kind::tournament,
            .index_bits = bits("globalPredictorSize", 8192),
            .history_bits = bits("globalPredictorSize", 8192),
            .local_bits = bits("localPredictorSize", 2048),
            .btb_entries = file_.size(btb, "numEntries", file_.size(unit, "BTBEntries", 4096)),
            .btb_ways = file_.size(btb, "associativity", 1),
            .return_stack =
                file_.size(file_.text(unit, "ras"), "numEntries", file_.size(unit, "RASSize", 16)),
            .indirect_entries =
                file_.size(indirect, "indirectSets") * file_.size(indirect, "indirectWays")};
        if (type.find("TAGE") != std::string::npos) {
            it.kind = Predictor::Kind::tage;
            it.index_bits = 11;
            it.history_bits = 130;
        }
        if (type != "TournamentBP")
            machine_.leave_out(excerpt(type) + ", for which the nearest of ours stands");
        return it;
    }

    const ConfigFile& file_;
    const Processor& cpu_;
    Machine& machine_;
};

}  // namespace

void read_pipeline(const ConfigFile& file, const Processor& cpu, Machine& machine) {
    PipelineReader(file, cpu, machine).read();
}

}  // namespace cycleprof::gem5
