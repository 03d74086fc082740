#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "index/columns.h"
#include "index/costs.h"

namespace cycleprof {

/// A cost for each op. Most of an op's figures are 0, so its row holds a bit for each that is not,
/// and then those. Copies share their rows.
class CostTable {
public:
    static void add_row(const Cost& cost, ColumnWriter& rows);

    /// Throws `DamagedIndex` unless `add_row` could have written them.
    explicit CostTable(std::string_view rows = {});

    [[nodiscard]] size_t size() const { return table_->starts.size(); }
    [[nodiscard]] Cost operator[](size_t op) const;
    [[nodiscard]] std::string_view rows() const { return table_->rows; }

private:
    struct Table {
        std::string rows;
        std::vector<size_t> starts;
    };

    std::shared_ptr<const Table> table_;
};

}  // namespace cycleprof
