#pragma once

#include <functional>

#include "replay/stops.h"
#include "replay/tape.h"

namespace cycleprof {

/// Finds the next stop in either direction. It decodes only the blocks whose filters admit one.
class Search {
public:
    struct Hooks {
        std::function<bool(RecordIndex position, const std::vector<std::string>& conditions)> holds;
        std::function<bool()> is_interrupted;
    };

    Search(Tape& tape, const StopRequests& requests, Hooks hooks);

    /// The first stop among the records from `from` up to `until`, or else the last. An event
    /// counts only at an instruction from `events_from` on. A watch's position is that of its
    /// access.
    std::optional<Stop> forward(RecordIndex from, RecordIndex until, RecordIndex events_from);
    std::optional<Stop> backward(RecordIndex from, RecordIndex until);

private:
    [[nodiscard]] bool may_hold(size_t block) const;
    [[nodiscard]] unsigned parts() const;
    bool enters_past_breakpoint(RecordIndex index, Address pc);
    std::optional<Stop> on_arrival(const Block& block, size_t at, RecordIndex events_from);
    std::optional<Stop> on_access(const Block& block, size_t at);

    Tape& tape_;
    const StopRequests& requests_;
    Hooks hooks_;
    std::vector<const std::vector<std::string>*> conditions_of_op_;
    std::vector<BlockFilter> filters_;
    bool needs_every_block_ = false;
};

}  // namespace cycleprof
