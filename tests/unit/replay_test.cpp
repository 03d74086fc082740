#include <random>

#include "analysis/analyse.h"
#include "index/record_writer.h"
#include "index/sections.h"
#include "replay/bytecode.h"
#include "replay/machine_state.h"
#include "support.h"

namespace cycleprof {
namespace {

using namespace std::string_view_literals;

/// A store of 8 bytes in the program, and its offset from its base register.
std::pair<StaticOp, i64> find_store(const ElfFile& elf) {
    for (Address pc = elf.function_symbols().front().range.start;; pc = pc + 4) {
        const auto decoded = elf.isa()->decode(elf.instruction_at(pc).value(), 64);
        if (!decoded || decoded->mnemonic != "sd" || decoded->sources[1] == no_register) continue;
        return {{.pc = pc,
                 .op_class = OpClass::store,
                 .access = Access::store,
                 .access_size = 8,
                 .source_count = 2,
                 .sources = {decoded->sources[1], decoded->sources[0]},
                 .mnemonic_letters = {'s', 'd'}},
                decoded->immediate};
    }
}

// No recorded trace is long enough to reach a checkpoint that spans 16 epochs.
TEST(MachineState, MemoryIsRightAtAnyInstantOfALongTrace) {
    constexpr u64 count = (checkpoint_radix + 2) * blocks_per_epoch * records_per_block;
    constexpr u64 base = 0x4000'0000;
    constexpr u64 words = 5000;
    const Program program(CYCLEPROF_TEST_DATA "/onikiri/heap/heap");
    const auto [store, offset] = find_store(program.elf());
    const Scratch scratch;
    IndexWriter writer(scratch.path("long.cpx"));
    RecordWriter sink(writer);
    sink.define(store);

    // Most stores go to one word, so each of the others is written only now and then. A store's
    // value is its own position, and the words straddle lines.
    std::mt19937_64 random(7);
    std::vector<std::vector<u64>> writes(words);
    for (u64 position = 0; position < count; ++position) {
        const u64 word = position % 500 == 0 ? random() % words : 0;
        const u64 address = base + 60 + word * 24;
        if (word != 0) writes[word].push_back(position);
        sink.append({{.address = {address}, .flags = Record::has_address},
                     {.commit = {static_cast<i64>(position)}}},
                    {},
                    {.sources = {position, address - static_cast<u64>(offset)},
                     .known = static_cast<u8>(Values::source_bit(0) | Values::source_bit(1))});
    }
    sink.finish();
    writer.write(sections::trace,
                 to_text(TraceInfo{
                     .traits = {.describes_ops = true}, .last_cycle = {count}, .threads = {{}}}));
    writer.write(sections::origin, to_text(Origin{}));
    Progress progress;
    analyse(Records(writer.seal()), {}, std::array{GivenFile{&program}}, writer, progress);
    const Index index(std::make_unique<Records>(writer.seal()));

    Tape tape(index);
    const ModuleMap modules(index.modules(), {}, std::array{&program});
    MachineState state(tape, modules);
    for (int instant = 0; instant < 30; ++instant) {
        const u64 position =
            instant % 3 == 0 ? count - random() % (count / 9) : random() % count + 1;
        EXPECT_EQ(state.registers({position}).get(store.sources[0]), position - 1);
        for (int probe = 0; probe < 100; ++probe) {
            const u64 word = random() % (words - 1) + 1;
            const auto next = std::ranges::lower_bound(writes[word], position);
            std::vector<u8> expected;
            for (unsigned byte = 0; byte < 8 && next != writes[word].begin(); ++byte)
                expected.push_back(static_cast<u8>(*std::prev(next) >> byte * 8));
            ASSERT_EQ(state.read({position}, {{base + 60 + word * 24}, 8}), expected)
                << position << " " << word;
        }
    }
}

struct KnowsRegisterOne final : BytecodeInputs {
    std::optional<u64> read_register(u64 number) override {
        return number == 1 ? std::optional<u64>(0xfe) : std::nullopt;
    }
    std::optional<u64> read_memory(AddressRange /*range*/) override { return std::nullopt; }
    std::optional<u64> read_variable(u64 /*number*/) override { return std::nullopt; }
};

std::optional<u64> run(std::string_view code) {
    KnowsRegisterOne inputs;
    return run_bytecode(code, inputs);
}

TEST(Bytecode, ComputesAsGdbDoes) {
    EXPECT_EQ(run("\x26\x00\x01\x16\x08\x22\x00\x14\x27"sv), 1);   // (int8) $1 < 0
    EXPECT_EQ(run("\x22\x07\x22\x02\x03\x27"sv), 5);               // 7 - 2
    EXPECT_EQ(run("\x22\x07\x22\x02\x2b\x03\x27"sv), u64{0} - 5);  // With a swap.
    EXPECT_EQ(run("\x22\x01\x20\x00\x07\x22\x08\x22\x09\x27"sv), 9);
}

TEST(Bytecode, LeavesWhatItCannotDecideToGdb) {
    for (const std::string_view code :
         {"\x26\x00\x02\x27"sv, "\x22\x01\x22\x00\x05\x27"sv, "\x21\x00\x00"sv, "\x02\x27"sv,
          "\x22\x01\x22"sv, "\x22\x01\x22\x01\xff\x27"sv, ""sv})
        EXPECT_EQ(run(code), std::nullopt);
}

}  // namespace
}  // namespace cycleprof
