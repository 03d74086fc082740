#include "query/moment.h"

#include <algorithm>

#include "base/error.h"
#include "query/history.h"

namespace cycleprof {
namespace {

/// The records around one position, which lie in two blocks at most.
class Neighbourhood {
public:
    Neighbourhood(const Profile& profile, unsigned parts, RecordIndex position)
        : profile_(profile), parts_(parts) {
        const std::optional<ReplayInfo>& replay = profile.index().analysis().replay;
        if (!replay) fail("A replay needs the program's ELF file.");
        replay_ = *replay;
        thread_ = of(&Block::records, std::clamp(position, first(), last())).thread;
    }

    [[nodiscard]] RecordIndex first() const { return {replay_.first_record}; }
    [[nodiscard]] RecordIndex last() const { return {replay_.last_record}; }
    [[nodiscard]] bool is_ours(RecordIndex index) {
        return of(&Block::records, index).thread == thread_;
    }
    const StaticOp& op(RecordIndex index) {
        return profile_.index().ops()[of(&Block::records, index).op];
    }

    template <typename T>
    const T& of(std::vector<T> Block::*array, RecordIndex index) {
        const auto [entry, added] = blocks_.try_emplace(index.value / records_per_block);
        if (added) profile_.index().read(entry->first, parts_, entry->second);
        return (entry->second.*array).at(index.value % records_per_block);
    }

    HistoryEntry entry(RecordIndex index) {
        const Record& record = of(&Block::records, index);
        const Charge& charge = of(&Block::charges, index);
        AccessOutcome outcome = of(&Block::outcomes, index);
        if (record.is(Record::has_address)) profile_.apply_user_ranges(record, outcome);
        return describe_moment(profile_, {record, outcome, index, charge.stall, charge.caused,
                                          record.is(Record::mispredicted)});
    }

private:
    const Profile& profile_;
    unsigned parts_;
    ReplayInfo replay_;
    u16 thread_ = 0;  ///< That of the record at the position.
    std::map<size_t, Block> blocks_;
};

/// An optimiser interleaves a line's instructions with those of its neighbours, but not very far.
constexpr u64 longest_execution = 256;

bool ends(AddressRange block, const HeapEvent& event) {
    return event.object == no_id && event.block == block;
}

}  // namespace

namespace {

/// The window that a record is in, or that follows it.
size_t window_up_to(std::span<const Window> windows, const Record& record) {
    // An untimed record has the last cycle of the window before it.
    const size_t window = window_at(windows, record.commit);
    const bool is_after = record.is(Record::warm_up) && record.commit == windows[window].last_cycle;
    return window + (is_after ? 1 : 0);
}

}  // namespace

StopReport report_stop(const Profile& profile, RecordIndex position, RecordIndex subject) {
    const Index& index = profile.index();
    Neighbourhood near(profile, Block::with_charges, position);
    const RecordIndex here = std::min(position, near.last());
    const Record& first = near.of(&Block::records, here);
    StopReport report{.source = profile.source_of(first.op),
                      .is_first = position <= near.first(),
                      .is_last = position > near.last() ||
                                 (position == near.last() && near.op(here).flow != Flow::next)};
    if (!first.is(Record::warm_up)) report.cycle = first.commit;
    if (index.trace().is_estimated) report.window = window_up_to(index.trace().windows, first);
    if (subject != position && subject <= near.last()) report.subject = near.entry(subject);
    if (report.is_last) return report;

    const u32 place = profile.ranked_place(first.op);

    Address last_pc;
    for (RecordIndex at = here; at <= near.last() && at - here < longest_execution; ++at.value) {
        if (!near.is_ours(at)) continue;
        const Record& record = near.of(&Block::records, at);
        const StaticOp& op = near.op(at);
        const bool is_on_line = place == no_id ? op.pc == index.ops()[first.op].pc
                                               : profile.ranked_place(record.op) == place;
        if (is_on_line && op.micro_op == 0 && op.pc <= last_pc) break;
        if (is_on_line) {
            last_pc = op.pc;
            if (!record.is(Record::warm_up))
                add_record(report.cost, op, record, near.of(&Block::charges, at),
                           near.of(&Block::outcomes, at));
            const bool is_notable = op.access != Access::none || record.is(Record::mispredicted);
            if (is_notable) report.entries.push_back(near.entry(at));
        }
        if (op.flow == Flow::call || op.flow == Flow::ret) break;
    }

    return report;
}

Pipeline report_pipeline(const Profile& profile, RecordIndex position, size_t count) {
    Neighbourhood near(profile, Block::with_stages | Block::with_charges, position);
    RecordIndex at = std::min(position, near.last());
    for (size_t before = 0; before < count / 3 && at > near.first();)
        before += near.is_ours(at = at - 1) ? 1 : 0;
    Pipeline pipeline;
    for (; at <= near.last() && pipeline.rows.size() < count; ++at.value) {
        if (!near.is_ours(at) || near.of(&Block::records, at).is(Record::warm_up)) continue;
        if (pipeline.rows.empty() && at > position + count)
            fail("The warm-up has no timing. prof-goto 0 goes to its end.");
        pipeline.rows.push_back({near.entry(at), std::string(near.op(at).mnemonic()),
                                 near.of(&Block::stages, at), at == position});
    }
    return pipeline;
}

std::optional<LiveBlock> block_at(const Profile& profile, Address address, RecordIndex position) {
    const Index& index = profile.index();
    const std::optional<ReplayInfo>& replay = index.analysis().replay;
    if (!replay) return std::nullopt;
    const u32 space = index.trace().threads[replay->thread].address_space;
    // An allocator of the user's may carve a block out of another; the inner one comes last.
    std::vector<LiveBlock> nest;
    for (size_t number = 0; number < index.records().blocks().size(); ++number) {
        for (const HeapEvent& event : index.heap_events(number)) {
            if (event.address_space != space) continue;
            if (event.at > position && nest.empty()) return std::nullopt;
            const bool moves_site = event.object != no_id && !nest.empty() &&
                                    nest.back().range == event.block && event.is_move;
            if (moves_site) {
                nest.back().object = event.object;
            } else if (event.at > position) {
                if (ends(nest.back().range, event)) {
                    nest.back().released = event.at;
                    return nest.back();
                }
            } else {
                std::erase_if(nest,
                              [&](const LiveBlock& block) { return ends(block.range, event); });
                if (event.object != no_id && !event.is_move && event.block.contains(address))
                    nest.push_back({event.object, event.block, event.at, {~u64{0}}});
            }
        }
    }
    return nest.empty() ? std::nullopt : std::optional(nest.back());
}

}  // namespace cycleprof
