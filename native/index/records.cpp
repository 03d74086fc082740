#include "index/records.h"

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

Records::Records(File file)
    : file_(std::move(file)),
      ops_(file_.read(sections::ops)),
      blocks_(file_.read(sections::blocks)),
      traced_ops_(ops_) {
    from_text(file_.read_text(sections::trace), trace_);
    from_text(file_.read_text(sections::origin), origin_);
    if (file_.has(sections::decoded_ops) && file_.has(sections::decoded_values)) {
        ops_ = file_.read(sections::decoded_ops);
        decoded_values_ = file_.read(sections::decoded_values);
        if (ops_.size() != traced_ops_.size() || decoded_values_.size() != blocks_.size())
            file_.fail_as_damaged("its decoded instructions are not its trace's");
    }
    for (const std::span<const StaticOp> table : {ops_, traced_ops_})
        for (const StaticOp& op : table)
            if (!op.is_well_formed() || op.thread >= trace_.threads.size() ||
                !are_booleans(op.is_raw, op.has_registers, op.clears_upper_halves, op.loads_signed,
                              op.flops_vary, op.is_decoded, op.formula.extends_sign))
                file_.fail_as_damaged("an instruction's description is impossible");
    for (size_t number = 0; number < blocks_.size(); ++number) {
        const BlockEntry& block = blocks_[number];
        const u64 least = number + 1 == blocks_.size() ? 1 : records_per_block;
        if (block.first.value != number * records_per_block || block.count < least ||
            block.count > records_per_block)
            file_.fail_as_damaged("its blocks do not follow each other");
    }
    if (blocks_.empty() != is_sampled()) file_.fail_as_damaged("it has no records");
}

void Records::read(size_t number, unsigned parts, Block& block) const {
    const BlockEntry& entry = blocks_[number];
    block.first = entry.first;
    const bool decoded_values = !decoded_values_.empty() && (parts & Block::with_values) != 0;
    decode_records(file_.read(entry.extent), entry.count, traced_ops_,
                   decoded_values ? parts ^ Block::with_values : parts, block);
    if (decoded_values) decode_values_alone(file_.read(decoded_values_[number]), ops_, block);
}

void Records::copy_to(IndexWriter& writer) const {
    std::vector<BlockEntry> directory(blocks_.begin(), blocks_.end());
    for (BlockEntry& entry : directory) entry.extent = writer.append(file_.read(entry.extent));
    writer.write(sections::ops, traced_ops_);
    writer.write(sections::blocks, directory);
    writer.write(sections::trace, file_.read(sections::trace));
}

}  // namespace cycleprof
