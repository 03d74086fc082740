#pragma once

#include <vector>

#include "index/costs.h"
#include "trace/record.h"

namespace cycleprof {

/// Consecutive records, decoded. The arrays run in parallel; one that was not asked for is empty.
struct Block {
    enum Part : u8 { with_stages = 1, with_values = 2, with_charges = 4 };

    RecordIndex first;
    std::vector<Record> records;
    std::vector<Stages> stages;
    std::vector<Values> values;
    std::vector<Charge> charges;
    std::vector<Touch> touches;  ///< Comes with `charges`.

    [[nodiscard]] size_t size() const { return records.size(); }
};

}  // namespace cycleprof
