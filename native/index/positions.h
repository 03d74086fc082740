#pragma once

#include <array>

#include "index/format.h"

namespace cycleprof {

/// Some places in a block. To list them with no branch and then go through them is quicker than to
/// test each record, with an outcome that is hard to predict.
class Positions {
public:
    /// It is apart, so that the count can stay in a register.
    using Storage = std::array<u16, records_per_block>;

    explicit Positions(Storage& storage) : begin_(storage.data()), end_(begin_) {}

    /// Call it at most once for each place.
    void add_if(bool is_wanted, size_t at) {
        *end_ = static_cast<u16>(at);
        end_ += is_wanted ? 1 : 0;
    }

    [[nodiscard]] const u16* begin() const { return begin_; }
    [[nodiscard]] const u16* end() const { return end_; }
    [[nodiscard]] size_t size() const { return static_cast<size_t>(end_ - begin_); }

private:
    u16* begin_;
    u16* end_;
};

}  // namespace cycleprof
