#include "query/whatif/shape.h"

#include "query/whatif/declaration.h"
#include "support.h"

namespace cycleprof {
namespace {

using Edit = LayoutChange::Kind;
using testing::HasSubstr;

Layout member(const char* name, const char* type, u64 offset, u64 size) {
    return {.name = name, .type = type, .offset = offset, .element_size = size};
}

/// struct item { char tag; double weight; int count; } [rows]
Layout items(std::vector<Dimension> dimensions = {{0, 10}}) {
    return {.type = "struct item",
            .element_size = 24,
            .dimensions = std::move(dimensions),
            .fields = {member("tag", "char", 0, 1), member("weight", "double", 8, 8),
                       member("count", "int", 16, 4)}};
}

Shape edited(const Layout& layout, const std::vector<LayoutChange>& changes, bool is_heap = false) {
    std::array<std::vector<const LayoutChange*>, 2> lists;
    for (const LayoutChange& change : changes)
        lists.at(change.subject.empty() ? 0 : 1).push_back(&change);
    return {layout, is_heap, lists[0], lists[1]};
}

TEST(Shape, ReorderingAlignsAsACompilerDoesAndKeepsTheSize) {
    const Shape shape = edited(items(), {{.kind = Edit::reorder, .fields = {"count", "tag"}}});
    EXPECT_EQ(shape.place_of(24 + 16, 240).offset, 24);
    EXPECT_EQ(shape.place_of(24, 240).offset, 24 + 4);
    EXPECT_EQ(shape.place_of(24 + 12, 240).offset, 24 + 12);
    EXPECT_EQ(shape.size_after(240), 240);
}

TEST(Shape, ASplitPacksBothParts) {
    const Shape shape = edited(items(), {{.kind = Edit::split, .fields = {"count"}}});
    EXPECT_EQ(shape.place_of(3 * 24 + 16, 240).offset, 3 * 4);
    const Shape::Place weight = shape.place_of(3 * 24 + 8, 240);
    EXPECT_TRUE(weight.is_cold);
    EXPECT_EQ(weight.offset, 3 * 16 + 8);
    EXPECT_EQ(shape.size_after(240), 40);
    EXPECT_EQ(shape.cold_size(240), 160);
    EXPECT_THAT(declaration_of(shape, "all", false),
                HasSubstr("struct item all[10];\nstruct item_cold all_cold[10];"));
}

TEST(Shape, RowsArePaddedAfterTheyAreTransposed) {
    const Layout grid{.type = "int", .element_size = 4, .dimensions = {{0, 3}, {0, 5}}};
    const Shape shape = edited(grid, {{.kind = Edit::transpose}, {.kind = Edit::pad, .bytes = 6}});
    EXPECT_EQ(shape.place_of((2 * 5 + 4) * 4 + 1, 60).offset, (4 * 5 + 2) * 4 + 1);
    EXPECT_EQ(declaration_of(shape, "grid", false), "int grid[5][5];\n");
}

TEST(Shape, AligningABufferOnTheHeapLeavesItsNumbersPacked) {
    const Layout numbers{.type = "long", .element_size = 8, .dimensions = {{0, 4}}};
    const LayoutChange change{.kind = Edit::align, .bytes = 64};
    EXPECT_EQ(edited(numbers, {change}).size_after(32), 256);
    EXPECT_EQ(edited(numbers, {change}, true).size_after(32), 32);
    EXPECT_EQ(edited(numbers, {change}, true).alignment(), 64);
}

TEST(Shape, AnEditOfATypeReachesTheStructsThatHoldIt) {
    Layout inner = items({{0, 2}});
    inner.name = "pair";
    const Layout outer{
        .type = "struct box", .element_size = 56, .fields = {inner, member("last", "long", 48, 8)}};
    const Shape shape = edited(outer, {{.kind = Edit::pad, .subject = "item", .bytes = 8}});
    EXPECT_EQ(shape.place_of(24 + 8, 56).offset, 32 + 8);
    EXPECT_EQ(shape.place_of(48, 56).offset, 64);
    EXPECT_EQ(shape.size_after(56), 72);
}

TEST(Shape, BitFieldsMoveTogetherAndATablePointerStaysFirst) {
    const Layout layout{
        .type = "Flags",
        .element_size = 24,
        .fields = {member("_vptr.Flags", "void *", 0, 8), member("size", "long", 8, 8),
                   member("low", "unsigned", 16, 1), member("high", "unsigned", 16, 2)}};
    const Shape shape = edited(layout, {{.kind = Edit::reorder, .fields = {"high"}}});
    EXPECT_EQ(shape.place_of(0, 24).offset, 0);
    EXPECT_EQ(shape.place_of(16, 24).offset, 8);
    EXPECT_EQ(shape.place_of(8, 24).offset, 16);
}

TEST(Shape, SaysWhyAnObjectCannotTakeAnEdit) {
    const auto refusal = [](const LayoutChange& change) {
        return [change] { edited(items(), {change}); };
    };
    EXPECT_THAT(refusal({.kind = Edit::transpose}), fails_with("two indexes"));
    EXPECT_THAT(refusal({.kind = Edit::split, .fields = {"mass"}}),
                fails_with("It has tag, weight, count."));
    EXPECT_THAT(refusal({.kind = Edit::split, .fields = {"tag", "count", "weight"}}),
                fails_with("all the fields"));
}

}  // namespace
}  // namespace cycleprof
