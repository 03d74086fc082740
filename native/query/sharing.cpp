#include "query/sharing.h"

#include <algorithm>
#include <bitset>

namespace cycleprof {
namespace {

using Bytes = std::bitset<512>;

class LineWatch {
public:
    void add(const Event& event, const ThreadInfo& thread, u64 line_size) {
        const u64 offset = event.record.address.value % line_size;
        Bytes bytes;
        for (u64 at = offset; at < std::min(offset + event.op.access_size, line_size); ++at)
            bytes.set(at);
        Bytes& stale = written_by_others_[thread.core];
        if (event.outcome.fill == Fill::coherence) {
            line_.fills += event.charge.weight;
            line_.false_fills += (stale & bytes).none() ? event.charge.weight : 0;
        }
        stale &= ~bytes;
        const bool writes = event.op.access != Access::load;
        for (auto& [core, written] : written_by_others_)
            if (writes && core != thread.core) written |= bytes;
        Use& use = uses_[{offset, thread.id, event.outcome.object}];
        use.outcome = event.outcome;
        (writes ? use.stores : use.loads) += event.charge.weight;
        ++use.ops[{writes, event.record.op}];
    }

    [[nodiscard]] SharedLine describe(const Profile& profile, Address address) const {
        SharedLine line = line_;
        line.address = address;
        for (const auto& [key, use] : uses_) {
            const auto chief = std::ranges::max_element(
                use.ops, {}, [](const auto& it) { return std::pair(it.first.first, it.second); });
            line.users.push_back({std::get<1>(key), profile.element_at(use.outcome),
                                  std::get<0>(key), use.loads, use.stores,
                                  profile.source_of(chief->first.second)});
        }
        return line;
    }

private:
    struct Use {
        AccessOutcome outcome;
        u64 loads = 0;
        u64 stores = 0;
        std::map<std::pair<bool, OpId>, u64> ops;
    };

    SharedLine line_;
    std::map<u32, Bytes> written_by_others_;  ///< For each core, since it last used those bytes.
    std::map<std::tuple<u64, u32, ObjectId>, Use> uses_;
};

}  // namespace

std::vector<SharedLine> ContendedLines::examine(const Selection& selection, size_t most) const {
    if (fills_.empty()) return {};
    const Index& index = selection.index();
    const u64 size = index.machine().l1d->line_size;
    std::vector<std::pair<std::pair<u32, u64>, u64>> ranked(fills_.begin(), fills_.end());
    std::ranges::stable_sort(ranked, std::greater{}, [](const auto& it) { return it.second; });
    if (most != 0 && ranked.size() > most) ranked.resize(most);
    std::map<std::pair<u32, u64>, LineWatch> watches;
    std::vector<RunSet::Run> runs;
    for (const auto& [line, fills] : ranked) {
        watches[line];
        runs.push_back({line.second * size, line.second * size + size - 1});
    }
    const auto [first, last] = selection.window();
    const BlockFilter filter{BlockFilter::addresses, RunSet(std::move(runs))};
    const Selection all(selection.profile(), {first, last}, selection.progress());
    const auto key_of = [&](const Event& event) {
        return std::pair(index.trace().threads[event.record.thread].address_space,
                         event.record.address.value / size);
    };
    all.scan_accesses(
        all.blocks(), filter, [&](const Event& event) { return watches.contains(key_of(event)); },
        [&](const Event& event) {
            watches.at(key_of(event)).add(event, index.trace().threads[event.record.thread], size);
        });
    std::vector<SharedLine> lines;
    lines.reserve(ranked.size());
    for (const auto& [line, fills] : ranked)
        lines.push_back(watches[line].describe(selection.profile(), {line.second * size}));
    return lines;
}

}  // namespace cycleprof
