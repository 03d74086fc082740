#include "model/memory_system.h"
#include "readers/machine_file.h"
#include "support.h"
#include "trace/machine_keys.h"

namespace cycleprof {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

constexpr Cache tiny_cache{.line_size = 64, .sets = 2, .ways = 2, .latency = 3};

/// Answers in 100 cycles, and notes what it is asked.
struct NotingLevel : Level {
    Answer access(const Request& request, i64 now) override {
        asked.push_back(request.address);
        return {now + 100};
    }
    void write_back(u64 address, i64 /*now*/) override { written.push_back(address); }

    std::vector<u64> asked;
    std::vector<u64> written;
};

TEST(SetAssociative, ThrowsOutTheLeastRecentlyUsedOfTheSet) {
    SetAssociative<int> table(3, 2);
    table.insert(0, 10);
    table.insert(3, 13);
    table.insert(1, 11);
    EXPECT_EQ(*table.use(0), 10);
    EXPECT_EQ(*table.peek(3), 13);
    EXPECT_EQ(table.insert(6, 16).key, 3);
    EXPECT_EQ(table.erase(0).value, 10);
    EXPECT_EQ(table.use(0), nullptr);
    EXPECT_NE(table.use(1), nullptr);
}

TEST(CacheLevel, AHitWaitsForALineThatIsOnItsWay) {
    NotingLevel next;
    CacheLevel cache(tiny_cache, next);
    const Answer miss = cache.access({0}, 0);
    EXPECT_EQ(miss.cycle, 103);
    EXPECT_EQ(miss.misses, 1);
    EXPECT_EQ(cache.access({8}, 50).cycle, 103);
    EXPECT_EQ(cache.access({8}, 200).cycle, 203);
    EXPECT_THAT(next.asked, ElementsAre(0));
}

TEST(CacheLevel, MissesBeyondItsLimitWaitForARegister) {
    NotingLevel next;
    Cache size = tiny_cache;
    size.outstanding_misses = 2;
    CacheLevel cache(size, next);
    EXPECT_EQ(cache.access({0}, 0).cycle, 103);
    EXPECT_EQ(cache.access({64}, 1).cycle, 104);
    EXPECT_EQ(cache.access({128}, 2).cycle, 206);
}

TEST(CacheLevel, WritesBackOnlyWhatWasChanged) {
    NotingLevel next;
    CacheLevel cache(tiny_cache, next);
    cache.access({0, 4, Request::Kind::write}, 0);
    for (const u64 address : {128, 256, 384, 512}) cache.access({address}, 1000);
    EXPECT_THAT(next.written, ElementsAre(0));
}

TEST(CacheLevel, AnInclusiveOneTakesLinesFromThoseAboveIt) {
    NotingLevel memory;
    CacheLevel outer({.line_size = 64, .sets = 1, .ways = 1, .latency = 10}, memory);
    CacheLevel inner(tiny_cache, outer);
    outer.include(inner);
    inner.access({0}, 0);
    inner.access({64}, 500);
    EXPECT_EQ(inner.peek(0), nullptr);
}

std::vector<u64> wanted_after(const Prefetcher& size, const std::vector<u64>& addresses) {
    const auto engine = make_prefetcher({.line_size = 64, .prefetcher = size});
    std::vector<u64> wanted;
    for (const u64 address : addresses) {
        wanted.clear();
        engine->observe(0x400, address, true, wanted);
    }
    return wanted;
}

TEST(Prefetcher, StrideFollowsOneInstructionOnceItIsSure) {
    const Prefetcher size{
        .kind = Prefetcher::Kind::stride, .degree = 2, .distance = 1, .threshold = 2};
    EXPECT_THAT(wanted_after(size, {1000, 1200, 1400}), IsEmpty());
    EXPECT_THAT(wanted_after(size, {1000, 1200, 1400, 1600}), ElementsAre(1800, 2000));
    EXPECT_THAT(wanted_after(size, {1000, 992, 984, 976}), ElementsAre(912, 848));
    EXPECT_THAT(wanted_after(size, {1000, 5000, 1400, 9000}), IsEmpty());
}

TEST(Prefetcher, StreamFollowsNeighbouringMissesEitherWay) {
    const Prefetcher size{
        .kind = Prefetcher::Kind::stream, .degree = 1, .distance = 8, .threshold = 2};
    EXPECT_THAT(wanted_after(size, {6400, 6464, 6528, 6592}), ElementsAre(6400 + 8 * 64));
    EXPECT_THAT(wanted_after(size, {6400, 6336, 6272, 6208}), ElementsAre(6400 - 8 * 64));
    EXPECT_THAT(wanted_after(size, {6400, 64000, 640000, 6400000}), IsEmpty());
}

TEST(MemoryController, LinesQueueForItsBandwidth) {
    MemoryController memory({.latency = 100, .cycles_per_line = 10});
    EXPECT_EQ(memory.access({0}, 0).cycle, 100);
    EXPECT_EQ(memory.access({64}, 0).cycle, 110);
    EXPECT_EQ(memory.access({128}, 500).cycle, 600);
}

TEST(MemoryController, AnOpenRowIsQuickerThanAClosedOneAndThatThanAnother) {
    MemoryController memory({.dram = Dram{2, 1024, 50, 20, 15}});
    EXPECT_EQ(memory.access({0}, 0).cycle, 70);
    EXPECT_EQ(memory.access({64}, 1000).cycle, 1050);
    EXPECT_EQ(memory.access({2048}, 2000).cycle, 2085);
}

TEST(MemoryController, AQueueWaitsWhileItsBankClosesAndOpensTheRow) {
    MemoryController memory({.dram = Dram{1, 8192, 50, 20, 30, 10, 2}});
    EXPECT_EQ(memory.access({0}, 0).cycle, 20 + 50);
    EXPECT_EQ(memory.access({64}, 0).cycle, 30 + 50);
    EXPECT_EQ(memory.access({128}, 0).cycle, 40 + 30 + 20 + 50);
}

Machine onikiri_with(const std::vector<std::string>& settings) {
    Machine machine = load_machine("onikiri");
    apply_settings(machine, settings);
    return machine;
}

TEST(MemorySystem, ALoadPaysForEachLevelThatItMisses) {
    MemorySystem system(
        onikiri_with({"l1d.size=256", "l2.size=512", "l3.size=1MiB", "l3.latency=40"}));
    CoreMemory& core = system.core(0);
    i64 now = 0;
    const auto load = [&](u64 address) { return core.load({address, 4}, 8, now += 1000); };
    EXPECT_EQ(load(0), 15 + 40 + 200);
    EXPECT_EQ(core.take_misses().kinds, Misses::l1 | Misses::l2 | Misses::l3);
    EXPECT_EQ(load(0), 0);
    for (u64 other = 1; other <= 4; ++other) load(other << 20 | other << 12);
    core.take_misses();
    EXPECT_EQ(load(0), 15);
    EXPECT_EQ(core.take_misses().kinds, Misses::l1);
    for (u64 other = 5; other <= 12; ++other) load(other << 20 | other << 12);
    EXPECT_EQ(load(0), 15 + 40);
}

TEST(MemorySystem, APageThatTheTlbsHaveLostCostsTheirLatencies) {
    MemorySystem system(
        onikiri_with({"dtlb.entries=1", "dtlb.miss_latency=7", "l2tlb.miss_latency=30"}));
    CoreMemory& core = system.core(0);
    constexpr u32 from_memory = 15 + 200;
    EXPECT_EQ(core.load({0, 4}, 8, 0), 37 + from_memory);
    EXPECT_TRUE(core.take_misses().has(Misses::tlb));
    EXPECT_EQ(core.load({56, 4}, 8, 1000), 0);
    EXPECT_EQ(core.load({4096, 4}, 8, 2000), 37 + from_memory);
    EXPECT_EQ(core.load({0, 4}, 8, 3000), 7);
}

TEST(MemorySystem, AWriteTakesItsLineFromTheOtherCores) {
    MemorySystem system(onikiri_with({"memory.transfer_latency=60"}));
    system.core(0).load({0, 4}, 8, 0);
    system.core(1).load({8, 4}, 8, 1000);
    EXPECT_EQ(system.core(0).load({0, 4}, 8, 2000), 0);
    system.core(1).store({8, 4, Request::Kind::write}, 8, 3000);
    EXPECT_EQ(system.core(0).load({0, 4}, 8, 4000), 60 - 3);
    // Each must wait until the line has reached the core before it.
    system.core(1).store({8, 4, Request::Kind::write}, 8, 5000);
    EXPECT_EQ(system.core(0).store({0, 4, Request::Kind::write}, 8, 5001), 2 * 60 - 1 - 3);
}

TEST(MemorySystem, MissesOfOneSetTakeTurns) {
    MemorySystem system(onikiri_with({"l1d.misses_per_set=1", "l2.perfect=yes"}));
    CoreMemory& core = system.core(0);
    const u32 first = core.load({0, 4}, 8, 0);
    EXPECT_EQ(core.load({64, 4}, 8, 0), first);
    EXPECT_GE(core.load({1 << 20, 4}, 8, 0), 2 * first);
}

TEST(MemorySystem, ScatteredPagesSpreadAStrideOverTheSets) {
    const auto misses_of_second_pass = [](const char* scatters) {
        MemorySystem system(
            onikiri_with({"l1d.size=256", "l2.size=1MiB", "l2.prefetcher=none", scatters}));
        i64 now = 0;
        size_t misses = 0;
        for (u64 step = 0; step < 64; ++step) {
            system.core(0).load({step % 32 << 20, 4}, 8, now += 1000);
            misses += system.core(0).take_misses().has(Misses::l2) && step >= 32 ? 1 : 0;
        }
        return misses;
    };
    EXPECT_EQ(misses_of_second_pass("l2.scatters_pages=no"), 32);
    EXPECT_EQ(misses_of_second_pass("l2.scatters_pages=yes"), 0);
}

}  // namespace
}  // namespace cycleprof
