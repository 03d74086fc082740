// The indexer and the scans on several threads, which scripts/sanitize runs under ThreadSanitizer.
#include "indexer/indexer.h"
#include "query/selection.h"
#include "support.h"

namespace cycleprof {
namespace {

/// The bytes of the index, and the order in which a scan meets its records.
std::pair<std::string, std::vector<OpId>> index_on(const char* threads, const Path& elf,
                                                   const Path& trace) {
    const Scratch scratch;
    const Program program(CYCLEPROF_TEST_DATA / elf);
    Progress progress;
    setenv("CYCLEPROF_THREADS", threads, 1);
    const OpenedIndex opened = open_index(
        {.trace = CYCLEPROF_TEST_DATA / trace, .program = &program, .output = scratch.path("cpx")},
        progress);
    std::vector<OpId> ops;
    const Profile profile(*opened.index, std::array{&program});
    Selection later(profile, {.from = opened.index->trace().first_cycle + 1}, progress);
    later.scan([&](const Event& event) { ops.push_back(event.record.op); });
    Cost sum;
    for (OpId op = 0; op < later.totals().ops.size(); ++op) sum += later.totals().ops[op];
    EXPECT_EQ(sum.micro_ops, ops.size());
    unsetenv("CYCLEPROF_THREADS");
    std::ifstream file(scratch.path("cpx"), std::ios::binary);
    return {{std::istreambuf_iterator<char>(file), {}}, ops};
}

void expect_no_difference(const Path& elf, const Path& trace, size_t least_ops) {
    const auto alone = index_on("1", elf, trace);
    EXPECT_GT(alone.second.size(), least_ops);
    EXPECT_TRUE(index_on("4", elf, trace) == alone);
}

TEST(Threads, MakeNoDifferenceToKanata) {
    expect_no_difference("onikiri/foo/foo", "onikiri/foo/vis.c0.log.gz", records_per_block);
}

TEST(Threads, MakeNoDifferenceToGem5) {
    expect_no_difference("onikiri/sort-O2/sort", "gem5/sort-rv64/trace.out.xz", 1000);
}

}  // namespace
}  // namespace cycleprof
