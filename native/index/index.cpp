#include "index/index.h"

#include <algorithm>

#include "index/charge_codec.h"
#include "index/sections.h"

namespace cycleprof {

Index::Index(std::unique_ptr<Records> records) : records_(std::move(records)) {
    const IndexFile& file = records_->file();
    from_text(file.read_text(sections::analysis), analysis_);
    if (!records_->is_sampled()) {
        totals_ = {CostTable(file.read_text(sections::op_costs)), file.read(sections::access_costs),
                   file.read(sections::blames), file.read(sections::thread_costs)};
        charges_ = file.read(sections::charges);
        filters_ = file.read(sections::filters);
        heap_events_ = file.read(sections::heap_events);
        registers_ = file.read(sections::registers);
        checkpoints_ = file.read(sections::checkpoints);
    }
    texts_ = file.read_text(sections::texts);
    op_origins_ = file.read(sections::op_origins);
    places_ = file.read(sections::places);
    files_ = file.read(sections::files);
    routines_ = file.read(sections::routines);
    functions_ = file.read(sections::functions);
    objects_ = file.read(sections::objects);
    if (!references_hold()) file.fail_as_damaged("its tables contradict each other");
    find_own_modules();
}

void Index::find_own_modules() {
    const bool is_one_process = std::ranges::all_of(
        trace().threads, [](const ThreadInfo& it) { return it.code_space == 0; });
    is_own_.assign(modules().size(), is_one_process && !records_->is_sampled());
    if (records_->is_sampled()) is_own_[main_module] = true;
    first_threads_.assign(modules().size(), no_id);
    for (u32 thread = 0; thread < analysis_.threads.size(); ++thread) {
        for (const u32 module : analysis_.threads[thread].modules) {
            if (analysis_.threads[thread].runs_main_program()) is_own_[module] = true;
            first_threads_[module] = std::min(first_threads_[module], thread);
        }
    }
}

bool Index::references_hold() const {
    const size_t op_count = ops().size();
    const size_t block_count = records_->blocks().size();
    const auto optional = [](u32 id, size_t limit) { return id == no_id || id < limit; };
    const auto is_in_a_module = [&](const auto& it) { return it.module < modules().size(); };
    const auto access_holds = [&](const AccessTotal& total) {
        return total.op < op_count && total.object < objects_.size();
    };
    const auto blame_holds = [&](const Blame& blame) {
        return blame.victim < op_count && blame.culprit < op_count &&
               optional(blame.object, objects_.size());
    };
    const auto origin_holds = [&](const OpOrigin& origin) {
        return optional(origin.place, places_.size()) &&
               optional(origin.function, functions_.size());
    };
    const auto place_holds = [&](const Place& place) {
        return place.file < files_.size() && optional(place.routine, routines_.size()) &&
               place.copy < places_.size() &&
               optional(place.caller, static_cast<size_t>(&place - places_.data()));
    };
    const auto routine_holds = [&](const Routine& it) { return optional(it.file, files_.size()); };
    const auto function_holds = [&](const Function& it) {
        return it.routine < routines_.size() && is_in_a_module(it);
    };
    const auto object_holds = [&](const Object& object) {
        return object.kind < ObjectKind::range && is_in_a_module(object) &&
               optional(object.site, places_.size()) && optional(object.inner_site, places_.size());
    };
    const std::optional<ReplayInfo>& replay = analysis_.replay;
    const BlockEntry last = block_count == 0 ? BlockEntry{} : records_->blocks().back();
    const auto member_holds = [&](const ReplayInfo::Member& member) {
        return member.thread < analysis_.threads.size() &&
               member.last_record <= replay->last_record;
    };
    const bool replay_holds =
        !replay || (replay->thread < analysis_.threads.size() && !replay->members.empty() &&
                    registers_.size() == block_count * replay->members.size() &&
                    std::ranges::all_of(replay->members, member_holds) &&
                    replay->first_record <= replay->last_record &&
                    replay->last_record < last.first.value + last.count);
    return replay_holds && !modules().empty() && std::ranges::all_of(ops(), is_in_a_module) &&
           totals_.threads.size() == trace().threads.size() && heap_events_.size() == block_count &&
           (totals_.ops.size() == op_count || records_->is_sampled()) &&
           op_origins_.size() == op_count && charges_.size() == block_count &&
           filters_.size() == block_count && analysis_.threads.size() == trace().threads.size() &&
           std::ranges::all_of(totals_.accesses, access_holds) &&
           std::ranges::all_of(totals_.blames, blame_holds) &&
           std::ranges::all_of(op_origins_, origin_holds) &&
           std::ranges::all_of(routines_, routine_holds) &&
           std::ranges::all_of(functions_, function_holds) &&
           std::ranges::all_of(places_, place_holds) && std::ranges::all_of(objects_, object_holds);
}

std::string Index::text(Text text) const {
    if (text.offset > texts_.size()) records_->file().fail_as_damaged("a name lies outside it");
    return std::string(texts_.substr(text.offset, text.size));
}

bool Index::may_hold(size_t block, const BlockFilter& filter) const {
    return filter.admits(records_->file().read(filters_[block]));
}

void Index::read(size_t number, unsigned parts, Block& block) const {
    records_->read(number, parts, block);
    if ((parts & Block::with_charges) != 0)
        decode_charges(records_->file().read(charges_[number]), ops(), objects_.size(), block);
}

void Index::read(size_t number, RecordBatch& batch) const {
    Block block{.records = std::move(batch.records)};
    records_->read(number, 0, block);
    batch.first = block.first;
    batch.records = std::move(block.records);
    decode_charges(records_->file().read(charges_[number]), ops(), objects_.size(), batch);
}

std::vector<HeapEvent> Index::heap_events(size_t block) const {
    return decode_heap_events(records_->file().read(heap_events_[block]), objects_.size());
}

Registers Index::registers_before(size_t block, size_t member) const {
    return decode_registers(
        records_->file().read(registers_[block * analysis_.replay->members.size() + member]));
}

std::optional<MemoryLine> Index::checkpointed_line(u64 epochs, u64 line) const {
    for (u64 checkpoint = epochs; checkpoint > 0; checkpoint -= epochs_in_checkpoint(checkpoint)) {
        const auto chunk = std::ranges::lower_bound(
            checkpoints_, std::pair(checkpoint, line), {},
            [](const CheckpointChunk& it) { return std::pair(it.checkpoint, it.last_line); });
        if (chunk == checkpoints_.end() || chunk->checkpoint != checkpoint ||
            chunk->first_line > line)
            continue;
        for (const NumberedLine& stored : decode_lines(records_->file().read(chunk->extent)))
            if (stored.number == line) return stored.line;
    }
    return std::nullopt;
}

std::span<const MemoryReset> Index::memory_resets() const {
    return records_->file().read(sections::memory_resets);
}

bool is_analysed(const Records& records) {
    const auto has_all = [&](auto... section) { return (records.file().has(section) && ...); };
    return has_all(sections::analysis, sections::texts, sections::files, sections::places,
                   sections::routines, sections::functions, sections::op_origins,
                   sections::objects) &&
           (records.is_sampled() ||
            has_all(sections::charges, sections::filters, sections::op_costs,
                    sections::thread_costs, sections::access_costs, sections::blames,
                    sections::heap_events, sections::registers, sections::checkpoints,
                    sections::memory_resets));
}

}  // namespace cycleprof
