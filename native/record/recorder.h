#pragma once

#include <functional>

#include "indexer/indexer.h"
#include "record/request.h"

namespace cycleprof {

struct Recording {
    OpenedIndex opened;  ///< Its index is null if nothing was kept.
    Path index;
    /// The file that was to be written, if it holds an earlier run and this one was not whole.
    std::optional<Path> spared;
    Path log;                     ///< Empty if there is none.
    std::optional<Path> program;  ///< The ELF to open it with, if that is not the command as typed.
    std::string failure;          ///< Sentences, on one line or more. Empty if the run is whole.
    std::optional<int> program_status;
};

struct RecordListeners {
    Progress::Listener show_progress;  ///< May be empty.
    std::function<void(const std::string& warning)> warn;
    std::function<void(const std::string& text)> note;
};

/// A pipe of ours that got the number of a closed standard output would feed itself.
void open_standard_streams();

/// The indexer would refuse too, but only once the producer has written something.
void check_output(const Path& path);

/// Refuses the options that no simulation takes.
void check_simulation_options(const RecordRequest& request);

/// For a run that is not whole: if its index would replace an earlier one, gives it another name.
std::optional<Path> spare_earlier_index(Recording& recording);

/// Like an index, a log replaces only its own kind.
File keep_log(const Path& path, const Words& command, std::string_view text);

/// Runs the program on a producer and indexes its trace. Throws if it cannot start; a later
/// failure is in the result. A signal stops the producer, and is left in `DeferredSignals`.
Recording record(const RecordRequest& request, const Path& runtime,
                 const RecordListeners& listeners);

}  // namespace cycleprof
