#include "table.h"

#include <fmt/format.h>

#include <cmath>
#include <set>

#include "base/error.h"
#include "base/json.h"
#include "base/text.h"
#include "query/summary.h"
#include "scanners/scanner.h"

namespace cycleprof {
namespace {

StudyTable::Row read_row(const StudyJob& job) {
    const Index index(std::make_unique<Records>(File::open(job.index)));
    const Profile profile(index);
    Progress progress;
    nlohmann::json summary = nlohmann::json::parse(scanner_for(profile)->summary({{}, progress}));
    const auto number = [](const nlohmann::json& it) {
        return it.is_number() ? std::optional(it.get<double>()) : std::nullopt;
    };
    const std::optional<double> instructions = number(summary["instructions"]);
    const auto rate = [&](const nlohmann::json& it, double per) {
        return number(it) && instructions > 0 ? std::optional(*number(it) * per / *instructions)
                                              : std::nullopt;
    };
    const std::string basis = index.records().is_sampled() ? "sampled" : basis_of(index);
    StudyTable::Row row{&job,
                        basis.empty() ? "measured" : basis,
                        {number(summary["cycles"]), instructions, rate(summary["cycles"], 1),
                         rate(summary["load_misses"], 1000), rate(summary["l2_misses"], 1000),
                         rate(summary["mispredicts"], 1000)}};
    for (const char* cause : {"base", "memory", "branch", "frontend", "core"})
        row.figures.push_back(number(summary["causes"][cause]));
    return row;
}

Words labels_of(const StudyJob& job) {
    Words labels{job.program};
    labels.insert(labels.end(), job.values.begin(), job.values.end());
    return labels;
}

Words label_headings(const StudyTable& table) {
    Words headings{"program"};
    for (const Axis& axis : table.axes) headings.push_back(axis.key);
    return headings;
}

}  // namespace

const std::vector<StudyTable::Column>& StudyTable::columns() {
    static const std::vector<Column> all{
        {"cycles", "cycles"},      {"instructions", "instructions"},
        {"cpi", "CPI", 3},         {"l1d_mpki", "L1D MPKI", 2},
        {"l2_mpki", "L2 MPKI", 2}, {"branch_mpki", "branch MPKI", 2},
        {"base", "base"},          {"memory", "memory"},
        {"branch", "branch"},      {"frontend", "frontend"},
        {"core", "core"}};
    return all;
}

StudyTable tabulate(std::vector<Axis> axes, std::vector<StudyJob>& jobs) {
    StudyTable table{std::move(axes), {}};
    for (StudyJob& job : jobs) {
        StudyTable::Row& row = table.rows.emplace_back(StudyTable::Row{&job, "failed", {}});
        try {
            if (job.failure.empty()) row = read_row(job);
        } catch (const Error& error) {
            job.failure = error.what();
        }
        row.figures.resize(StudyTable::columns().size());
    }
    return table;
}

std::string as_text(const StudyTable& table) {
    const std::vector<StudyTable::Column>& columns = StudyTable::columns();
    std::vector<Words> lines{label_headings(table)};
    for (const StudyTable::Column& column : columns) lines[0].push_back(column.heading);
    std::set<std::string> bases;
    for (const StudyTable::Row& row : table.rows) {
        Words& cells = lines.emplace_back(labels_of(*row.job));
        for (size_t at = 0; at < columns.size(); ++at) {
            const std::optional<double> it = row.figures[at];
            cells.push_back(!it ? "-"
                            : columns[at].decimals == 0
                                ? with_commas(static_cast<u64>(std::llround(*it)))
                                : fmt::format("{:.{}f}", *it, columns[at].decimals));
        }
        if (row.job->failure.empty()) bases.insert(row.basis.substr(0, row.basis.find(" with ")));
    }
    std::vector<size_t> widths(lines[0].size());
    for (const Words& cells : lines)
        for (size_t at = 0; at < cells.size(); ++at)
            widths[at] = std::max(widths[at], cells[at].size());
    std::string text;
    for (const Words& cells : lines) {
        text += fmt::format("{:<{}}", on_one_line(cells[0]), widths[0]);
        for (size_t at = 1; at < cells.size(); ++at)
            text += fmt::format("  {:>{}}", on_one_line(cells[at]), widths[at]);
        text += '\n';
    }
    if (!bases.empty())
        text += fmt::format(
            "Cycles and misses are {}. L2 misses and causes are modelled. MPKI is misses in 1,000 "
            "instructions.\n",
            on_one_line(fmt::to_string(fmt::join(bases, "; or "))));
    return text;
}

void write_table(const StudyTable& table, Output& output) {
    const auto write_labels = [&](const Words& labels) {
        for (const std::string& label : labels) output.print("{},", text_cell(label));
    };
    write_labels(label_headings(table));
    for (const StudyTable::Column& column : StudyTable::columns()) output.print("{},", column.key);
    output.write("basis,index\n");
    for (const StudyTable::Row& row : table.rows) {
        write_labels(labels_of(*row.job));
        for (const std::optional<double> it : row.figures)
            it ? output.print("{},", *it) : output.write(",");
        output.print("{},{}\n", text_cell(row.basis),
                     row.job->failure.empty() ? text_cell(row.job->index.string()) : "");
    }
}

}  // namespace cycleprof
