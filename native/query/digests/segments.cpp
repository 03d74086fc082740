#include "query/digests/segments.h"

namespace cycleprof {
namespace {

/// A segment has many more records than there are ops, so that its totals take little room.
size_t blocks_per_segment(const Index& index) {
    constexpr size_t most_segments = 64;
    constexpr size_t least_records_per_op = 128;
    return std::max(index.records().blocks().size() / most_segments,
                    index.ops().size() * least_records_per_op / records_per_block) +
           2;
}

std::string digest_name(size_t first, size_t end) {
    return fmt::format("blocks {} {}", first, end);
}

struct SegmentTotals {
    std::vector<std::pair<OpId, Cost>> ops;
    std::vector<AccessTotal> accesses;
    std::vector<Blame> blames;
    std::vector<Cost> threads;

    template <typename Archive>
    void archive(Archive& members) {
        members(ops, accesses, blames, threads);
    }
};

void add_segment(const Index& index, const SegmentTotals& segment, TotalsBuilder& sum) {
    for (const auto& [op, cost] : segment.ops) {
        require_id(index, op, index.ops().size());
        sum.add(op, cost);
    }
    for (const AccessTotal& total : segment.accesses) {
        require_id(index, total.op, index.ops().size());
        require_id(index, total.object, index.objects().size());
        sum.add(total);
    }
    for (const Blame& blame : segment.blames) {
        require_id(index, std::max(blame.victim, blame.culprit), index.ops().size());
        require_id(index, blame.object, index.objects().size(), true);
        sum.add(blame);
    }
    for (size_t thread = 0; thread < segment.threads.size(); ++thread) {
        require_id(index, thread, index.trace().threads.size());
        sum.add_to_thread(thread, segment.threads[thread]);
    }
}

}  // namespace

void digest_segments(Selection& selection, DigestWriter& digests) {
    const Index& index = selection.index();
    const size_t size = blocks_per_segment(index);
    RecordBatch batch;
    for (size_t first = 0; first + size <= index.records().blocks().size(); first += size) {
        TotalsBuilder sum(index.ops(), index.trace().threads.size());
        for (size_t block = first; block < first + size; ++block) {
            selection.show_progress(block);
            selection.stream(block, batch, [&](const Event& event) {
                sum.add(event.record, event.charge, event.outcome);
            });
        }
        const Totals totals = sum.totals();
        SegmentTotals segment{{},
                              {totals.accesses.begin(), totals.accesses.end()},
                              {totals.blames.begin(), totals.blames.end()},
                              {totals.threads.begin(), totals.threads.end()}};
        for (OpId op = 0; op < totals.ops.size(); ++op)
            if (totals.ops[op].micro_ops != 0) segment.ops.emplace_back(op, totals.ops[op]);
        digests.add(digest_name(first, first + size), segment);
    }
}

void add_whole_segments(const Selection& selection, std::vector<size_t>& blocks,
                        TotalsBuilder& sum) {
    const Index& index = selection.index();
    const Selection whole(selection.profile(), {}, selection.progress());
    const std::span<const BlockEntry> all = index.records().blocks();
    const auto is_inside = [&](const BlockEntry& it) {
        return it.first_commit >= selection.window().first &&
               it.last_commit <= selection.window().second;
    };
    const size_t size = blocks_per_segment(index);
    SegmentTotals segment;
    for (size_t first = 0; first + size <= all.size(); first += size) {
        if (!std::ranges::all_of(all.subspan(first, size), is_inside) ||
            !load_digest(whole, digest_name(first, first + size), segment))
            continue;
        add_segment(index, segment, sum);
        blocks.erase(std::ranges::lower_bound(blocks, first),
                     std::ranges::lower_bound(blocks, first + size));
    }
}

}  // namespace cycleprof
