// The outer shape of an index file; docs/index-format.md describes the whole.
//
//   Header | extents of data, in any order | table of sections
//
// A section is one extent: a JSON text or an array of plain structs. Data that grows with the trace
// lives in per-block extents, which a directory section lists. All numbers are little-endian.
#pragma once

#include <array>
#include <string_view>
#include <type_traits>

#include "base/types.h"

namespace cycleprof {

inline constexpr std::string_view index_magic{"\211CPX\r\n\032\n", 8};
inline constexpr u32 index_format_version = 2;
/// Its extent is all that lies between the header and the table of sections.
inline constexpr std::string_view whole_section = "whole";
inline constexpr size_t records_per_block = 16384;

/// A struct that is stored as its bytes, all of which have a meaning.
template <typename T>
concept Storable = std::is_trivially_copyable_v<T> && std::has_unique_object_representations_v<T> &&
                   alignof(T) <= 8;

/// Starts at a multiple of 8.
struct Extent {
    u64 offset = 0;
    u64 size = 0;
    u64 checksum = 0;
};

struct Header {
    std::array<char, 8> magic{};
    u64 version = 0;
    Extent sections;
};

struct SectionEntry {
    std::array<char, 24> name{};
    u64 version = 0;
    Extent extent;
};

/// Names a section whose elements are `T`.
template <Storable T>
struct Section {
    std::string_view name;
    u32 version;
    bool is_packed = false;  ///< Its extent is a zstd frame of them.
};

/// Where a block's execution is.
struct ExecutionEntry {
    u64 count = 0;
    Extent extent;
};

/// Where some of a block's interludes are. The table of these ascends by block.
struct InterludeEntry {
    u64 block = 0;
    Extent extent;
};

/// Where its timing is. Warm-up records have no part in its cycles.
struct TimingEntry {
    Cycle first_commit;
    Cycle last_commit;  ///< Before `first_commit` if the block is all warm-up.
    Extent extent;
};

}  // namespace cycleprof
