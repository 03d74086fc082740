#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "analysis/modules/place_modules.h"
#include "base/progress.h"
#include "index/index.h"

namespace cycleprof {

/// For a caller that runs the trace's producer itself.
struct LiveTrace {
    std::string name;  ///< What the index calls the trace.
    /// Gets the count of instructions read: 0 once the pipe is open, then after each, from any
    /// one thread at a time.
    std::function<void(u64 instructions)> on_read;
    /// Asked once the trace has ended: a name beside `output` to use in its place.
    std::function<std::optional<Path>(TraceInfo& trace)> other_output;
    /// If it is set, there is no text: this makes the records, and has timed them on `machine`.
    std::function<TraceInfo(RecordSink& sink)> read;
    Machine machine;
    /// If `read` copies the records of other indexes, the first one's. It then replaces `machine`.
    std::optional<Origin> origin;
};

/// What is not given stays as an existing index has it.
struct IndexRequest {
    Path trace;  ///< A trace, an index, or "-" for standard input.
    const Program* program = nullptr;
    std::optional<Address> program_address;  ///< As in `NamedElf`.
    std::optional<Path> machine_file;
    std::optional<std::string> model;  ///< The machine that is to time a trace that has no times.
    std::optional<Path> output;
    std::optional<std::vector<std::string>> settings;
    std::optional<std::vector<std::string>> allocators;
    const LiveTrace* live = nullptr;
    std::optional<Path> mapping;  ///< Of an unknown core's log.
    /// Libraries, a kernel, and the programs of the threads that did not run `program`.
    std::vector<GivenFile> other_files;
    std::optional<Path> sysroot;
    /// The files of the run's other cores.
    std::vector<Path> more_traces;
    /// Whether to read all of an existing index, and so mend damage that opening it does not show.
    bool checks_whole = false;
};

struct OpenedIndex {
    enum class Work : u8 { reused, analysed, built };

    std::unique_ptr<Index> index;
    Work work = Work::reused;
    std::vector<std::string> warnings;  ///< About this opening; the index has its own too.
};

/// The program that an index of our recorder's names: empty if that is gone or has changed, and
/// nothing for any other file.
std::optional<Path> recorded_program(const Path& index);
/// Makes that the first of `elves`, if there are none.
void add_recorded_program(const Path& index, std::vector<std::string>& elves);

/// Opens the trace's index, after building it if it is missing or stale, or analysing it again if
/// the ELF or the machine is another. No file but an index is ever replaced, and that only by a
/// whole one.
OpenedIndex open_index(const IndexRequest& request, Progress& progress);

}  // namespace cycleprof
