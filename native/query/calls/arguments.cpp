#include "query/calls/arguments.h"

#include <fmt/core.h>

#include <algorithm>
#include <bitset>

#include "program/parameters.h"

namespace cycleprof {
namespace {

constexpr u64 longest_prologue = 512;

std::string guess_text(u64 value) {
    constexpr i64 lowest_address = 1 << 16;
    const auto number = static_cast<i64>(value);
    return number > -lowest_address && number < lowest_address ? std::to_string(number)
                                                               : fmt::format("{:#x}", value);
}

/// With no debug information, they are the argument registers that a function reads.
std::vector<Argument> guessed_arguments(const Isa& isa, const std::bitset<register_count>& is_input,
                                        const Registers& at_entry) {
    std::vector<Argument> arguments;
    for (size_t number = 0; number < isa.arguments.size(); ++number) {
        const Register name = isa.arguments[number];
        if (!is_input[name]) continue;
        const std::optional<u64> value = at_entry.get(name);
        arguments.push_back({fmt::format("arg{}", number + 1),
                             value ? std::optional(guess_text(*value)) : std::nullopt});
    }
    return arguments;
}

}  // namespace

const Block& ArgumentReader::block_of(RecordIndex index) {
    const size_t number = index.value / records_per_block;
    if (blocks_.size() > 2 && !blocks_.contains(number)) blocks_.clear();
    const auto [entry, added] = blocks_.try_emplace(number);
    if (added) profile_.index().read(number, Block::with_values, entry->second);
    return entry->second;
}

Registers ArgumentReader::registers_before(RecordIndex index, u16 thread) {
    const Index& trace = profile_.index();
    const Block& block = block_of(index);
    if (reached_ > index || reached_ < block.first || thread_ != thread) {
        const std::optional<ReplayInfo>& replay = trace.analysis().replay;
        registers_ = {};
        for (size_t member = 0; replay && member < replay->members.size(); ++member)
            if (replay->members[member].thread == thread)
                registers_ = trace.registers_before(index.value / records_per_block, member);
        reached_ = block.first;
        thread_ = thread;
    }
    for (; reached_ < index; ++reached_.value) {
        const size_t at = reached_ - block.first;
        const StaticOp& op = trace.ops()[block.records[at].op];
        if (block.records[at].thread != thread) continue;
        registers_.reveal_sources(op, block.values[at]);
        registers_.write_results(op, block.values[at]);
    }
    return registers_;
}

template <typename Visit>
void ArgumentReader::scan_prologue(RecordIndex entry, u16 thread, Visit visit) {
    const BlockEntry& last = profile_.index().records().blocks().back();
    const RecordIndex end = std::min(entry + longest_prologue, last.first + last.count);
    for (RecordIndex index = entry; index < end; ++index.value) {
        const Block& block = block_of(index);
        const Record& record = block.records[index - block.first];
        const StaticOp& op = profile_.index().ops()[record.op];
        if (record.thread != thread) continue;
        if (op.flow == Flow::call || op.flow == Flow::ret) return;
        visit(op, record, block.values[index - block.first]);
    }
}

std::optional<std::vector<Argument>> ArgumentReader::read(RecordIndex entry) {
    const Index& index = profile_.index();
    if (!index.analysis().tells.values || !profile_.has_program()) return std::nullopt;
    const Block& block = block_of(entry);
    const StaticOp& first = index.ops()[block.records[entry - block.first].op];
    const u16 thread = block.records[entry - block.first].thread;
    const LoadedFile file = profile_.modules().file(first.module);
    if (!file || !index.analysis().threads[thread].runs_main_program()) return std::nullopt;
    Registers at_entry = registers_before(entry, thread);
    std::bitset<register_count> is_written;
    std::bitset<register_count> is_input;
    std::map<u64, std::optional<u64>> first_stores;
    scan_prologue(entry, thread,
                  [&](const StaticOp& op, const Record& record, const Values& values) {
                      for (size_t slot = 0; slot < op.source_count; ++slot) {
                          if (is_written[op.sources[slot]]) continue;
                          is_input.set(op.sources[slot]);
                          if (values.has_source(slot))
                              at_entry.set(op.sources[slot], values.sources[slot]);
                      }
                      for (size_t slot = 0; slot < op.result_count; ++slot)
                          is_written.set(op.results[slot]);
                      if (op.access == Access::store && record.is(Record::has_address))
                          first_stores.try_emplace(record.address.value, stored_value(op, values));
                  });
    const Program& program = *file.program;
    const Isa& isa = *program.elf().isa();
    std::vector<Argument> arguments;
    const std::optional<std::vector<Parameter>> parameters =
        parameters_at(program, file.in_file(first.pc));
    if (!parameters) return guessed_arguments(isa, is_input, at_entry);
    const std::optional<FrameRule> rule = program.elf().frame_rule(file.in_file(first.pc));
    const std::optional<u64> base = rule ? at_entry.get(rule->base) : std::nullopt;
    for (const Parameter& parameter : *parameters) {
        std::optional<u64> value;
        if (parameter.in_register) {
            value = at_entry.get(*parameter.in_register);
        } else if (parameter.from_cfa && base) {
            value = first_stores[*base + static_cast<u64>(rule->offset + *parameter.from_cfa)];
        }
        arguments.push_back(
            {parameter.name, value ? parameter.text_of(*value, isa) : std::nullopt});
    }
    return arguments;
}

}  // namespace cycleprof
