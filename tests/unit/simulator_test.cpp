#include "model/simulator.h"

#include <deque>

#include "readers/machine_file.h"
#include "support.h"
#include "trace/machine_keys.h"

namespace cycleprof {
namespace {

/// Straight-line code, built an op at a time.
struct StraightCode {
    Record& add(StaticOp op, u64 address = 0) {
        op.pc = {0x1000 + 4 * ops.size()};
        pointers.push_back(&ops.emplace_back(op));
        return records.emplace_back(Record{
            {.address = {address}, .flags = address == 0 ? u8{0} : u8{Record::has_address}}, {}});
    }
    void add_load(u64 address, u8 result) {
        add({.op_class = OpClass::load,
             .access = Access::load,
             .access_size = 8,
             .result_count = 1,
             .results = {result}},
            address);
    }
    void add_use(u8 source, OpClass op_class = OpClass::integer) {
        add({.op_class = op_class, .source_count = 1, .sources = {source}});
    }

    [[nodiscard]] u64 cycles(std::vector<std::string> settings,
                             const std::vector<u8>& favours = {}) const {
        Machine machine = load_machine("onikiri");
        settings.insert(settings.end(),
                        {"l1i.perfect=yes", "l2.prefetcher=none", "core.replay=none"});
        apply_settings(machine, settings);
        std::vector<SimulatedOp> results;
        Simulator(machine, {.threads = {{}}}, Simulator::Mispredicts::traced)
            .run({records, pointers, flushed, favours}, results);
        u64 sum = 0;
        for (const SimulatedOp& it : results) sum += it.gap;
        return sum;
    }

    std::deque<StaticOp> ops;
    std::vector<const StaticOp*> pointers;
    std::vector<Record> records;
    std::vector<PlacedFlush> flushed;
};

TEST(Simulator, MissesOverlapUnlessTheCoreIsInOrderOrTheCacheTakesOneAtATime) {
    StraightCode run;
    for (u8 nth = 1; nth <= 4; ++nth) {
        run.add_load(nth * u64{0x10000}, nth);
        run.add_use(nth, OpClass::store);  // In the loads' scheduler.
    }
    EXPECT_LT(run.cycles({}), 2 * 215);
    EXPECT_GT(run.cycles({"core.in_order=yes"}), 4 * 215);
    EXPECT_GT(run.cycles({"l1d.outstanding_misses=1"}), 4 * 215);
    EXPECT_EQ(run.cycles({}, std::vector<u8>(8, OpBatch::hits)), run.cycles({"l1d.perfect=yes"}));
}

TEST(Simulator, AWrongPathFetchesDataForTheRightOne) {
    StraightCode run;
    run.add_load(0x10000, 1);
    run.add({.op_class = OpClass::branch, .flow = Flow::branch, .source_count = 1, .sources = {1}})
        .set(Record::mispredicted);
    run.add_load(0x20000, 2);
    EXPECT_GT(run.cycles({}), 2 * 215);
    EXPECT_LT(run.cycles({"predictor.kind=perfect"}), 2 * 215);
    run.flushed.push_back({2, {{0x2000}, Address{0x20008}}});
    EXPECT_LT(run.cycles({}), 2 * 215);
}

TEST(MachineFile, EachBundledMachineReadsBackFromItsText) {
    const Scratch folder;
    for (const BundledMachine& it : bundled_machines()) {
        const Machine machine = load_machine(std::string(it.name));
        EXPECT_EQ(keys_of(load_machine(folder.write("machine.ini", machine_text(machine)))),
                  keys_of(machine));
    }
}

}  // namespace
}  // namespace cycleprof
