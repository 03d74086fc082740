#include "base/parallel.h"

#include <atomic>
#include <numeric>

#include "support.h"

namespace cycleprof {
namespace {

constexpr size_t many = 2000;

std::vector<size_t> counting(size_t count) {
    std::vector<size_t> numbers(count);
    std::iota(numbers.begin(), numbers.end(), 0);
    return numbers;
}

TEST(Parallel, EachTaskRunsOnceAndInnerWorkKeepsToItsThread) {
    std::vector<size_t> sums(many);
    in_parallel(many, [&](size_t, size_t task) {
        in_parallel(task % 5, [&](size_t worker, size_t) { EXPECT_EQ(worker, 0); });
        sums[task] += task;
    });
    EXPECT_EQ(sums, counting(many));
}

TEST(Parallel, AFailureReachesTheCaller) {
    const auto work = [](size_t, size_t task) {
        if (task == 70) fail("Task {} failed.", task);
    };
    EXPECT_THAT([&] { in_parallel(many, work); }, fails_with("Task 70"));
}

TEST(Parallel, TasksAreTakenInOrderUntilTheCallerHasEnough) {
    const std::thread::id caller = std::this_thread::get_id();
    std::atomic<size_t> prepared = 0;
    std::vector<size_t> taken;
    in_order<size_t>(
        many, [&](size_t& slot, size_t task) { slot = task, ++prepared; },
        [&](size_t slot, size_t) {
            taken.push_back(slot);
            return taken.size() < many / 2;
        },
        [&](size_t) { EXPECT_EQ(std::this_thread::get_id(), caller); });
    EXPECT_EQ(taken, counting(many / 2));
    EXPECT_LE(prepared, many / 2 + most_workers);
}

TEST(Parallel, AllBeforeAFailureAreTaken) {
    std::vector<size_t> taken;
    const auto prepare = [](size_t& slot, size_t task) {
        if (task >= 70) fail("Task {} failed.", task);
        slot = task;
    };
    const auto take = [&](size_t slot, size_t) {
        taken.push_back(slot);
        return true;
    };
    EXPECT_THAT([&] { in_order<size_t>(many, prepare, take, [](size_t) {}); },
                fails_with("Task 70"));
    EXPECT_EQ(taken, counting(70));
}

}  // namespace
}  // namespace cycleprof
