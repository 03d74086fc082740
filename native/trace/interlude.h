// What happens between two records, and that no op shows: the work of the system, the waits of
// threads, and what is left of a stretch of the run that was not kept.
#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <tuple>
#include <variant>
#include <vector>

#include "trace/memory.h"
#include "trace/static_op.h"

namespace cycleprof {

// Each lists its members in `fields`, for the index.

/// Of its thread, as after a system call or a signal.
struct SetRegisters {
    std::vector<Register> names;
    std::vector<u64> values;
    static auto fields(auto& it) { return std::tie(it.names, it.values); }
};

struct SetBytes {
    Address start;
    std::string bytes;

    /// Calls `take(range, value)` for each 8 bytes, and for the rest.
    void for_each_word(auto take) const {
        for (size_t done = 0; done < bytes.size(); done += sizeof(u64)) {
            u64 word = 0;
            const size_t size = bytes.copy(reinterpret_cast<char*>(&word), sizeof word, done);
            take(AddressRange{start + done, size}, word);
        }
    }
    static auto fields(auto& it) { return std::tie(it.start, it.bytes); }
};

struct ResetMemory {
    AddressRange range;
    Contents contents = Contents::unknown;
    static auto fields(auto& it) { return std::tie(it.range, it.contents); }
};

/// Its thread cannot go on before the other has got as far as it has by now.
struct WaitFor {
    u16 thread = 0;
    static auto fields(auto& it) { return std::tie(it.thread); }
};

/// The next timed record is the first of a window. All threads start it together.
struct StartWindow {
    u32 sample = 0;  ///< Windows with the same number have the same weight.
    static auto fields(auto& it) { return std::tie(it.sample); }
};

/// Its thread has run on unseen. Of its calls, those whose CFA is below this have ended. The calls
/// that it has begun meanwhile follow as glimpsed records.
struct SkipAhead {
    Address lowest_frame;
    static auto fields(auto& it) { return std::tie(it.lowest_frame); }
};

/// The lines that its thread used while unseen, in the order of their last uses. That is all that
/// an LRU cache of any size needs, to be as it would have been.
struct WarmLines {
    enum Use : u8 { read, written, fetched };
    static constexpr u64 line_size = 64;
    static constexpr u64 use_count = 4;

    std::vector<u64> uses;

    static u64 use_of(u64 address, Use use) { return address / line_size * use_count + use; }
    static Address address_in(u64 use) { return {use / use_count * line_size}; }
    static Use kind_of(u64 use) { return static_cast<Use>(use % use_count); }
    static auto fields(auto& it) { return std::tie(it.uses); }
};

/// The last branches that its thread ran unseen. A predictor needs far more of them to learn a
/// program than the windows have.
struct WarmBranches {
    /// Each way that some branch went. These three run in parallel.
    std::vector<u64> pcs;
    std::vector<u64> targets;
    std::vector<u64> forms;
    std::vector<u32> order;  ///< Positions in those.

    static u64 form_of(const StaticOp& op) {
        return u64{op.length} << 16 | u64{op.source_count} << 8 | static_cast<u64>(op.flow);
    }
    /// As much of it as a predictor asks for.
    [[nodiscard]] StaticOp branch(size_t at) const {
        StaticOp op{};
        op.pc = {pcs[at]};
        op.length = static_cast<u8>(forms[at] >> 16);
        op.source_count = static_cast<u8>(forms[at] >> 8);
        op.flow = static_cast<Flow>(forms[at]);
        return op;
    }
    static auto fields(auto& it) { return std::tie(it.pcs, it.targets, it.forms, it.order); }
};

/// The heap blocks that one chain of calls allocated unseen.
struct NewBlocks {
    bool are_carved = false;
    std::vector<OpId> calls;  ///< The outermost first.
    u64 count = 0;
    u64 bytes = 0;
    AddressRange largest;
    std::vector<AddressRange> live;
    static auto fields(auto& it) {
        return std::tie(it.are_carved, it.calls, it.count, it.bytes, it.largest, it.live);
    }
};

/// A block that was known has been released unseen.
struct FreeBlock {
    bool is_carved = false;
    Address start;
    static auto fields(auto& it) { return std::tie(it.is_carved, it.start); }
};

struct Interlude {
    /// Stored in the index: add at the end only.
    using What = std::variant<SetRegisters, SetBytes, ResetMemory, WaitFor, StartWindow, SkipAhead,
                              WarmLines, NewBlocks, FreeBlock, WarmBranches>;

    What what;
    u16 thread = 0;
    u32 before = 0;  ///< The position of the next record, among those that it comes with.

    /// Null if it is of another kind.
    template <typename Kind>
    [[nodiscard]] const Kind* as() const {
        return std::get_if<Kind>(&what);
    }
};

/// Those of `all` that come just before the record at `at`.
inline std::span<const Interlude> interludes_before(std::span<const Interlude> all, size_t at) {
    return std::ranges::equal_range(all, at, {}, &Interlude::before);
}

}  // namespace cycleprof
