#include "index/columns.h"

#include <zstd.h>

#include <algorithm>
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
