#include "index/columns.h"

#include <zstd.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <memory>

#include "base/error.h"

namespace cycleprof {
namespace {

enum Codec : u8 { plain_varints = 0, zstd_varints = 1 };

constexpr u64 largest_column = u64{16} << 20;
constexpr int compression_level = 3;

std::string compress(std::string_view bytes) {
    thread_local const std::unique_ptr<ZSTD_CCtx, size_t (*)(ZSTD_CCtx*)> context(ZSTD_createCCtx(),
                                                                                  ZSTD_freeCCtx);
    if (!context) throw std::bad_alloc();
    std::string packed(ZSTD_compressBound(bytes.size()), '\0');
    const size_t size = ZSTD_compressCCtx(context.get(), packed.data(), packed.size(), bytes.data(),
                                          bytes.size(), compression_level);
    if (ZSTD_isError(size) != 0) fail("Cannot compress the index: {}.", ZSTD_getErrorName(size));
    packed.resize(size);
    return packed;
}

void decompress(std::string_view packed, std::string& bytes) {
    thread_local const std::unique_ptr<ZSTD_DCtx, size_t (*)(ZSTD_DCtx*)> context(ZSTD_createDCtx(),
                                                                                  ZSTD_freeDCtx);
    if (!context) throw std::bad_alloc();
    if (ZSTD_decompressDCtx(context.get(), bytes.data(), bytes.size(), packed.data(),
                            packed.size()) != bytes.size())
        fail_on_bad_column();
}

}  // namespace

void fail_on_bad_column() {
    throw DamagedIndex("The index is damaged: a block cannot be decoded. Index the trace again.");
}

void ColumnWriter::grow() {
    constexpr size_t longest_value = 10;
    bytes_.resize(bytes_.size() * 2 + 256);
    limit_ = bytes_.size() - longest_value;
}

/// Most values have one byte. So it takes a row of bytes for values, and keeps those that were.
template <typename Value, typename FromByte, typename FromAny>
void ColumnReader::get_many(std::span<Value> values, FromByte from_byte, FromAny from_any) {
    constexpr u64 top_bits = 0x8080808080808080;
    constexpr ptrdiff_t row = 16;
    ColumnReader reader = *this;  // A copy stays in registers.
    Value* out = values.data();
    for (Value* const end = out + values.size(); out != end;) {
        if (end - out >= row && reader.end_ - reader.at_ >= row) {
            std::array<u8, row> bytes;
            std::memcpy(bytes.data(), reader.at_, row);
#pragma GCC unroll 1  // Unrolled, it would not be vectorised.
            // NOLINTNEXTLINE(bugprone-signed-char-misuse): a difference has a sign.
            for (size_t at = 0; at < row; ++at) out[at] = from_byte(bytes[at]);
            const auto [low, high] = std::bit_cast<std::array<u64, 2>>(bytes);
            if (((low | high) & top_bits) == 0) {
                out += row, reader.at_ += row;
                continue;
            }
            const int first = std::countr_zero(low & top_bits);
            const int kept = (first + (first == 64 ? std::countr_zero(high & top_bits) : 0)) / 8;
            out += kept, reader.at_ += kept;
        }
        *out++ = from_any(reader.get());
    }
    *this = reader;
}

void ColumnReader::get_all(std::span<u32> values) {
    const auto as_it_is = [](auto value) { return static_cast<u32>(value); };
    get_many(values, as_it_is, as_it_is);
}

void ColumnReader::get_differences(std::span<i64> differences) {
    get_many(
        differences, [](u8 byte) { return static_cast<std::int8_t>(byte >> 1 ^ -(byte & 1)); },
        [](u64 folded) { return static_cast<i64>(unfold(folded)); });
}

std::string ColumnSet::pack() {
    ColumnWriter directory;
    std::string payload;
    directory.put(static_cast<u64>(std::ranges::count_if(
        columns_, [](const ColumnWriter& column) { return !column.bytes().empty(); })));
    for (size_t id = 0; id < max_columns; ++id) {
        const std::string_view bytes = columns_[id].bytes();
        if (bytes.empty()) continue;
        const std::string packed = compress(bytes);
        const bool shrinks = packed.size() < bytes.size();
        directory.put(id);
        directory.put(shrinks ? zstd_varints : plain_varints);
        directory.put(bytes.size());
        directory.put(shrinks ? packed.size() : bytes.size());
        payload += shrinks ? std::string_view(packed) : bytes;
        columns_[id].clear();
    }
    return std::string(directory.bytes()) + payload;
}

PackedColumns::PackedColumns(std::string_view block) {
    ColumnReader reader(block);
    std::vector<std::array<u64, 4>> entries;
    for (u64 count = reader.get(); count > 0; --count)
        entries.push_back({reader.get(), reader.get(), reader.get(), reader.get()});
    for (const auto& [id, codec, size, stored_size] : entries) {
        const std::string_view stored = reader.take(stored_size);
        if (id < max_columns) columns_[id] = {codec, size, stored, {}};
    }
}

ColumnReader PackedColumns::open(size_t id) {
    Column& column = columns_[id];
    if (column.codec == plain_varints) return ColumnReader(column.stored);
    if (column.codec != zstd_varints || column.size > largest_column) fail_on_bad_column();
    column.decoded.resize(column.size);
    decompress(column.stored, column.decoded);
    return ColumnReader(column.decoded);
}

}  // namespace cycleprof
