#include "analysis/checkpointer.h"

#include <algorithm>

namespace cycleprof {
namespace {

/// Onikiri's default, and twice Linux's.
constexpr u64 stack_size = u64{16} << 20;

}  // namespace

Checkpointer::Checkpointer(const Isa& isa, Background background, size_t thread_count,
                           ReplayInfo& info, IndexWriter& writer)
    : isa_(isa),
      memory_(isa_, std::move(background)),
      info_(info),
      writer_(writer),
      awaits_stack_(memory_.background().known() == Background::Known::all),
      member_of_thread_(thread_count, no_id),
      registers_(info.members.size()) {
    for (u32 member = 0; member < info.members.size(); ++member)
        member_of_thread_[info.members[member].thread] = member;
}

void Checkpointer::begin_block(size_t number) {
    for (const Registers& registers : registers_)
        tables_.registers.push_back(writer_.append(encode_registers(registers)));
    if (number != 0 && number % blocks_per_epoch == 0) write_checkpoint(number / blocks_per_epoch);
}

void Checkpointer::take(const Interlude& interlude, RecordIndex next) {
    const u32 number = member_of_thread_[interlude.thread];
    if (const auto* change = interlude.as<SetRegisters>(); change != nullptr && number != no_id)
        registers_[number].apply(*change);
    if (const auto* change = interlude.as<SetBytes>()) memory_.apply(*change);
    if (const auto* change = interlude.as<ResetMemory>()) memory_.apply(*change, next);
}

void Checkpointer::take(const Step& step) {
    for (const Interlude& interlude : step.interludes) take(interlude, step.index);
    if (step.index.value % records_per_block == 0)
        begin_block(step.index.value / records_per_block);
    const u32 number = member_of_thread_[step.record.thread];
    if (number == no_id || step.record.is(Record::glimpsed)) return;
    ReplayInfo::Member& member = info_.members[number];
    member.first_record = std::min(member.first_record, step.index.value);
    info_.first_record = std::min(info_.first_record, step.index.value);
    info_.last_record = member.last_record = step.index.value;
    Registers& registers = registers_[number];
    registers.reveal_sources(step.op, step.values);
    if (awaits_stack_) find_stack(step, registers);
    const Memory::Reading reading =
        memory_.take(step.op, step.record, step.values, registers, step.index);
    info_.loads_predicted += reading == Memory::Reading::predicted ? 1 : 0;
    info_.loads_revealing += reading == Memory::Reading::revealing ? 1 : 0;
    info_.loads_contradicted += reading == Memory::Reading::contradicted ? 1 : 0;
    registers.write_results(step.op, step.values);
}

/// Above the first stack pointer lie the arguments and the environment, which are unknown.
void Checkpointer::find_stack(const Step& step, const Registers& registers) {
    const std::optional<u64> top = registers.get(isa_.stack_pointer);
    // A store that comes before the pointer shows may well be to the stack.
    awaits_stack_ = !top && (step.op.access != Access::store || !step.op.is_decoded);
    if (!top) return;
    const u64 size = std::min(*top, stack_size);
    if (!memory_.background().overlaps_image({{*top - size}, size}))
        memory_.apply({{{*top - size}, size}, Contents::zeros}, step.index);
}

Checkpoints Checkpointer::tables() const {
    return {tables_.registers, tables_.chunks, memory_.resets()};
}

void Checkpointer::write_checkpoint(u64 number) {
    changed_.front() = memory_.take_changed();
    std::vector<u64> lines;
    size_t level = 0;
    for (u64 span = 1; span <= epochs_in_checkpoint(number); span *= checkpoint_radix, ++level) {
        lines.insert(lines.end(), changed_[level].begin(), changed_[level].end());
        changed_[level].clear();
    }
    std::ranges::sort(lines);
    lines.erase(std::unique(lines.begin(), lines.end()), lines.end());
    if (level == changed_.size()) changed_.emplace_back();
    changed_[level].insert(changed_[level].end(), lines.begin(), lines.end());

    for (size_t first = 0; first < lines.size(); first += lines_per_chunk) {
        std::vector<NumberedLine> chunk;
        for (size_t at = first; at < std::min(lines.size(), first + lines_per_chunk); ++at)
            chunk.push_back({lines[at], memory_.line(lines[at])});
        tables_.chunks.push_back({number, chunk.front().number, chunk.back().number,
                                  writer_.append(encode_lines(chunk))});
    }
}

}  // namespace cycleprof
