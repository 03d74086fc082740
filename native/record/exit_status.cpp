#include "record/exit_status.h"

namespace cycleprof {

/// The call itself never retires, so this is the last value that its argument's register got.
std::optional<int> exit_status_in(const Index& index, const Isa& isa) {
    if (!index.trace().reaches_exit || index.trace().threads.size() != 1) return std::nullopt;
    Block block;
    for (size_t number = index.records().blocks().size(); number-- > 0;) {
        index.read(number, Block::with_values, block);
        for (size_t at = block.size(); at-- > 0;) {
            const StaticOp& op = index.ops()[block.records[at].op];
            for (size_t slot = 0; slot < op.result_count; ++slot) {
                if (op.results[slot] != isa.arguments[0]) continue;
                if (!block.values[at].has_result(slot)) return std::nullopt;
                return static_cast<u8>(block.values[at].results[slot]);
            }
        }
    }
    return std::nullopt;
}

}  // namespace cycleprof
