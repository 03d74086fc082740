#include "index/cost_table.h"

#include <bit>

namespace cycleprof {
namespace {

constexpr size_t cost_words = std::tuple_size_v<CostWords<Cost>>;
static_assert(cost_words < 64);

}  // namespace

void CostTable::add_row(const Cost& cost, ColumnWriter& rows) {
    const auto words = words_of(cost);
    u64 present = 0;
    for (size_t at = 0; at < cost_words; ++at) present |= words[at] != 0 ? u64{1} << at : 0;
    rows.put(present);
    for (const u64 word : words)
        if (word != 0) rows.put(word);
}

CostTable::CostTable(std::string_view rows) {
    Table table{std::string(rows), {}};
    for (ColumnReader reader(rows); reader.bytes_left() != 0;) {
        table.starts.push_back(rows.size() - reader.bytes_left());
        const u64 present = reader.get();
        if (present >> cost_words != 0) fail_on_bad_column();
        for (int count = std::popcount(present); count > 0; --count) reader.get();
    }
    table_ = std::make_shared<const Table>(std::move(table));
}

Cost CostTable::operator[](size_t op) const {
    ColumnReader row(rows().substr(table_->starts[op]));
    CostWords<Cost> words{};
    for (u64 present = row.get(); present != 0; present &= present - 1)
        words[static_cast<size_t>(std::countr_zero(present))] = row.get();
    return std::bit_cast<Cost>(words);
}

}  // namespace cycleprof
