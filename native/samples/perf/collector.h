#pragma once

#include <map>
#include <unordered_map>

#include "base/hash.h"
#include "samples/perf/address_space.h"
#include "samples/perf/script_line.h"

namespace cycleprof::perf {

/// Follows the processes of a recording, and writes its samples and their tables into an index.
class Collector {
public:
    explicit Collector(IndexWriter& writer) : writer_(writer) {}

    /// A line of perf's header, which starts with "#".
    void note_header(std::string_view line);
    /// False if it is of a kind that we read, and cannot be read.
    bool note_record(const ScriptLine& line);
    void note_build_id(std::string_view path, std::string_view build_id);

    /// Of a sample's own instruction.
    u32 site_of_place(Task task, const Frame& place);
    /// Adds a frame to a call stack whose inner ones are `stack`.
    void add_frame(Task task, const Frame& frame, std::vector<u32>& stack);
    /// Makes `site` the innermost frame. A precise event's own place is not where its interrupt
    /// came, which is where its call stack starts.
    void start_at(u32 site, std::vector<u32>& stack) const;
    /// `stack` has its sites, the innermost first.
    void add_sample(const ScriptLine& line, const Columns& columns, std::span<const u32> stack,
                    bool has_stack);

    SampledEvent& event_named(std::string_view name) { return events_[event_id(name)]; }
    [[nodiscard]] u64 sample_count() const { return sample_count_; }
    /// Of those that have samples.
    [[nodiscard]] std::vector<std::string> files_without_build_id() const;
    /// Writes the tables.
    void finish();

    SampledRunInfo run;
    std::vector<std::string> caveats;

private:
    Text intern(std::string_view text);
    u32 event_id(std::string_view name);
    u32 module_id(std::string_view path, std::string_view build_id = {});
    u32 site_id(Site site, const Frame& frame);
    u32 thread_id(Task task);
    AddressSpace& space_of(Task task);
    bool note_map(std::string_view rest);
    bool note_fork(const ScriptLine& line);
    bool note_command(std::string_view rest);
    [[nodiscard]] bool is_kernel(u32 site) const;

    IndexWriter& writer_;
    std::string texts_;
    std::unordered_map<std::string, Text> text_ids_;
    std::vector<SampledEvent> events_;
    std::map<std::string, u32, std::less<>> event_ids_;
    std::vector<SampledThread> threads_;
    IntegerMap<u32> thread_ids_;
    std::vector<SampledFile> modules_;
    std::map<std::string, u32, std::less<>> module_ids_;  ///< The latest of each path.
    std::vector<Site> sites_;
    std::vector<IntegerMap<u32>> site_ids_;  ///< By module, then offset or else address.
    std::vector<StackNode> stacks_;
    IntegerMap<u32> stack_ids_;
    std::vector<Area> areas_;
    std::map<Area, u32> area_ids_;
    std::unordered_map<u32, AddressSpace> spaces_;
    std::vector<Sample> block_;
    std::vector<SampleBlock> blocks_;
    u64 sample_count_ = 0;
    bool has_maps_ = false;
    bool has_seen_exec_ = false;
    /// Some versions of perf give a frame's offset in its file, and others its address.
    bool frames_are_offsets_ = true;
};

}  // namespace cycleprof::perf
