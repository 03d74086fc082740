#include "model/prefetchers.h"

#include <utility>
#include "base/hash.h"
#include "model/set_associative.h"

namespace cycleprof {
namespace {

/// Learns the step between each instruction's addresses.
class StridePrefetcher : public PrefetchEngine {
public:
    explicit StridePrefetcher(const Cache& cache)
        : size_(cache.prefetcher),
          line_size_(cache.line_size),
          table_(std::max(size_.entries / ways, 1U), std::min(size_.entries, ways)) {}

    void observe(u64 pc, u64 address, bool /*missed*/, std::vector<u64>& wanted) override {
        if (pc == 0) return;
        const u64 key = IntegerHash()(pc);
        Habit* habit = table_.use(key);
        if (habit == nullptr) {
            table_.insert(key, {address, 0, size_.first_confidence});
            return;
        }
        const auto stride = static_cast<i64>(address - std::exchange(habit->last, address));
        if (stride == habit->stride && stride != 0) {
            habit->confidence = std::min(habit->confidence + 1, most_confidence);
        } else {
            habit->confidence -= std::min(habit->confidence, size_.penalty);
            if (habit->confidence < size_.threshold) habit->stride = stride;
        }
        if (habit->confidence < size_.threshold) return;
        const i64 step = habit->stride < 0 ? std::min(habit->stride, -line_size_)
                                           : std::max(habit->stride, line_size_);
        for (u32 nth = 0; nth < size_.degree; ++nth)
            wanted.push_back(address + static_cast<u64>(step) * (size_.distance + nth));
    }

private:
    static constexpr u32 ways = 4;
    static constexpr u32 most_confidence = 7;

    struct Habit {
        u64 last;
        i64 stride;
        u32 confidence;
    };

    Prefetcher size_;
    i64 line_size_;
    SetAssociative<Habit> table_;
};

/// Misses that lie near each other and go one way confirm a stream. From then on, any access among
/// the stream's next `distance` lines moves it on.
class StreamPrefetcher : public PrefetchEngine {
public:
    explicit StreamPrefetcher(const Cache& cache)
        : size_(cache.prefetcher),
          line_bits_(static_cast<unsigned>(std::countr_zero(cache.line_size))),
          streams_(size_.entries) {}

    void observe(u64 /*pc*/, u64 address, bool missed, std::vector<u64>& wanted) override {
        const u64 line = address >> line_bits_;
        // Stores come again and again to a line, which nothing follows if nothing did last time.
        if (!missed && line == last_unfollowed_) return;
        const bool is_followed = follow(line, wanted);
        last_unfollowed_ = is_followed || missed ? 0 : line;
        if (missed && !train(line) && !is_followed)
            *std::ranges::min_element(streams_, {}, &Stream::last_use) = {line, ++clock_};
    }

private:
    struct Stream {
        u64 line = 0;
        u64 last_use = 0;
        u32 count = 0;
        bool ascends = true;
        bool is_confirmed = false;

        [[nodiscard]] bool reaches(u64 other, u32 lines, bool upwards) const {
            return (upwards ? other - line : line - 1 - other) < lines;
        }
    };

    bool follow(u64 line, std::vector<u64>& wanted) {
        for (Stream& it : streams_) {
            if (!it.is_confirmed || !it.reaches(line, size_.distance, it.ascends)) continue;
            const u64 step = it.ascends ? 1 : ~u64{0};
            for (u32 nth = 0; nth < size_.degree; ++nth, it.line += step)
                wanted.push_back((it.line + step * size_.distance) << line_bits_);
            it.last_use = ++clock_;
            return true;
        }
        return false;
    }

    bool train(u64 line) {
        for (Stream& it : streams_) {
            const bool ascends = it.reaches(line, size_.window, true);
            if (it.is_confirmed || !(ascends || it.reaches(line, size_.window, false))) continue;
            const bool turns = std::exchange(it.ascends, ascends) != ascends && it.count != 0;
            it.count = turns ? 0 : it.count + 1;
            if (turns) continue;
            it.is_confirmed = it.count >= size_.threshold;
            it.last_use = ++clock_;
            return true;
        }
        return false;
    }

    Prefetcher size_;
    unsigned line_bits_;
    std::vector<Stream> streams_;
    u64 clock_ = 0;
    u64 last_unfollowed_ = 0;
};

}  // namespace

std::unique_ptr<PrefetchEngine> make_prefetcher(const Cache& cache) {
    switch (cache.prefetcher.kind) {
        case Prefetcher::Kind::stride: return std::make_unique<StridePrefetcher>(cache);
        case Prefetcher::Kind::stream: return std::make_unique<StreamPrefetcher>(cache);
        default: return nullptr;
    }
}

}  // namespace cycleprof
