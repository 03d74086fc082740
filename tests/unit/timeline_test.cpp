#include "model/timeline.h"

#include "analysis/timing/lag.h"
#include "support.h"

namespace cycleprof {
namespace {

Machine small_machine() {
    return {.levels = {{"L1", 3}, {"memory", 50}},
            .core = Core{
                .fetch_width = 4,
                .fetch_latency = 2,
                .rename_latency = 1,
                .dispatch_latency = 1,
                .reorder_buffer = 32,
                .load_queue = 8,
                .store_queue = 8,
                .spare_registers = {32, 32},
                .commit_width = 4,
                .replay_scope = ReplayScope::unfinished,
                .schedulers =
                    {{.window = 16, .issue_width = 2, .issue_latency = 2, .commit_latency = 1}},
                .units = {{.classes = {OpClass::divide}, .ports = 1, .pipelined = false}}}};
}

/// The timing of the last of 100 runs of `timed`, with the cycles that the last 50 took as its
/// commit.
OpTiming steady_state(const TimedOp& timed) {
    const Machine machine = small_machine();
    Timeline timeline(machine);
    OpTiming timing;
    for (int run = 0; run < 50; ++run) timing = timeline.run(timed);
    const i64 halfway = timing.commit;
    for (int run = 0; run < 50; ++run) timing = timeline.run(timed);
    timing.commit -= halfway;
    return timing;
}

TEST(Timeline, ChainRunsAtItsLatency) {
    const StaticOp op{.op_class = OpClass::multiply,
                      .result_count = 1,
                      .source_count = 1,
                      .results = {5},
                      .sources = {5}};
    const OpTiming timing = steady_state({.op = op, .latency = 7});
    EXPECT_EQ(timing.commit, 50 * 7);
    EXPECT_EQ(timing.limit, Cause::dependency);
}

TEST(Timeline, IndependentDivisionsQueueForTheDivider) {
    const StaticOp op{.op_class = OpClass::divide};
    const OpTiming timing = steady_state({.op = op, .latency = 10});
    EXPECT_EQ(timing.commit, 50 * 10);
    EXPECT_GE(timing.unit_wait, 10);
}

TEST(Timeline, IndependentAdditionsRunAtTheIssueWidth) {
    const StaticOp op{.op_class = OpClass::integer};
    const OpTiming timing = steady_state({.op = op, .latency = 1});
    EXPECT_EQ(timing.commit, 50 / 2);
    EXPECT_GT(timing.width_wait, 0);
}

TEST(Timeline, MispredictCostsTheWayFromFetchToResult) {
    const StaticOp op{.op_class = OpClass::branch};
    EXPECT_EQ(steady_state({.op = op, .latency = 1, .redirects = true}).commit,
              50 * (2 + 1 + 1 + 2 + 1));
}

TEST(Lag, AgainstATraceCountsOnlyWhatLastsAndHasACulprit) {
    Lag lag(16, false);
    u64 number = 0;
    for (const i64 cycles : {0, 9, 4, 4, 30, 35}) lag.push(number++, cycles);
    EXPECT_EQ(lag.take(0, 99, true).lost, 0);
    EXPECT_EQ(lag.take(1, 3, true).lost, 3);
    EXPECT_EQ(lag.take(2, 99, true).lost, 1);
    EXPECT_EQ(lag.take(3, 99, true).lost, 0);
    EXPECT_EQ(lag.take(4, 99, false).lost, 0);
    EXPECT_EQ(lag.take(5, 99, true).lost, 5);
}

TEST(Lag, OfTwoModelsSetsWhatItShrinksByAgainstLaterGrowth) {
    Lag lag(16, true);
    lag.push(0, 20);
    EXPECT_EQ(lag.take(0, 99, true).lost, 20);
    lag.push(1, 5);
    EXPECT_EQ(lag.take(1, 99, false).lost, 0);
    lag.push(2, 27);
    const Lag::Growth growth = lag.take(2, 99, true);
    EXPECT_EQ(growth.lost, 7);
    EXPECT_EQ(growth.credited, 15);
}

}  // namespace
}  // namespace cycleprof
