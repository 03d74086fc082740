#include "view_commands.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "commands.h"
#include "indexer/given_files.h"
#include "query/summary.h"
#include "samples/time_window.h"
#include "scanners/scanner.h"
#include "terminal.h"

namespace cycleprof {
namespace {

struct Run {
    std::string elf;  ///< Empty if there is none.
    std::string trace;
};

/// An ELF holds for the traces after it.
std::vector<Run> runs_of(const Words& operands) {
    std::vector<Run> runs;
    std::string elf;
    bool lacks_trace = false;
    for (const std::string& word : operands) {
        const bool is_elf = file_starts_with(parse_elf_name(word).path, "\177ELF");
        if (is_elf && lacks_trace) break;
        lacks_trace = is_elf;
        if (is_elf) elf = word;
        // Opening it tells of a missing file before the next is taken for a trace of its own.
        if (!is_elf && word != "-" && !std::filesystem::exists(word)) File::open(word);
        if (!is_elf) runs.push_back({elf, word});
    }
    if (lacks_trace)
        fail("{} is a program, and no trace follows it. The program comes first.", elf);
    return runs;
}

/// The main program first.
Words elves_of(const ViewRequest& request, const Run& run) {
    Words elves = request.elves;
    if (!run.elf.empty()) elves.insert(elves.begin(), run.elf);
    add_recorded_program(run.trace, elves);
    return elves;
}

IndexRequest index_of(const ViewRequest& request, const Run& run) {
    IndexRequest index = request.index;
    index.trace = run.trace;
    return index;
}

void check_destination(const ViewRequest& request, const Path& output) {
    std::vector<Path> inputs(request.operands.begin(), request.operands.end());
    for (const std::string& elf : request.elves) inputs.emplace_back(parse_elf_name(elf).path);
    if (request.index.mapping) inputs.push_back(*request.index.mapping);
    protect_inputs(output, inputs);
}

/// Takes a number as the reports print it, with commas, too.
template <typename Integer>
std::optional<Integer> number_in(std::string_view option, std::string_view typed) {
    std::string digits(typed);
    std::erase(digits, ',');
    const std::optional<Integer> number = parse_integer<Integer>(digits);
    if (!number && !typed.empty())
        fail("{} takes a whole number, not \"{}\".", option, excerpt(typed));
    return number;
}

Options options_of(const ViewRequest& request) {
    Options options{.thread = number_in<u32>("--thread", request.thread), .limit = 0};
    const std::string_view cycles = request.cycles;
    if (cycles.empty()) return options;
    const size_t dots = cycles.find("..");
    if (dots == std::string_view::npos)
        fail("--cycles takes FROM..TO, such as 1000..2000, not \"{}\".", excerpt(cycles));
    if (const auto from = number_in<i64>("--cycles", cycles.substr(0, dots)))
        options.from = Cycle{*from};
    if (const auto to = number_in<i64>("--cycles", cycles.substr(dots + 2)))
        options.to = Cycle{*to};
    if (options.from && options.to && options.from > options.to)
        fail("--cycles {} runs backwards.", cycles);
    return options;
}

const ExportFormat& choose_format(const ExportRequest& request) {
    const auto* format = std::ranges::find(export_formats, request.format, &ExportFormat::name);
    if (format == export_formats.end())
        fail("There is no format \"{}\". Choose from {}.", excerpt(request.format),
             export_format_names());
    for (const auto& [option, is_given] : {std::pair{"--table", !request.table.empty()},
                                           {"--object", !request.object.empty()},
                                           {"--misses", request.misses_only},
                                           {"--min-cycles", !request.least_cycles.empty()},
                                           {"--directory", !request.source_folders.empty()}})
        if (is_given && format->options.find(option) == std::string_view::npos)
            fail("{} does not apply to the format {}.", option, format->name);
    return *format;
}

}  // namespace

std::string export_format_names() {
    std::string names;
    for (const ExportFormat& format : export_formats)
        names += fmt::format("{}{}", names.empty() ? "" : "|", format.name);
    return names;
}

void run_export(const ExportRequest& request) {
    const ExportFormat& format = choose_format(request);
    const std::vector<Run> runs = runs_of(request.operands);
    if (runs.size() != 1)
        fail("export takes one trace, and {} is no ELF program.", runs.front().trace);
    const Words elves = elves_of(request, runs.front());
    Options options = options_of(request);
    options.misses_only = request.misses_only;
    if (!request.time.empty())
        std::tie(options.from_ns, options.to_ns) = parse_time_window("--time", request.time);
    ExportChoices choices{request.event,
                          request.table,
                          request.object,
                          number_in<u64>("--min-cycles", request.least_cycles).value_or(0),
                          {request.source_folders.begin(), request.source_folders.end()}};
    for (const std::string& elf : elves)
        choices.source_folders.push_back(std::filesystem::absolute(elf).parent_path());
    const Path destination = request.output.value_or("-");
    check_destination(request, destination);

    const OpenedIndex opened = open_for_user(index_of(request, runs.front()), elves);
    check_destination(request, destination);  // It may be the index that was just built.
    const Profile profile(*opened.index);
    Progress progress = destination == "-" ? Progress() : terminal_progress();
    const ExportJob job{format, choices, options, request.function};
    const std::unique_ptr<Scanner> scanner = scanner_for(profile);
    scanner->check(job);
    print_warnings(warnings_about(*opened.index));
    Output output(destination);
    const std::string note = scanner->write(job, output, progress);
    opened.index->records().file().check_unchanged();
    output.finish();
    progress.clear();
    if (!note.empty()) fmt::print(stderr, "cycleprof: {}\n", on_one_line(note));
}

void run_report(const ViewRequest& request) {
    const std::vector<Run> runs = runs_of(request.operands);
    options_of(request);
    check_destination(request, *request.output);
    const Words elves = elves_of(request, runs.front());
    // gdbext/cycleprof/commands/report.py reads these.
    Words words{request.output->string(), request.cycles, request.thread, request.function};
    for (size_t at = 1; at < runs.size(); ++at) {
        const bool has_its_own =
            !runs[at].elf.empty() || elves.empty() || recorded_program(runs[at].trace);
        const std::string& elf = has_its_own ? runs[at].elf : elves[0];
        words.insert(words.end(), {runs[at].trace, elf});
    }
    pass_to_extension(words);
    Words arguments{"-nx", "-batch"};
    for (const std::string& folder : request.source_folders)
        arguments.push_back("--directory=" + std::filesystem::absolute(folder).string());
    run_gdb(index_of(request, runs.front()), elves, arguments, "report_at_start");
}

}  // namespace cycleprof
