// A recording of samples, as an index stores it. These tables are primary: they hold what perf
// said, and need no ELF. Entries refer to each other by position, or hold `no_id`.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "index/catalog.h"
#include "index/index_file.h"
#include "index/index_writer.h"
#include "trace/module.h"

namespace cycleprof {

/// How the call stacks were found.
enum class Unwinding : u32 { none, unstated, frame_pointers, dwarf, branch_records };

struct SampledRunInfo {
    u64 first_time = 0;  ///< In nanoseconds of perf's clock.
    u64 last_time = 0;
    u64 lost = 0;
    i64 written_ns = 0;  ///< When the recording's file was last written; 0 for a pipe.
    Text producer;
    Text processor;
    Text caveats;  ///< A sentence on each line.
    Unwinding unwinding = Unwinding::none;
    u32 first_program = no_id;  ///< The module that the first `exec` loaded.
};

struct SampledEvent {
    enum Flag : u64 {
        has_periods = 1,  ///< If not, each sample counts as 1.
        has_addresses = 2,
        has_sources = 4,  ///< Some sample tells its kind of access, or the level that served it.
        has_latencies = 8,
        has_stacks = 16,
        excludes_kernel = 32,
        knows_losses = 64,
    };

    Text name;
    u64 flags = 0;
    u64 samples = 0;
    u64 value = 0;  ///< The sum of its samples' periods.
    u64 lost = 0;

    [[nodiscard]] bool is(Flag flag) const { return (flags & flag) != 0; }
};

struct SampledThread {
    u32 id = 0;
    u32 process = no_id;
    Text name;
};

/// A program, a library or any other file that was mapped, or code that has no file.
struct SampledFile {
    enum class Kind : u64 { file, kernel, other };

    Text path;
    Text build_id;  ///< In hexadecimal; empty if unknown.
    Kind kind = Kind::other;
};

/// A place in code that a sample or a call stack names.
struct Site {
    static constexpr u64 unknown = ~u64{0};

    u64 address = 0;       ///< In the first process that was seen there.
    u64 offset = unknown;  ///< In its module's file.
    u64 symbol_offset = unknown;
    Text symbol;  ///< As perf named it.
    u32 module = 0;
    /// Only call stacks name it, and it is the last byte of a call, where no instruction starts.
    u32 is_within_call = 0;
};

/// A call stack, by its innermost frame. Its caller comes earlier in the table.
struct StackNode {
    u32 site = 0;
    u32 caller = no_id;
};

/// What a process had mapped around a data address.
struct Area {
    enum class Kind : u32 { unmapped, anonymous, stack, kernel, file };

    /// A file's zeroed data is anonymous memory, and only its ELF tells how far that reaches. So
    /// each area names the code that it may belong to: where that is mapped, and from what offset.
    u64 code_start = 0;
    u64 code_offset = 0;
    u32 code_module = no_id;
    u32 file = no_id;
    Kind kind = Kind::unmapped;
    u32 unused = 0;

    friend auto operator<=>(const Area&, const Area&) = default;
};

struct Sample {
    u64 time = 0;
    u64 period = 1;  ///< The events that it stands for.
    u64 address = 0;
    u64 source = 0;   ///< The kernel's `perf_mem_data_src`; see `DataSource`.
    u64 latency = 0;  ///< In cycles; 0 if unknown.
    u32 event = 0;
    u32 thread = 0;
    u32 stack = 0;
    u32 area = no_id;  ///< `no_id` if it has no data address.

    // Derived.
    ObjectId object = no_id;
    u64 offset = 0;                   ///< In its object; the address itself if that has no bounds.
    std::optional<Location> in_file;  ///< Of its data, if that is static.
};

struct SampleBlock {
    u64 count = 0;
    Extent extent;
};

namespace sections {
inline constexpr Section<SampledRunInfo> sample_run{"sample_run", 1};
inline constexpr Section<char> sample_texts{"sample_texts", 1};
inline constexpr Section<SampledEvent> sample_events{"sample_events", 1};
inline constexpr Section<SampledThread> sample_threads{"sample_threads", 1};
inline constexpr Section<SampledFile> sample_modules{"sample_modules", 1};
inline constexpr Section<Site> sample_sites{"sample_sites", 1};
inline constexpr Section<StackNode> sample_stacks{"sample_stacks", 1};
inline constexpr Section<Area> sample_areas{"sample_areas", 1};
inline constexpr Section<SampleBlock> sample_blocks{"sample_blocks", 1};
}  // namespace sections

/// The tables of an open index. Every id in them, and in the samples, has been checked.
class SampleTables {
public:
    explicit SampleTables(const IndexFile& index);

    [[nodiscard]] std::string text(Text text) const;
    /// "libc.so.6", "[kernel.kallsyms]".
    [[nodiscard]] std::string module_name(u32 module) const;
    /// Leaves out what is derived.
    void read(size_t block, std::vector<Sample>& samples) const;
    void copy_to(IndexWriter& writer) const;

    SampledRunInfo run;
    std::span<const SampledEvent> events;
    std::span<const SampledThread> threads;
    std::span<const SampledFile> modules;
    std::span<const Site> sites;
    std::span<const StackNode> stacks;
    std::span<const Area> areas;
    std::span<const SampleBlock> blocks;

private:
    const IndexFile& file_;
    std::string_view texts_;
};

/// At most `records_per_block` samples.
SampleBlock write_samples(std::span<const Sample> samples, IndexWriter& writer);

/// The derived fields of a block's samples.
Extent write_objects(std::span<const Sample> samples, IndexWriter& writer);
void read_objects(std::string_view block, size_t object_count, std::span<Sample> samples);

}  // namespace cycleprof
