#include "analysis/analyse.h"
#include "index/record_writer.h"
#include "index/sections.h"
#include "query/summary.h"
#include "support.h"

namespace cycleprof {
namespace {

/// A run in which one instruction commits in each of `commits`.
class WindowedRun {
public:
    WindowedRun(const std::vector<Window>& windows, const std::vector<i64>& commits) {
        IndexWriter writer(scratch_.path("run.cpx"));
        RecordWriter sink(writer);
        sink.define({.pc = {0x100}, .op_class = OpClass::integer});
        for (const i64 commit : commits) sink.append({{}, {.commit = {commit}}}, {}, {});
        sink.finish();
        writer.write(sections::trace, to_text(TraceInfo{.first_cycle = windows.front().first_cycle,
                                                        .last_cycle = windows.back().last_cycle,
                                                        .windows = windows,
                                                        .threads = {{}}}));
        write_origin({}, writer);
        analyse(Records(writer.seal()), {}, {}, writer, progress_);
        index_.emplace(std::make_unique<Records>(writer.seal()));
    }

    Summary summary(const Options& options = {}) {
        const Profile profile(*index_);
        Selection selection(profile, options, progress_);
        return summarise(selection);
    }

private:
    Scratch scratch_;
    Progress progress_;
    std::optional<Index> index_;
};

TEST(Windows, AGapCostsNothingAndAWeightCountsInEveryTotal) {
    WindowedRun run({{{10}, {19}, 1}, {{1000}, {1009}, 3}}, {12, 17, 1004, 1009});
    const Summary whole = run.summary();
    EXPECT_EQ(whole.ticks, (10 + 3 * 10) * ticks_per_cycle);
    EXPECT_EQ(whole.cost.instructions, 2 + 3 * 2);
    EXPECT_EQ(whole.unattributed_cycles, 2);  // 18 and 19.
    EXPECT_EQ(whole.cost.stall, 6 + 3 * 8);
    EXPECT_DOUBLE_EQ(whole.timed_share, 0.5);

    const Summary second = run.summary({.from = Cycle{500}});
    EXPECT_EQ(second.ticks, 30 * ticks_per_cycle);
    EXPECT_EQ(second.cost.instructions, 6);
}

TEST(Windows, CyclesAddUpWhereverTheyLie) {
    EXPECT_TRUE(rc::check([](const std::vector<std::tuple<u8, u8, u8, u8>>& shapes) {
        std::vector<Window> windows{{{0}, {0}}};
        std::vector<i64> commits{0};
        u64 cycles = 1;
        for (const auto& [gap, length, weight, stride] : shapes) {
            const Cycle first = windows.back().last_cycle + 1 + gap;
            windows.push_back({first, first + length, weight % 7U + 1});
            cycles += (u64{length} + 1) * windows.back().weight;
            for (i64 at = stride; at <= length; at += stride + 1)
                commits.push_back(first.value + at);
        }
        RC_ASSERT(WindowedRun(windows, commits).summary().ticks == cycles * ticks_per_cycle);
    }));
}

}  // namespace
}  // namespace cycleprof
