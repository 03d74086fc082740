#include "isa/isa.h"

#include "support.h"

namespace cycleprof {
namespace {

Instruction decode(const char* name, u32 word) {
    const Isa& isa = *find_isa(name);
    return isa.decode(word, isa.pointer_size * 8U).value();
}

TEST(Riscv, ImmediatesOfEachForm) {
    EXPECT_EQ(decode("riscv64", 0xfe813c23).immediate, -8);               // sd s0,-8(sp)
    EXPECT_EQ(decode("riscv64", 0xfed79ae3).immediate, -12);              // bne a5,a3,.-12
    EXPECT_EQ(decode("riscv64", 0xd99ff0ef).immediate, -616);             // jal .-616
    EXPECT_EQ(decode("riscv64", 0x80000737).immediate, -(i64{1} << 31));  // lui a4,0x80000
}

TEST(Riscv, WordOperationsWrapAt32Bits) {
    EXPECT_EQ(evaluate(decode("riscv64", 0x0015051b), {}, 0x7fffffff),
              0xffffffff80000000);                                                // addiw a0,a0,1
    EXPECT_EQ(evaluate(decode("riscv64", 0x0045551b), {}, ~u64{0}), 0x0fffffff);  // srliw a0,a0,4
    EXPECT_EQ(evaluate(decode("riscv32", 0x40455513), {}, 0x80000000),
              0xfffffffff8000000);  // srai a0,a0,4
}

TEST(Alpha, LiteralsAndDisplacements) {
    EXPECT_EQ(evaluate(decode("alpha", 0x27ba0001), {}, 0x100), 0x10100);       // ldah gp,1(ra)
    EXPECT_EQ(evaluate(decode("alpha", 0x4821f621), {}, ~u64{0}), 0xffffffff);  // zapnot t0,15,t0
    EXPECT_EQ(decode("alpha", 0xe45ffffb).immediate, -16);                      // beq t1,.-16
}

TEST(Mnemonics, GiveSizesAndFlops) {
    EXPECT_EQ(find_mnemonic("lhu")->access_size, 2);
    EXPECT_EQ(find_mnemonic("amomaxu.d")->access, Access::atomic);
    EXPECT_EQ(find_mnemonic("stl")->access_size, 4);
    EXPECT_EQ(find_mnemonic("fnmsub.s")->flops, 2);
    EXPECT_EQ(find_mnemonic("sqrtt")->flops, 1);
    EXPECT_EQ(find_mnemonic("feq.d")->flops, 0);
    EXPECT_FALSE(find_mnemonic("lwz"));
}

}  // namespace
}  // namespace cycleprof
