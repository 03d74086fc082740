#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <string_view>

#include "base/types.h"

namespace cycleprof {

/// Carries the progress of long work to whoever started it, and their interruption back.
/// Only the thread that started the work may call it.
class Progress {
public:
    /// Gets a line to show in place of the last one; an empty line clears it.
    /// Throws `Cancelled` to stop the work.
    using Listener = std::function<void(const std::string& line)>;

    Progress() = default;
    explicit Progress(Listener listener) : listener_(std::move(listener)) {}

    /// `total` is 0 when unknown; `done` is then shown as bytes. Cheap enough for every block.
    void update(std::string_view activity, u64 done, u64 total);
    void clear();

private:
    Listener listener_;
    std::chrono::steady_clock::time_point last_update_ = std::chrono::steady_clock::now();
    bool shown_ = false;
};

}  // namespace cycleprof
