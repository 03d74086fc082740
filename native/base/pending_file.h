#pragma once

#include "base/file.h"

namespace cycleprof {

/// A file that is written beside its destination. Nothing has that name, and nothing that had it
/// is lost, until `publish`.
class PendingFile {
public:
    explicit PendingFile(const Path& destination);
    PendingFile(const PendingFile&) = delete;
    PendingFile& operator=(const PendingFile&) = delete;
    ~PendingFile();

    [[nodiscard]] const File& file() const { return file_; }

    /// Gives it a name in the destination's folder, in one step.
    void publish(const Path& name);

private:
    Path temporary_;  ///< Empty while the file has no name.
    File file_;
};

/// With the system's words for the current `errno`.
[[noreturn]] void fail_to_write(const Path& path);

}  // namespace cycleprof
