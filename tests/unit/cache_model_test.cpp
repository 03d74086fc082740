#include "analysis/cache_model.h"

#include <rapidcheck.h>

#include <list>

#include "support.h"

namespace cycleprof {
namespace {

AccessOutcome access(CacheModel& cache, u64 address, ObjectId object = 0, u64 size = 8,
                     u32 space = 0) {
    AccessOutcome outcome{.object = object};
    cache.access(space, {{address}, size}, true, outcome);
    return outcome;
}

TEST(CacheModel, TellsTheKindsOfFillAndWhoEvictedWhom) {
    CacheModel cache({.line_size = 64, .sets = 2, .ways = 1});
    EXPECT_EQ(access(cache, 0, 0).fill, Fill::compulsory);
    EXPECT_EQ(access(cache, 8, 0).fill, Fill::none);
    EXPECT_EQ(access(cache, 128, 1).evicted, 0);
    const AccessOutcome back = access(cache, 0, 0);
    EXPECT_EQ(back.fill, Fill::conflict);
    EXPECT_EQ(back.evicted_by, 1);
    access(cache, 64, 2);
    EXPECT_EQ(access(cache, 128, 1).fill, Fill::capacity);
}

TEST(CacheModel, ProcessesDoNotShareLines) {
    CacheModel cache({.line_size = 64, .sets = 2, .ways = 2});
    access(cache, 0);
    EXPECT_EQ(access(cache, 0, 0, 8, 1).fill, Fill::compulsory);
}

TEST(CacheModel, AccessAcrossTwoLinesBringsBothAndUsesOnlyItsBytes) {
    CacheModel cache({.line_size = 64, .sets = 4, .ways = 1});
    access(cache, 60);
    EXPECT_EQ(access(cache, 64, 0, 4).fill, Fill::none);
    const CacheModel::Use use = cache.finish().at(0);
    EXPECT_EQ(use.fetched_bytes, 128);
    EXPECT_EQ(use.used_bytes, 8);
}

TEST(ShadowCache, AgreesWithAPlainList) {
    EXPECT_TRUE(rc::check([](const std::vector<u8>& lines) {
        constexpr size_t capacity = 5;
        ShadowCache cache(capacity);
        std::list<u64> plain;
        return std::ranges::all_of(lines, [&](u8 any) {
            const u64 line = any % 9;
            const bool hit = plain.remove(line) != 0;
            plain.push_front(line);
            if (plain.size() > capacity) plain.pop_back();
            return cache.use(line) == hit;
        });
    }));
}

}  // namespace
}  // namespace cycleprof
