#pragma once

#include <string>

#include "base/file.h"
#include "base/progress.h"

namespace cycleprof {

/// Passes the program's output on to ours, and keeps a line of progress out of its way.
class Console {
public:
    /// Makes the two named pipes.
    Console(const Path& output, const Path& errors, Progress::Listener show_progress);

    /// Waits up to `patience_ms` for output. Returns whether there was any.
    bool relay(int patience_ms);
    /// An empty line clears it.
    void show(const std::string& line);
    /// Leaves the cursor at the start of an empty line.
    void finish();

private:
    bool relay_from(const File& pipe, int to);

    File output_;
    File errors_;
    Progress::Listener show_progress_;
    std::string shown_;
    bool is_mid_line_ = false;
};

}  // namespace cycleprof
