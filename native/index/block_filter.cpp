#include "index/block_filter.h"

#include <algorithm>

#include "index/columns.h"

namespace cycleprof {
namespace {

constexpr size_t most_runs = 256;

/// Collects runs, and drops most repeats before they have to be sorted.
class RunCollector {
public:
    void add(u64 first, u64 last) {
        RunSet::Run& recent = recent_[first * 0x9e3779b97f4a7c15 >> 54];
        if (recent == RunSet::Run{first, last}) return;
        recent = runs_.emplace_back(RunSet::Run{first, last});
    }

    void write(ColumnWriter& column) {
        RunSet set(std::move(runs_));
        set.coarsen(most_runs);
        column.put(set.runs().size());
        u64 previous = 0;
        for (const RunSet::Run run : set.runs()) {
            column.put(run.first - previous);
            column.put(run.last - run.first);
            previous = run.last;
        }
    }

private:
    std::vector<RunSet::Run> recent_ = std::vector<RunSet::Run>(1024, {1, 0});
    std::vector<RunSet::Run> runs_;
};

}  // namespace

RunSet::RunSet(std::vector<Run> runs) {
    std::ranges::sort(runs, {}, &Run::first);
    for (const Run run : runs) {
        if (!runs_.empty() &&
            (run.first <= runs_.back().last || run.first - 1 == runs_.back().last)) {
            runs_.back().last = std::max(runs_.back().last, run.last);
        } else {
            runs_.push_back(run);
        }
    }
}

bool RunSet::overlaps(Run run) const {
    const auto found = std::ranges::lower_bound(runs_, run.first, {}, &Run::last);
    return found != runs_.end() && found->first <= run.last;
}

void RunSet::coarsen(size_t most) {
    if (runs_.size() <= most) return;
    std::vector<u64> gaps;
    for (size_t at = 1; at < runs_.size(); ++at)
        gaps.push_back(runs_[at].first - runs_[at - 1].last);
    const auto widest_closed = gaps.end() - static_cast<std::ptrdiff_t>(most);
    std::ranges::nth_element(gaps, widest_closed);
    std::vector<Run> kept;
    for (const Run run : runs_) {
        if (!kept.empty() && run.first - kept.back().last <= *widest_closed) {
            kept.back().last = run.last;
        } else {
            kept.push_back(run);
        }
    }
    runs_ = std::move(kept);
}

bool BlockFilter::admits(std::string_view summary) const {
    PackedColumns columns(summary);
    ColumnReader column = columns.open(key);
    u64 last = 0;
    for (u64 count = column.get(); count > 0; --count) {
        const u64 first = last + column.get();
        last = first + column.get();
        if (wanted.overlaps({first, last})) return true;
    }
    return false;
}

std::string summarise_block(const Block& block, std::span<const StaticOp> ops) {
    constexpr u64 within_line = 63;
    RunCollector op_runs;
    RunCollector object_runs;
    RunCollector address_runs;
    for (size_t at = 0; at < block.size(); ++at) {
        const Record& record = block.records[at];
        op_runs.add(record.op, record.op);
        if (ops[record.op].access == Access::none) continue;
        object_runs.add(block.outcomes[at].object, block.outcomes[at].object);
        const u64 first = record.address.value;
        const u64 last = std::max(first, first + ops[record.op].access_size - 1);
        address_runs.add(first & ~within_line, last | within_line);
    }
    ColumnSet columns;
    op_runs.write(columns[BlockFilter::ops]);
    object_runs.write(columns[BlockFilter::objects]);
    address_runs.write(columns[BlockFilter::addresses]);
    return columns.pack();
}

}  // namespace cycleprof
