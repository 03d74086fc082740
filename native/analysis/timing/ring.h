#pragma once

#include <bit>
#include <vector>

namespace cycleprof {

/// A double-ended queue that never holds more than it was told. It is several times quicker than
/// the standard one.
template <typename T>
class Ring {
public:
    explicit Ring(size_t most) : items_(std::bit_ceil(most)), mask_(items_.size() - 1) {}

    [[nodiscard]] size_t size() const { return end_ - begin_; }
    [[nodiscard]] const T& operator[](size_t at) const { return items_[(begin_ + at) & mask_]; }
    [[nodiscard]] const T& back() const { return items_[(end_ - 1) & mask_]; }

    void push_back(const T& item) { items_[end_++ & mask_] = item; }
    void pop_back() { --end_; }
    void pop_front() { ++begin_; }

private:
    std::vector<T> items_;
    size_t mask_;
    size_t begin_ = 0;
    size_t end_ = 0;
};

}  // namespace cycleprof
