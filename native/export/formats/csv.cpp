// Tables as in RFC 4180, with the JSON's keys as their headings. Unknown is an empty cell.
#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "export/figures.h"
#include "export/formats/formats.h"
#include "export/json.h"
#include "export/names.h"
#include "query/accesses.h"
#include "query/top.h"

namespace cycleprof {
namespace {

/// A spreadsheet runs a cell that starts with one of these, in quotes or not.
constexpr std::string_view formula_starts = "=+-@\t\r\n";

std::string text_cell(std::string_view text) {
    const size_t first = text.find_first_not_of(' ');
    const bool is_formula =
        first != std::string_view::npos && formula_starts.find(text[first]) != std::string::npos;
    if (!is_formula && text.find_first_of(",;\"\t\r\n") == std::string_view::npos)
        return std::string(text);
    std::string quoted = is_formula ? "\"'" : "\"";
    for (const char letter : text) quoted.append(letter == '"' ? 2 : 1, letter);
    return quoted + '"';
}

struct Ranking {
    std::string_view table;
    const char* subject;
    std::string_view left_out;  ///< The keys that are always null in its rows.
};

constexpr auto rankings = std::to_array<Ranking>({
    {"lines", "lines", "name symbol pc"},
    {"functions", "functions", "function executions"},
    {"objects", "vars", ""},
    {"loops", "loops", "name symbol"},
    {"branches", "branches", "symbol"},
    {"insns", "insns", "symbol"},
});

void write_ranking(Selection& selection, const Ranking& ranking, Output& output) {
    Top top = rank(selection, ranking.subject, "");
    // An empty table still has its headings.
    const bool is_empty = top.row_count == 0;
    if (is_empty && ranking.table == "objects") top.objects.emplace_back();
    if (is_empty && ranking.table != "objects")
        top.code.push_back(
            {.loop = ranking.table == "loops" ? std::optional(LoopCounts{}) : std::nullopt});
    const std::vector<std::string_view> left_out = split(ranking.left_out, ' ');
    const auto write_row = [&](const std::vector<TableCell>& cells, bool as_headings) {
        const char* separator = "";
        for (const TableCell& cell : cells) {
            if (std::ranges::count(left_out, cell.key) != 0) continue;
            output.write(std::exchange(separator, ","));
            output.write(as_headings    ? cell.key
                         : cell.is_text ? text_cell(cell.value)
                                        : cell.value);
        }
        output.write("\n");
    };
    const auto rows = flatten_rows(to_json(top, selection.index()));
    write_row(rows.front(), true);
    for (size_t row = 0; row < rows.size() && !is_empty; ++row) write_row(rows[row], false);
}

template <typename Number>
std::string number_cell(const std::optional<Number>& number) {
    return number ? std::to_string(*number) : "";
}

void write_accesses(Selection& selection, const std::string& object, Output& output) {
    const Abilities& tells = selection.index().analysis().tells;
    Target target;
    if (!object.empty()) {
        require(tells.addresses, "addresses, so accesses cannot be tied to variables");
        for (const Candidate& it : find_objects(selection.profile(), object))
            target.objects.push_back(it.id);
        if (target.objects.empty())
            fail("No object named \"{}\" is accessed. --table objects lists those that are.",
                 excerpt(object));
    }
    output.write(
        "position,cycle,thread,pc,file,line,function,access,address,size,object,kind,offset,"
        "element,latency,missed,served_by,fill,stall_cycles,caused_cycles\n");
    list_accesses(selection, object.empty() ? nullptr : &target, [&](const AccessRow& row) {
        const HistoryEntry& entry = row.entry;
        const HistoryEntry::Memory& access = *entry.access;
        output.print("{},{},{},{:#x},{},{},{},{},", entry.position.value, entry.cycle->value,
                     entry.thread, entry.pc.value, text_cell(entry.source.file.value_or("")),
                     number_cell(entry.source.line), text_cell(entry.source.function.value_or("")),
                     name_in(access_names, access.kind));
        const std::string size = access.size == 0 ? "" : std::to_string(access.size);
        if (access.address) {
            output.print("{:#x},{},{},{},{},{},", access.address->value, size,
                         text_cell(row.object.name), name_in(kind_names, row.object.kind),
                         number_cell(row.offset), text_cell(access.element));
        } else {
            output.print(",{},,,,,", size);
        }
        output.print("{},{},{},{},{},{}\n", number_cell(access.latency), number_cell(access.missed),
                     text_cell(access.served_by.value_or("")), name_in(fill_names, access.fill),
                     entry.stall_cycles, tells.misses ? std::to_string(entry.caused_cycles) : "");
    });
}

}  // namespace

void write_csv(Selection& selection, const ExportChoices& choices, Output& output) {
    const bool is_of_accesses = !choices.object.empty() || selection.options().misses_only;
    std::string_view table = choices.table == "vars" ? "objects" : std::string_view(choices.table);
    if (table.empty()) table = is_of_accesses ? "accesses" : "lines";
    if (table == "accesses") return write_accesses(selection, choices.object, output);
    const auto* ranking = std::ranges::find(rankings, table, &Ranking::table);
    if (ranking == rankings.end())
        fail(
            "There is no table \"{}\". There are lines, functions, objects, loops, branches, insns "
            "and accesses.",
            excerpt(table));
    if (is_of_accesses) fail("--object and --misses are for --table accesses.");
    write_ranking(selection, *ranking, output);
}

}  // namespace cycleprof
