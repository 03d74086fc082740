#include <rapidcheck.h>

#include <random>

#include "index/block_filter.h"
#include "index/charge_codec.h"
#include "index/record_codec.h"
#include "support.h"

namespace cycleprof {
namespace {

constexpr size_t object_count = 5;
constexpr size_t threads_in_block = 12;

/// Draws numbers of every length, since the codecs store differences in as few bytes as they need.
class Draw {
public:
    explicit Draw(u64 seed) : random_(seed) {}
    u64 any() { return random_() >> below(64); }
    u32 below(u64 limit) { return static_cast<u32>(random_() % limit); }
    bool coin() { return below(2) == 0; }
    Cycle cycle() { return coin() ? unknown_cycle : Cycle{static_cast<i64>(any())}; }

private:
    std::mt19937_64 random_;
};

std::vector<StaticOp> draw_ops(Draw& draw) {
    std::vector<StaticOp> ops(3000);
    for (StaticOp& op : ops) {
        op = {.pc = {draw.any()},
              .access = draw.coin() ? Access::load : Access::none,
              .access_size = 8,
              .result_count = static_cast<u8>(draw.below(max_results + 1)),
              .source_count = static_cast<u8>(draw.below(max_sources + 1))};
        for (Register& name : op.results) name = static_cast<Register>(draw.below(4));
        for (Register& name : op.sources) name = static_cast<Register>(draw.below(4));
    }
    return ops;
}

Values draw_values(Draw& draw, const StaticOp& op) {
    Values values;
    for (size_t slot = 0; slot < op.result_count && draw.below(8) != 0; ++slot) {
        values.results[slot] = draw.any();
        values.known |= Values::result_bit(slot);
    }
    for (size_t slot = 0; slot < op.source_count && draw.below(8) != 0; ++slot) {
        values.sources[slot] = draw.any();
        values.known |= Values::source_bit(slot);
    }
    return values;
}

Charge draw_charge(Draw& draw, size_t op_count) {
    Charge charge{.share = draw.coin() ? ticks_per_cycle / (draw.below(20) + 1) : draw.below(20),
                  .caused = draw.below(3),
                  .weight = draw.coin() ? 1 : draw.below(9) + 1};
    for (u32& cycles : charge.causes.cycles)
        charge.stall += cycles = draw.coin() ? 0 : draw.below(500);
    if (charge.causes[Cause::memory] != 0) {
        charge.blamed_load = draw.below(op_count);
        charge.blamed_object = draw.below(object_count);
    }
    charge.own_redirect =
        draw.coin() ? charge.causes[Cause::branch] : charge.causes[Cause::branch] / 2;
    if (charge.causes[Cause::branch] != charge.own_redirect)
        charge.blamed_branch = draw.below(op_count);
    return charge;
}

Block draw_block(Draw& draw, const std::vector<StaticOp>& ops) {
    Block block;
    for (u32 count = draw.below(3 * strip_size) + 1; count > 0; --count) {
        Record record{{.op = draw.below(ops.size()),
                       .thread = static_cast<u16>(draw.coin() ? 0 : draw.below(threads_in_block)),
                       .flags = static_cast<u8>(draw.below(256))},
                      {.commit = {static_cast<i64>(draw.any())},
                       .marks = static_cast<u8>(draw.below(256)),
                       .supplier = static_cast<Supplier>(draw.below(9))}};
        for (u32 flushed = draw.coin() ? 0 : draw.below(4); flushed > 0; --flushed)
            block.flushed.push_back(
                {static_cast<u32>(block.size()),
                 {{draw.any()}, draw.coin() ? std::optional(Address{draw.any()}) : std::nullopt}});
        if (record.is(Record::has_address)) record.address = {draw.any()};
        if (record.is(Record::has_latency)) record.latency = draw.below(1000);
        block.records.push_back(record);
        block.stages.push_back({draw.cycle(), draw.cycle(), draw.cycle(), draw.cycle(),
                                draw.cycle(), draw.cycle(), draw.cycle(), draw.below(9),
                                draw.below(9), draw.below(9), draw.below(9), draw.below(9),
                                draw.below(999)});
        block.values.push_back(draw_values(draw, ops[record.op]));
        const bool recurs = !block.charges.empty() && draw.coin();
        block.charges.push_back(recurs ? block.charges[draw.below(block.charges.size())]
                                       : draw_charge(draw, ops.size()));
        block.transfers.push_back({.left = draw.coin() ? 0 : draw.below(9)});
        block.transfers.back().entered = draw.below(2);
        AccessOutcome& outcome = block.outcomes.emplace_back();
        if (ops[record.op].access == Access::none) continue;
        outcome = {.offset = draw.any(),
                   .object = draw.below(object_count),
                   .fill = static_cast<Fill>(draw.below(fill_kind_count)),
                   .missed = draw.coin()};
        if (outcome.fill != Fill::none) outcome.evicted = draw.below(object_count);
    }
    return block;
}

struct Encoded {
    std::string execution;
    std::string timing;
};

Encoded encode(const Block& block, std::span<const StaticOp> ops) {
    ColumnSet columns;
    encode_execution(block, ops, columns);
    encode_values(block, ops, columns);
    const std::string execution = columns.pack();
    encode_timing(block, ops, columns);
    return {execution, columns.pack()};
}

Block decode(const Encoded& bytes, size_t count, std::span<const StaticOp> ops,
             size_t threads = threads_in_block) {
    std::vector<u8> usual(ops.size());
    std::ranges::transform(ops, usual.begin(), usual_bits);
    Block block{.records = std::vector<Record>(count)};
    PackedColumns execution(bytes.execution);
    decode_execution(execution, usual, threads, block);
    decode_values(execution, ops, block);
    PackedColumns timing(bytes.timing);
    decode_timing(timing, usual, block);
    decode_stages(timing, block);
    decode_flushed_ops(timing, ops, block);
    return block;
}

TEST(Codec, ExecutionDoesNotDependOnTiming) {
    Draw draw(2);
    const std::vector<StaticOp> ops = draw_ops(draw);
    Block block = draw_block(draw, ops);
    const Encoded before = encode(block, ops);
    for (Record& record : block.records) static_cast<Timing&>(record) = {};
    block.flushed.clear();
    EXPECT_EQ(encode(block, ops).execution, before.execution);
    EXPECT_NE(encode(block, ops).timing, before.timing);
}

TEST(Codec, EveryFieldSurvives) {
    EXPECT_TRUE(rc::check([](u64 seed) {
        Draw draw(seed);
        const std::vector<StaticOp> ops = draw_ops(draw);
        const Block block = draw_block(draw, ops);
        ColumnSet columns;
        Block decoded = decode(encode(block, ops), block.size(), ops);
        decode_charges(encode_charges(block, ops, columns), ops, object_count, decoded);
        return decoded.records == block.records && decoded.flushed == block.flushed &&
               decoded.stages == block.stages && decoded.values == block.values &&
               decoded.charges == block.charges && decoded.outcomes == block.outcomes &&
               decoded.transfers == block.transfers;
    }));
}

TEST(Codec, ValuesInBulkAreThoseOneByOne) {
    EXPECT_TRUE(rc::check([](u64 seed) {
        Draw draw(seed);
        ColumnWriter column;
        const u32 count = draw.below(200);
        for (u32 at = 0; at < count; ++at)
            column.put(draw.below(12) == 0 ? draw.any() : draw.below(128));
        std::vector<u32> values(count + 1);
        std::vector<i64> differences(count);
        ColumnReader(column.bytes()).get_all(std::span(values).first(count));
        ColumnReader(column.bytes()).get_differences(differences);
        ColumnReader plain(column.bytes());
        ColumnReader folded(column.bytes());
        for (u32 at = 0; at < count; ++at) {
            if (values[at] != plain.get_u32() ||
                static_cast<u64>(differences[at]) != folded.get_difference(0))
                return false;
        }
        EXPECT_THROW(ColumnReader(column.bytes()).get_all(values), DamagedIndex);
        return true;
    }));
}

TEST(Codec, ShortenedBlockIsRefused) {
    Draw draw(1);
    const std::vector<StaticOp> ops = draw_ops(draw);
    const Block block = draw_block(draw, ops);
    const Encoded bytes = encode(block, ops);
    for (size_t size = 0; size < bytes.execution.size(); size += 37)
        EXPECT_THROW(decode({bytes.execution.substr(0, size), bytes.timing}, block.size(), ops),
                     DamagedIndex);
    for (size_t size = 0; size < bytes.timing.size(); size += 37)
        EXPECT_THROW(decode({bytes.execution, bytes.timing.substr(0, size)}, block.size(), ops),
                     DamagedIndex);
    EXPECT_THROW(decode(bytes, block.size() + 1, ops), DamagedIndex);
    EXPECT_THROW(decode(bytes, block.size(), std::span(ops).first(1)), DamagedIndex);
    EXPECT_THROW(decode(bytes, block.size(), ops, 1), DamagedIndex);
}

TEST(BlockFilter, NeverPassesOverWhatIsThere) {
    EXPECT_TRUE(rc::check([](u64 seed) {
        Draw draw(seed);
        const std::vector<StaticOp> ops = draw_ops(draw);
        const Block block = draw_block(draw, ops);
        const std::string summary = summarise_block(block, ops);
        const auto admits = [&](BlockFilter::Key key, u64 wanted) {
            return BlockFilter{key, RunSet({{wanted, wanted}})}.admits(summary);
        };
        return std::ranges::all_of(block.records, [&](const Record& record) {
            return admits(BlockFilter::ops, record.op) &&
                   (ops[record.op].access == Access::none ||
                    admits(BlockFilter::addresses, record.address.value + 7));
        });
    }));
}

TEST(BlockFilter, PassesOverWhatIsFarAway) {
    const std::vector<StaticOp> ops{{}, {.access = Access::store, .access_size = 4}};
    const Block block{.records = {Record{{.address = {0x1000}, .op = 1}}},
                      .outcomes = {{.object = 2}}};
    const std::string summary = summarise_block(block, ops);
    EXPECT_FALSE((BlockFilter{BlockFilter::ops, RunSet({{0, 0}})}.admits(summary)));
    EXPECT_FALSE((BlockFilter{BlockFilter::objects, RunSet({{0, 1}, {3, 9}})}.admits(summary)));
    EXPECT_FALSE((BlockFilter{BlockFilter::addresses, RunSet({{0x1040, 0x2000}})}.admits(summary)));
}

}  // namespace
}  // namespace cycleprof
