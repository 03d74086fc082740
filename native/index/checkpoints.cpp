#include "index/checkpoints.h"

#include <bit>

#include "index/columns.h"

namespace cycleprof {
namespace {

enum LineColumn : u8 { number_column, unknown_column, word_column };

using Words = std::array<u64, MemoryLine::size / sizeof(u64)>;

}  // namespace

std::string encode_lines(std::span<const NumberedLine> lines) {
    ColumnSet columns;
    columns[number_column].put(lines.size());
    u64 previous = 0;
    for (const auto& [number, line] : lines) {
        columns[number_column].put(number - previous);
        previous = number;
        columns[unknown_column].put(~line.known);
        for (const u64 word : std::bit_cast<Words>(line.bytes)) columns[word_column].put(word);
    }
    return columns.pack();
}

std::vector<NumberedLine> decode_lines(std::string_view bytes) {
    PackedColumns columns(bytes);
    ColumnReader numbers = columns.open(number_column);
    ColumnReader unknowns = columns.open(unknown_column);
    ColumnReader words = columns.open(word_column);
    std::vector<NumberedLine> lines;
    u64 number = 0;
    for (u64 count = numbers.get(); count > 0; --count) {
        number += numbers.get();
        Words contents{};
        for (u64& word : contents) word = words.get();
        lines.push_back(
            {number, {std::bit_cast<decltype(MemoryLine::bytes)>(contents), ~unknowns.get()}});
    }
    return lines;
}

std::string encode_registers(const Registers& registers) {
    ColumnWriter column;
    for (size_t name = 0; name < register_count; ++name) {
        const std::optional<u64> value = registers.get(static_cast<Register>(name));
        if (!value) continue;
        column.put_id(static_cast<u32>(name));
        column.put(*value);
    }
    column.put_id(no_id);
    return std::string(column.bytes());
}

Registers decode_registers(std::string_view bytes) {
    ColumnReader column(bytes);
    Registers registers;
    for (u32 name = 0; (name = column.get_id(register_count)) != no_id;)
        registers.set(static_cast<Register>(name), column.get());
    return registers;
}

}  // namespace cycleprof
