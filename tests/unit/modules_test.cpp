#include <elf.h>

#include "analysis/objects/module_objects.h"
#include "program/libraries.h"
#include "support.h"

namespace cycleprof {
namespace {

TEST(ThreadBlocks, LieBelowThePointerOnX86AndFillAHole) {
    const std::vector<ThreadBlock> blocks{{4, 4}, {0, 1}, {144, 64}, {8, 8}, {64, 8}};
    const std::vector<i64> offsets = lay_out_thread_blocks(blocks, *find_linux_abi(EM_X86_64));
    EXPECT_EQ(offsets[0], -4);
    EXPECT_EQ(offsets[2], -192);
    EXPECT_EQ(offsets[3], -16);
    EXPECT_EQ(offsets[4], -256);
}

TEST(ThreadBlocks, LieAboveItElsewhere) {
    const std::vector<ThreadBlock> blocks{{4, 4}, {144, 16}, {8, 4}};
    EXPECT_THAT(lay_out_thread_blocks(blocks, *find_linux_abi(EM_AARCH64)),
                testing::ElementsAre(16, 32, 20));
    EXPECT_THAT(lay_out_thread_blocks(blocks, *find_linux_abi(EM_RISCV)),
                testing::ElementsAre(0, 16, 4));
}

TEST(ThreadPointer, ShowsInEachInstructionSet) {
    using namespace std::string_view_literals;
    const auto use = [](u16 machine, std::string_view code, bool is_thumb = false) {
        return find_linux_abi(machine)->thread_pointer_use(code, is_thumb);
    };
    EXPECT_EQ(use(EM_X86_64, "\x64\x48\x8b\x04\x25\x28\0\0\0"sv).value().offset,
              0x28);  // mov %fs:0x28,%rax
    EXPECT_EQ(use(EM_X86_64, "\x64\x8b\x04\x25\xfc\xff\xff\xff"sv).value().offset,
              -4);                                       // mov %fs:-4,%eax
    EXPECT_FALSE(use(EM_X86_64, "\x64\x48\x8b\x00"sv));  // mov %fs:(%rax),%rax
    EXPECT_FALSE(use(EM_X86_64, "\x8b\x64\x24\x08"sv));  // mov 8(%rsp),%esp
    EXPECT_EQ(use(EM_AARCH64, "\x43\xd0\x3b\xd5"sv).value().result, 3);
    EXPECT_EQ(use(EM_ARM, "\x70\x2f\x1d\xee"sv).value().result, 2);
    EXPECT_EQ(use(EM_ARM, "\x1d\xee\x70\x2f"sv, true).value().result, 2);
}

TEST(Sysroot, KeepsLinksInsideItself) {
    namespace fs = std::filesystem;
    const Scratch root;
    fs::create_directories(root.path("usr/lib"));
    fs::create_directory_symlink("/usr/lib", root.path("lib"));
    fs::create_symlink("../../../../usr/lib/real.so", root.path("usr/lib/name.so"));
    fs::create_symlink("loop.so", root.path("usr/lib/loop.so"));
    const Path top = root.path("usr").parent_path();
    EXPECT_EQ(in_sysroot(top, "/lib/name.so"), root.path("usr/lib/real.so"));
    EXPECT_FALSE(fs::is_regular_file(in_sysroot(top, "/lib/loop.so")));
}

}  // namespace
}  // namespace cycleprof
