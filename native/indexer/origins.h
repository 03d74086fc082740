#pragma once

#include "indexer/indexer.h"
#include "readers/readers.h"

namespace cycleprof {

/// Works out what an index is to be analysed by: the machine, and the user's settings.
class OriginChooser {
public:
    /// A machine file that the user did not name and that cannot be read goes into `warnings`.
    OriginChooser(const IndexRequest& request, bool is_given_an_index,
                  std::vector<std::string>& warnings)
        : request_(request), is_given_an_index_(is_given_an_index), warnings_(warnings) {}

    /// `origin` with what the request, and the machine file beside the trace, say now. `trace` is
    /// null before it has been read.
    Origin wanted(Origin origin, const TraceFormat& format, const TraceInfo* trace);

    /// The same for the ELFs and the sysroot alone, which is all that samples have.
    [[nodiscard]] Origin with_files(Origin origin) const;
    /// For a reader. A simulator that is still running may not yet have described its machine.
    Machine early_machine(const Origin& origin, const TraceFormat& format, bool is_pipe);

private:
    Origin with_model(Origin origin, const TraceFormat& format, const TraceInfo& trace);
    Origin with_description(Origin origin, const TraceFormat& format, const TraceInfo* trace);
    [[nodiscard]] Path machine_file(const TraceFormat& format) const;

    const IndexRequest& request_;
    bool is_given_an_index_;
    std::vector<std::string>& warnings_;
};

bool same_choices(const Origin& one, const Origin& other);

u64 content_checksum(const Path& path);

/// The description knows better than the trace which threads share their memory.
void adopt_address_spaces(const Machine& machine, TraceInfo& trace);

}  // namespace cycleprof
