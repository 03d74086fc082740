// Tables as in RFC 4180, with the JSON's keys as their headings. Unknown is an empty cell.
#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "export/formats/formats.h"
#include "export/json.h"
#include "export/names.h"
#include "export/table_cells.h"
#include "query/accesses.h"
#include "query/figures.h"
#include "query/top.h"
#include "samples/query/queries.h"

namespace cycleprof {
namespace {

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
    {"modules", "modules", "file line function symbol pc executions module"},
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
    const auto keeps_its_place = [](const TableCell& cell) {
        const auto figure = std::ranges::find(all_figures(), cell.key, &Figure::key);
        return figure == all_figures().end() || !figure->is_last_in_csv;
    };
    const auto write_row = [&](std::vector<TableCell> cells, bool as_headings) {
        std::ranges::stable_partition(cells, keeps_its_place);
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

std::vector<ObjectId> objects_named(const Profile& profile, const std::string& name) {
    std::vector<ObjectId> ids;
    for (const Candidate& it : find_objects(profile, name)) ids.push_back(it.id);
    if (ids.empty())
        fail("No object named \"{}\" is accessed. --table objects lists those that are.",
             excerpt(name));
    return ids;
}

void write_accesses(Selection& selection, const std::string& object, Output& output) {
    const Abilities& tells = selection.index().analysis().tells;
    Target target;
    if (!object.empty()) {
        require(tells.addresses, "addresses, so accesses cannot be tied to variables");
        target.objects = objects_named(selection.profile(), object);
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

std::string known_if(bool is_known, u64 number) { return is_known ? std::to_string(number) : ""; }

std::string address_cell(const std::optional<Address>& address) {
    return address ? fmt::format("{:#x}", address->value) : "";
}

/// Its module, pc, file, line and function.
std::string place_cells(const SampleRow& row) {
    return fmt::format("{},{},{},{},{}", text_cell(row.module.value_or("")), address_cell(row.pc),
                       text_cell(row.source.file.value_or("")), number_cell(row.source.line),
                       text_cell(row.source.function.value_or("")));
}

void write_sampled_ranking(SampleSelection& selection, std::string_view subject, Output& output) {
    const SampleReport ranking = rank_samples(selection, subject, "value");
    const EventRow& event = ranking.coverage.event;
    const bool has_sources = selection.has(SampledEvent::has_sources);
    const bool is_of_objects = subject == "vars";
    output.print(
        "{},event,unit,value,samples,inclusive_value,inclusive_samples,load_samples,store_samples,"
        "miss_samples,total_latency\n",
        is_of_objects ? "module,name,kind,address,size" : "module,pc,file,line,function");
    for (const SampleRow& row : ranking.tables.at("rows").rows) {
        if (is_of_objects) {
            output.print("{},{},{},{},{}", text_cell(row.module.value_or("")),
                         text_cell(row.name.value_or("")),
                         name_in(kind_names, row.kind.value_or(ObjectKind::unknown)),
                         address_cell(row.address), number_cell(row.size));
        } else {
            output.write(place_cells(row));
        }
        const Tally& own = row.tally;
        output.print(",{},{},{},{},", text_cell(event.name), event.unit, own.value, own.samples);
        output.write(row.inclusive
                         ? fmt::format("{},{}", row.inclusive->value, row.inclusive->samples)
                         : ",");
        output.print(",{},{},{},{}\n", known_if(has_sources, own.loads),
                     known_if(has_sources, own.stores), known_if(has_sources, own.misses),
                     known_if(own.timed != 0, own.latency));
    }
}

/// Its address, object, kind, offset and element.
std::string data_cells(const SampledRun& run, const Sample& sample) {
    if (sample.area == no_id) return ",,,,";
    const ObjectName object = run.profile().name_of(sample.object);
    return fmt::format("{:#x},{},{},{},{}", sample.address, text_cell(object.name),
                       name_in(kind_names, object.kind),
                       known_if(sample.in_file.has_value(), sample.offset),
                       text_cell(run.profile().element_at({sample.offset, sample.object})));
}

void write_samples(SampleSelection& selection, const std::string& object, Output& output) {
    const SampledRun& run = selection.run();
    const EventRow event = selection.coverage().event;
    const std::vector<ObjectId> only =
        object.empty() ? std::vector<ObjectId>() : objects_named(run.profile(), object);
    std::vector<std::string> places(run.index().ops().size());
    output.write(
        "time_ns,thread,module,pc,file,line,function,event,unit,value,access,address,object,kind,"
        "offset,element,latency,missed,served_by\n");
    selection.scan([&](const Sample& sample, const Tally& tally) {
        if (!only.empty() && std::ranges::count(only, sample.object) == 0) return;
        if (selection.options().misses_only && tally.misses == 0) return;
        const OpId op = run.op_of(sample.stack);
        if (places[op].empty()) places[op] = place_cells(run.instruction_row(op));
        const DataSource source(sample.source);
        output.print("{},{},{},{},{},{},{},{},{},{},{}\n", sample.time,
                     run.tables().threads[sample.thread].id, places[op], text_cell(event.name),
                     event.unit, sample.period, name_in(access_names, source.access),
                     data_cells(run, sample), known_if(sample.latency != 0, sample.latency),
                     number_cell(source.missed()), source.missed() ? source.served_by() : "");
    });
}

}  // namespace

void write_sampled_csv(SampleSelection& selection, const ExportChoices& choices, Output& output) {
    const bool is_of_samples = !choices.object.empty() || selection.options().misses_only;
    std::string_view table = choices.table == "objects" ? "vars" : std::string_view(choices.table);
    if (table.empty()) table = is_of_samples ? "samples" : "lines";
    if (table == "samples" || table == "accesses")
        return write_samples(selection, choices.object, output);
    if (table != "lines" && table != "functions" && table != "vars" && table != "insns" &&
        table != "modules")
        fail(
            "Samples have the tables lines, functions, objects, insns, modules and samples; \"{}\" "
            "{}.",
            excerpt(table),
            table == "loops" || table == "branches" ? "needs a full trace" : "is none of them");
    if (is_of_samples) fail("--object and --misses are for --table samples.");
    write_sampled_ranking(selection, table, output);
}

void write_csv(Selection& selection, const ExportChoices& choices, Output& output) {
    const bool is_of_accesses = !choices.object.empty() || selection.options().misses_only;
    std::string_view table = choices.table == "vars" ? "objects" : std::string_view(choices.table);
    if (table.empty()) table = is_of_accesses ? "accesses" : "lines";
    if (table == "accesses") return write_accesses(selection, choices.object, output);
    const auto* ranking = std::ranges::find(rankings, table, &Ranking::table);
    if (ranking == rankings.end())
        fail(
            "There is no table \"{}\". There are lines, functions, objects, loops, branches, "
            "insns, modules "
            "and accesses.",
            excerpt(table));
    if (is_of_accesses) fail("--object and --misses are for --table accesses.");
    write_ranking(selection, *ranking, output);
}

}  // namespace cycleprof
