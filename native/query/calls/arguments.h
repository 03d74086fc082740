#pragma once

#include "query/profile.h"

namespace cycleprof {

struct Argument {
    std::string name;
    std::optional<std::string> value;  ///< As its type prints it.
};

/// Reads the arguments of calls out of the trace's register values.
class ArgumentReader {
public:
    explicit ArgumentReader(const Profile& profile) : profile_(profile) {}

    /// Of the call whose first record is `entry`. With no debug information, they are the argument
    /// registers that it reads before it writes them. Nothing if the trace has no values.
    std::optional<std::vector<Argument>> read(RecordIndex entry);

private:
    const Block& block_of(RecordIndex index);
    Registers registers_before(RecordIndex index, u16 thread);

    /// Calls `visit(op, record, values)` for the call's records up to its first call or its return.
    template <typename Visit>
    void scan_prologue(RecordIndex entry, u16 thread, Visit visit);

    const Profile& profile_;
    std::map<size_t, Block> blocks_;
    /// The state that the last call of `registers_before` reached, to go on from.
    Registers registers_;
    RecordIndex reached_{~u64{0}};
    u16 thread_ = 0;
};

}  // namespace cycleprof
