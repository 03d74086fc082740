// A block is a set of columns of variable-length integers:
//
//   count, then for each column { id, codec, size decoded, size stored }, then their bytes.
#pragma once

#include <array>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/types.h"

namespace cycleprof {

inline constexpr size_t max_columns = 32;
/// So many values of a few columns fit in the first-level cache.
inline constexpr size_t strip_size = 512;

[[noreturn]] void fail_on_bad_column();

class ColumnWriter {
public:
    void put(u64 value) {
        if (size_ >= limit_) [[unlikely]]
            grow();
        // Unlike one of chars, a store of these cannot be to the members, which need no reloading.
        char8_t* const out = bytes_.data();
        for (; value >= 0x80; value >>= 7) out[size_++] = static_cast<char8_t>(value | 0x80);
        out[size_++] = static_cast<char8_t>(value);
    }

    /// For a column of single bytes, which is read with `take`.
    void put_byte(u8 value) {
        if (size_ >= limit_) [[unlikely]]
            grow();
        bytes_[size_++] = value;
    }

    /// Small differences of either sign take few bytes.
    void put_difference(u64 value, u64 from) {
        const u64 difference = value - from;
        put(difference << 1 ^ (0 - (difference >> 63)));
    }

    /// For an id that may be `no_id`.
    void put_id(u32 id) { put(u32{id + 1}); }

    [[nodiscard]] std::string_view bytes() const {
        return {reinterpret_cast<const char*>(bytes_.data()), size_};
    }
    void clear() { size_ = 0; }

private:
    void grow();

    std::vector<char8_t> bytes_;
    size_t size_ = 0;
    size_t limit_ = 0;  ///< Below this size, there is room for any value.
};

/// Reads what a `ColumnWriter` wrote, and never past its end.
class ColumnReader {
public:
    explicit ColumnReader(std::string_view bytes = {})
        : at_(bytes.data()), end_(bytes.data() + bytes.size()) {}

    [[gnu::always_inline]] u64 get() {
        if (at_ != end_ && static_cast<u8>(*at_) < 0x80) [[likely]]
            return static_cast<u8>(*at_++);
        u64 value = 0;
        for (unsigned shift = 0; at_ != end_ && shift < 64; shift += 7) {
            const auto byte = static_cast<u8>(*at_++);
            value |= u64{byte & 0x7fU} << shift;
            if (byte < 0x80) return value;
        }
        fail_on_bad_column();
    }

    [[gnu::always_inline]] u32 get_u32() { return static_cast<u32>(get()); }

    [[gnu::always_inline]] u64 get_difference(u64 from) { return from + unfold(get()); }

    /// These do what as many calls of `get` or `get_difference(0)` would, several times as fast.
    void get_all(std::span<u32> values);
    void get_differences(std::span<i64> differences);

    /// An id below `limit`, or `no_id`.
    [[gnu::always_inline]] u32 get_id(size_t limit) {
        const u64 stored = get();
        if (stored > limit) fail_on_bad_column();
        return static_cast<u32>(stored - 1);
    }

    [[nodiscard]] size_t bytes_left() const { return static_cast<size_t>(end_ - at_); }

    std::string_view take(u64 size) {
        if (size > bytes_left()) fail_on_bad_column();
        at_ += size;
        return {at_ - size, at_};
    }

private:
    static u64 unfold(u64 folded) { return folded >> 1 ^ (0 - (folded & 1)); }

    template <typename Value, typename FromByte, typename FromAny>
    void get_many(std::span<Value> values, FromByte from_byte, FromAny from_any);

    const char* at_;
    const char* end_;
};

/// The columns of a block under construction, by id.
class ColumnSet {
public:
    ColumnWriter& operator[](size_t id) { return columns_[id]; }

    /// Compresses the columns into a block's bytes, and empties them.
    std::string pack();

private:
    std::array<ColumnWriter, max_columns> columns_;
};

/// The columns of a stored block, each decompressed when asked for. An absent one reads as empty.
class PackedColumns {
public:
    explicit PackedColumns(std::string_view block);

    /// The reader lasts as long as this object.
    ColumnReader open(size_t id);

private:
    struct Column {
        u64 codec = 0;
        u64 size = 0;
        std::string_view stored;
        std::string decoded;
    };
    std::array<Column, max_columns> columns_;
};

/// What each op had in some field the last time, within one block. Ops may share an entry, which
/// costs compression only.
class LastOfOp {
public:
    u64& operator[](u64 op) { return values_[op % values_.size()]; }

private:
    std::array<u64, 2048> values_{};
};

}  // namespace cycleprof
