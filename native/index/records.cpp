#include "index/records.h"

#include <algorithm>
#include "index/interlude_codec.h"
#include "index/record_codec.h"
#include "index/sections.h"

namespace cycleprof {
namespace {

/// Whether flags that were read from a file hold 0 or 1. To use one that does not is undefined.
template <typename... Flags>
bool are_booleans(const Flags&... flags) {
    return ((*reinterpret_cast<const u8*>(&flags) <= 1) && ...);
}

}  // namespace

bool are_well_formed(std::span<const StaticOp> ops) {
    return std::ranges::all_of(ops, [](const StaticOp& op) {
        return op.is_well_formed() &&
               are_booleans(op.is_raw, op.has_registers, op.clears_upper_halves, op.flops_vary,
                            op.is_decoded, op.formula.extends_sign);
    });
}

void renumber(Block& block, std::span<const OpId> numbers) {
    if (numbers.empty()) return;
    for (Record& record : block.records) record.op = numbers[record.op];
}

Origin origin_of(const IndexFile& file) {
    Origin origin;
    from_text(file.read_text(sections::origin), origin);
    return origin;
}

void write_origin(const Origin& origin, IndexWriter& writer) {
    writer.write(sections::origin, to_text(origin));
    if (origin.machine_files.description.empty()) return;
    writer.write(sections::machine_description, origin.machine_files.description);
    writer.write(sections::machine_statistics, origin.machine_files.statistics);
}

Records::Records(File file)
    : file_(std::move(file)),
      executions_(file_.read(sections::execution)),
      timings_(file_.read(sections::timing)),
      traced_ops_(file_.read(sections::ops)),
      ops_(traced_ops_) {
    from_text(file_.read_text(sections::trace), trace_);
    origin_ = origin_of(file_);
    if (file_.has(sections::module_ops)) {
        ops_ = file_.read(sections::module_ops);
        op_numbers_ = file_.read(sections::op_numbers);
        decoded_values_ = file_.read(sections::decoded_values);
    }
    if (file_.has(sections::interludes)) interludes_ = file_.read(sections::interludes);
    check_ops();
    usual_bits_.resize(traced_ops_.size());
    std::ranges::transform(traced_ops_, usual_bits_.begin(), usual_bits);
    if (timings_.size() != executions_.size()) file_.fail_as_damaged("its timing is not whole");
    for (size_t number = 0; number < executions_.size(); ++number) {
        const u64 count = executions_[number].count;
        const u64 least = number + 1 == executions_.size() ? 1 : records_per_block;
        if (count < least || count > records_per_block)
            file_.fail_as_damaged("its blocks do not follow each other");
        blocks_.push_back({{number * records_per_block},
                           count,
                           timings_[number].first_commit,
                           timings_[number].last_commit});
    }
    if (blocks_.empty() != is_sampled()) file_.fail_as_damaged("it has no records");
}

void Records::check_ops() const {
    if ((op_numbers_.empty() ? ops_.size() : op_numbers_.size()) != traced_ops_.size() ||
        std::ranges::any_of(op_numbers_, [&](OpId op) { return op >= ops_.size(); }) ||
        (!decoded_values_.empty() && decoded_values_.size() != executions_.size()))
        file_.fail_as_damaged("its decoded instructions are not its trace's");
    const auto is_in_a_space = [&](const StaticOp& op) {
        return op.module < trace_.threads.size() || is_sampled();
    };
    if (!are_well_formed(traced_ops_) || !std::ranges::all_of(traced_ops_, is_in_a_space) ||
        (ops_.data() != traced_ops_.data() && !are_well_formed(ops_)))
        file_.fail_as_damaged("an instruction's description is impossible");
}

std::span<const u64> Records::op_counts() const {
    return file_.has(sections::op_counts) ? file_.read(sections::op_counts)
                                          : std::span<const u64>();
}

MachineFiles Records::machine_files() const {
    if (!file_.has(sections::machine_description)) return {};
    return {std::string(file_.read_text(sections::machine_description)),
            std::string(file_.read_text(sections::machine_statistics))};
}

void Records::read(size_t number, unsigned parts, Block& block) const {
    const auto wants = [&](Block::Part part) { return (parts & part) != 0; };
    block.first = blocks_[number].first;
    block.records.resize(blocks_[number].count);
    if (!wants(Block::with_stages)) block.stages.clear();
    if (!wants(Block::with_values)) block.values.clear();
    block.flushed.clear();
    block.interludes.clear();
    if (wants(Block::with_interludes)) {
        for (const InterludeEntry& entry :
             std::ranges::equal_range(interludes_, number, {}, &InterludeEntry::block))
            decode_interludes(file_.read(entry.extent),
                              {block.size(), trace_.threads.size(), ops_.size()}, block.interludes);
    }

    PackedColumns execution(file_.read(executions_[number].extent));
    decode_execution(execution, usual_bits_, trace_.threads.size(), block);
    if (wants(Block::with_values) && decoded_values_.empty())
        decode_values(execution, traced_ops_, block);
    if (!wants(Block::without_timing)) {
        PackedColumns timing(file_.read(timings_[number].extent));
        decode_timing(timing, usual_bits_, block);
        if (wants(Block::with_stages)) decode_stages(timing, block);
        if (wants(Block::with_flushed_ops)) decode_flushed_ops(timing, traced_ops_, block);
    }
    if (!wants(Block::as_traced)) renumber(block, op_numbers_);
    if (wants(Block::with_values) && !decoded_values_.empty()) {
        PackedColumns values(file_.read(decoded_values_[number]));
        decode_values(values, ops_, block);
    }
}

void Records::copy_to(IndexWriter& writer) const {
    const auto copy_blocks = [&]<typename Entry>(Section<Entry> section) {
        const std::span<const Entry> entries = file_.read(section);
        std::vector<Entry> copies(entries.begin(), entries.end());
        for (Entry& entry : copies) entry.extent = writer.append(file_.read(entry.extent));
        writer.write(section, copies);
    };
    copy_blocks(sections::execution);
    copy_blocks(sections::timing);
    if (!interludes_.empty()) copy_blocks(sections::interludes);
    writer.write(sections::ops, traced_ops_);
    if (!op_counts().empty()) writer.write(sections::op_counts, op_counts());
    writer.write(sections::trace, file_.read(sections::trace));
}

}  // namespace cycleprof
