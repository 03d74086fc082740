#include <fmt/format.h>

#include <CLI/CLI.hpp>

#include <csignal>
#include "base/error.h"
#include "base/text.h"
#include "commands.h"
#include "grammar.h"
#include "isa/assembly.h"
#include "record/model/launch.h"
#include "record/model/model_recorder.h"
#include "record/producer.h"
#include "study/jobs.h"
#include "trace/machine_keys.h"
#include "view_commands.h"

namespace cycleprof {
namespace {

constexpr int usage_error = 2;
constexpr const char* about_all_elves =
    "The program that ran; again for a library, a kernel or another thread's program";

void add_repeated(CLI::App& command, const char* name, const char* kind, Words& values,
                  const char* help) {
    command.add_option(name, values, help)->type_name(kind)->allow_extra_args(false);
}

void add_allocator_option(CLI::App& command, Words& allocators) {
    add_repeated(command, "--allocator", "SPEC", allocators,
                 "An allocator of your own: FUNCTION[:size=N][:count=N][:free=N][:bytes=SIZE]");
}

void add_path(CLI::App& command, const char* name, const char* kind, std::optional<Path>& path,
              const char* help) {
    const auto keep = [&path](const std::string& text) { path = text; };
    command.add_option_function<std::string>(name, keep, help)->type_name(kind);
}

/// Those that every command has that may index a trace.
void add_input_options(CLI::App& command, IndexRequest& request, Words& elves,
                       const char* about_elves) {
    const std::string about = std::string(about_elves) + ". Its load address may follow an at sign";
    add_repeated(command, "--elf", "ELF", elves, about.c_str());
    add_path(command, "--sysroot", "DIR", request.sysroot,
             "The root of the system whose libraries the program ran with [/]");
    add_path(command, "--map", "FILE", request.mapping,
             "How to read an unknown core's Kanata log or commit log");
    command
        .add_option("--machine", request.model,
                    "The machine that times a log with no cycles [gem5]")
        ->type_name("NAME|FILE");
}

void add_index_command(CLI::App& app) {
    struct Arguments {
        IndexRequest request;
        Words traces, elves, settings, allocators;
    };
    const auto given = std::make_shared<Arguments>();
    CLI::App* command = app.add_subcommand("index", "Build the index of a trace");
    command
        ->add_option("TRACE", given->traces,
                     "A trace, plain or compressed; - for standard input. Or one for each core")
        ->required();
    add_input_options(*command, given->request, given->elves, about_all_elves);
    add_path(*command, "--config", "FILE", given->request.machine_file,
             "The simulator's result.xml or config.ini, if it is not beside the trace");
    add_path(*command, "-o,--output", "INDEX", given->request.output,
             "Where to write the index [TRACE.cpx]");
    add_repeated(*command, "--set", "KEY=VALUE", given->settings,
                 "Correct or complete the machine's description, as in l1d.size=16KiB");
    add_allocator_option(*command, given->allocators);
    command->callback([given] {
        IndexRequest request = given->request;
        request.trace = given->traces.front();
        request.more_traces.assign(given->traces.begin() + 1, given->traces.end());
        if (!given->settings.empty()) request.settings = given->settings;
        if (!given->allocators.empty()) request.allocators = given->allocators;
        run_index(request, given->elves);
    });
}

void add_combine_command(CLI::App& app) {
    const auto given = std::make_shared<CombineRequest>();
    CLI::App* command =
        app.add_subcommand("combine", "Make one weighted run of slices, such as SimPoints");
    command->add_option("SLICE", given->slices, "[ELF] and the slices' traces or indexes")
        ->required();
    add_path(*command, "-o,--output", "INDEX", given->index.output, "Where to write the index");
    command->get_option("--output")->required();
    add_path(*command, "--weights", "FILE", given->weights_file,
             "SimPoint's weights, a line for each slice in their order [all equal]");
    command->add_option("--weight", given->weights, "Or the weights themselves, such as 0.75,0.25")
        ->type_name("W,...")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->excludes("--weights");
    add_input_options(*command, given->index, given->elves, about_all_elves);
    command->footer(
        "For example: cycleprof combine prog a.cpx b.cpx --weights prog.weights -o prog.cpx");
    command->callback([given] { run_combine(*given); });
}

/// `program` is what followed "--".
void add_study_command(CLI::App& app, const Words& program, int& status) {
    struct Arguments {
        StudyRequest request;
        Words programs, operands;
        std::string launcher;
        std::optional<Path> folder;
        bool only_lists = false;
    };
    const auto given = std::make_shared<Arguments>();
    CLI::App* command = app.add_subcommand(
        "study", "Record programs on each of several machines, and tabulate them");
    command->add_option("PROGRAM", given->operands, "A program and its arguments, after --");
    add_repeated(*command, "-p,--program", "COMMAND", given->programs,
                 "One more program with its arguments, in quotes");
    add_repeated(*command, "--set", "KEY=VALUE,...", given->request.settings,
                 "A setting of record's, and the values to try");
    add_path(*command, "-o,--output", "DIR", given->folder,
             "Where the indexes, study.csv and study.html go [study]");
    command
        ->add_option("-j,--jobs", given->request.parallel_jobs,
                     "Run N at a time [half the cores; 64 with a launcher]")
        ->type_name("N");
    command
        ->add_option("--launcher", given->launcher,
                     "What runs each job and waits for it, as in 'srun -c2'")
        ->type_name("COMMAND");
    command->add_flag("--list", given->only_lists, "Print each job's command, and run none");
    for (const std::string name :
         {"with", "machine", "func", "whole", "skip", "warm-up", "limit", "perfect", "config",
          "config-arg", "simulator", "allocator", "no-check", "event", "frequency", "period"}) {
        const CLI::Option* twin = app.get_subcommand("record")->get_option("--" + name);
        Words& options = given->request.record_options;
        if (twin->get_items_expected_max() == 0) {
            command->add_flag_callback(
                "--" + name, [&options, name] { options.push_back("--" + name); },
                twin->get_description());
            continue;
        }
        const auto pass_on = [&options, name](const Words& values) {
            for (const std::string& value : values)
                value.starts_with('-') ? options.push_back(fmt::format("--{}={}", name, value))
                                       : void(options.insert(options.end(), {"--" + name, value}));
        };
        command->add_option_function<Words>("--" + name, pass_on, twin->get_description())
            ->type_name(twin->get_type_name())
            ->allow_extra_args(false);
    }
    command->footer(
        "For example: cycleprof study --set l1d.size=8KiB,16KiB,32KiB -p './a 100' -p ./b");
    command->callback([given, &program, &status] {
        StudyRequest& request = given->request;
        given->operands.insert(given->operands.end(), program.begin(), program.end());
        for (const std::string& text : given->programs)
            request.programs.push_back(CLI::detail::split_up(text));
        request.programs.push_back(given->operands);
        std::erase(request.programs, Words{});
        if (request.programs.empty()) throw CLI::RequiredError("A program to run, after -- or -p,");
        request.launcher = CLI::detail::split_up(given->launcher);
        request.folder = given->folder.value_or(request.folder);
        status = run_study(request, given->only_lists);
    });
}

void add_machine_command(CLI::App& app) {
    const auto given = std::make_shared<std::pair<std::string, Words>>();
    CLI::App* command =
        app.add_subcommand("machine", "List the modelled machines, or print one as a file");
    command->add_option("MACHINE", given->first, "A name, a file that describes one, or a trace");
    add_repeated(*command, "--set", "KEY=VALUE", given->second, "Change it first");
    command->footer("For example: cycleprof machine onikiri --set l2.size=1MiB > mine.ini");
    command->callback([given] { run_machine(given->first, given->second); });
}

/// `gdb_arguments` is what followed the operands.
void add_gdb_command(CLI::App& app, const Words& gdb_arguments) {
    struct Arguments {
        IndexRequest request;
        std::string first, second;
        Words elves;
    };
    const auto given = std::make_shared<Arguments>();
    CLI::App* command = app.add_subcommand("gdb", "Start GDB with a trace open");
    command
        ->add_option("ELF", given->first,
                     "The program that ran; leave it out if the index names it, or there is none")
        ->required();
    command->add_option("TRACE", given->second, "Its trace, or an index");
    add_input_options(*command, given->request, given->elves,
                      "A library, a kernel, or a program that other threads ran");
    command->footer(
        "Options come first. What follows the operands goes to GDB, as in: cycleprof gdb foo "
        "vis.c0.log.gz -batch -ex prof-top");
    command->callback([given, &gdb_arguments] {
        const bool has_elf = !given->second.empty();
        if (!has_elf && file_starts_with(given->first, "\177ELF"))
            throw CLI::RequiredError("TRACE");
        if (has_elf) given->elves.insert(given->elves.begin(), given->first);
        given->request.trace = has_elf ? given->second : given->first;
        run_gdb(given->request, given->elves, gdb_arguments);
    });
}

/// `words` are what followed its name.
void add_question(CLI::App& app, const std::string& name, const char* help, const char* example,
                  const Words& words) {
    app.add_subcommand(name, help)
        ->footer(fmt::format("It takes [ELF] TRACE, and then the options and the operand of "
                             "prof-{0} in GDB, as in: cycleprof {0} {1}",
                             name, example))
        ->callback([name, &words] { run_question(name, words); });
}

/// `program` is what followed "--".
void add_record_command(CLI::App& app, const Words& program, int& status) {
    struct Arguments {
        RecordRequest request;
        Words settings, perfect;
    };
    const auto given = std::make_shared<Arguments>();
    RecordRequest& request = given->request;
    CLI::App* command = app.add_subcommand(
        "record",
        "Run a program, and index it as timed by a model or a simulator, or as sampled by perf");
    const auto add = [&](const char* name, const std::string& kind, auto& value, const char* help) {
        return command->add_option(name, value, help)->type_name(kind);
    };
    const auto add_count = [&](const char* name, std::optional<u64>& count, const char* help) {
        const auto read = [name, &count](const std::string& text) {
            count = parse_count(name, text);
        };
        command->add_option_function<std::string>(name, read, help)->type_name("N");
    };
    add("PROGRAM", "", request.command, "The program and its arguments, after --");
    request.producer = model_name;
    add("--with", producer_names(), request.producer,
        "Our own model, a simulator, or perf [model]");
    add("--machine", "NAME|FILE", request.machine, "model: the machine to time it on [host]");
    add("--func", "NAME", request.function, "model: time only this function's calls");
    command->add_flag("--whole", request.is_whole,
                      "model: time all of a long run, and not samples of it");
    add_path(*command, "-o,--output", "INDEX", request.output,
             "Where to write the index [PROGRAM.cpx]");
    add_count("--skip", request.skip, "First run N instructions untraced, as in 500k or 2M");
    add_count("--warm-up", request.warm_up, "Then warm the caches and the predictor on N");
    add_count("--limit", request.limit, "Then stop after N");
    add_repeated(*command, "--set", "KEY=VALUE", given->settings,
                 "Change the machine: {l1d,l1i,l2}.{size,ways,latency}, l1d.line, memory.latency, "
                 "any key that `cycleprof machine` prints, or a parameter of the simulator's own");
    add_repeated(*command, "--perfect", "l1d|l1i|l2|branch", given->perfect,
                 "Make a cache or the predictor perfect (model, Onikiri)");
    add_path(*command, "--config", "FILE", request.configuration,
             "Your own param.xml for Onikiri, or script for gem5");
    add_repeated(*command, "--config-arg", "ARG", request.configuration_arguments,
                 "An argument for that script, as in --config-arg=--caches");
    add("--simulator", "PATH", request.simulator,
        "Its executable [$CYCLEPROF_ONIKIRI, $CYCLEPROF_GEM5, or from PATH]");
    add_path(*command, "--log", "FILE", request.log,
             "Where its messages go [INDEX.log; none for the model]");
    add_allocator_option(*command, request.allocators);
    command->add_flag("--no-check", request.skips_check,
                      "Run a program that the simulator seems unable to");
    Sampling& sampling = request.sampling;
    add_repeated(*command, "--event", "EVENT", sampling.events,
                 "perf: sample this, in perf's spelling, or \"memory\" [the best there is]");
    add_count("--frequency", sampling.frequency, "perf: take N samples a second");
    add_count("--period", sampling.period, "perf: take a sample every N events");
    add("--call-graph", "fp|dwarf|lbr", sampling.call_graph, "perf: record call stacks too");
    add_path(*command, "--data", "FILE", sampling.data, "perf: keep its perf.data here");
    command->footer("For example: cycleprof record -- ./prog 100");
    command->callback([given, &program, &status] {
        RecordRequest whole = given->request;
        whole.command.insert(whole.command.end(), program.begin(), program.end());
        if (whole.command.empty()) throw CLI::RequiredError("A program to run, after --,");
        if (whole.producer != model_name) {
            whole.changes = MachineChanges::parse(given->settings, given->perfect);
        } else {
            whole.model_settings = given->settings;
            for (const std::string& parts : given->perfect)
                for (const std::string_view part : split(parts, ','))
                    whole.model_settings.push_back(setting_for_perfect(part));
        }
        status = run_record(whole);
    });
}

/// `program` is what followed "--".
void add_counters_command(CLI::App& app, const Words& program) {
    struct Arguments {
        std::map<std::string, std::string> options;
        Words operands;
    };
    const auto given = std::make_shared<Arguments>();
    CLI::App* command = app.add_subcommand(
        "counters", "Count the processor's events in each call of a function, as a program runs");
    const auto add = [&](const std::string& names, const char* kind, const char* help) {
        const auto keep = [given, key = names.substr(names.rfind('-') + 1)](const Words& values) {
            given->options[key] = fmt::to_string(fmt::join(values, ","));
        };
        if (kind == nullptr)
            return command->add_flag_callback(
                names, [keep] { keep({}); }, help);
        return command->add_option_function<Words>(names, keep, help)
            ->type_name(kind)
            ->allow_extra_args(false)
            ->expected(1, names.ends_with("events") ? CLI::detail::expected_max_vector_size : 1);
    };
    command->add_option("PROGRAM", given->operands, "The program and its arguments, after --");
    add("--func", "NAME", "Count each call of this function, in the program or a library");
    add("--from", "LINESPEC", "Or each pass from this line [the start]");
    add("--to", "LINESPEC", "Up to this one [the exit]");
    add("-e,--events", "EVENT,...", "PAPI presets, native events, or perf's names");
    add("--calls", "N", "End the program after N calls or passes");
    add("--outermost", nullptr, "Count a recursion as one call, and do not stop within it");
    add("--threads", "own|all", "Count a call's own thread, or all threads");
    add("--against", "COMMAND", "Compare with this program, over repeated runs of both");
    add("--repeat", "N", "Run each program N times [5 with --against]");
    add("--limit", "N", "Show the first N calls; 0 for all [10]");
    add("--json", nullptr, "Print one line of JSON; the program's output goes to standard error");
    add("-o,--output", "FILE", "Write the report there, and leave the program's output alone");
    add("--list", nullptr, "List the events, or those that have the words that follow");
    command->footer("For example: cycleprof counters --func deflate -- ./pack big.tar");
    command->callback([given, &program] {
        auto& [options, words] = *given;
        words.insert(words.end(), program.begin(), program.end());
        if (options.contains("list")) {
            options["list"] = fmt::to_string(fmt::join(words, " "));
            words.clear();
        } else if (words.empty()) {
            throw CLI::RequiredError("A program to run, after --,");
        } else if (!options.contains("func") && !options.contains("from") &&
                   !options.contains("to")) {
            throw CLI::RequiredError("--func, --from or --to");
        }
        run_counters(options, words);
    });
}

/// The options that `report` and `export` share.
void add_view_options(CLI::App& command, ViewRequest& request) {
    command.add_option("--cycles", request.cycles, "Only what commits in these cycles")
        ->type_name("FROM..TO");
    command.add_option("--thread", request.thread, "Only this thread")->type_name("N");
    command
        .add_option("--func", request.function, "Only this function's calls, with their callees")
        ->type_name("NAME");
    add_repeated(command, "-d,--directory", "DIR", request.source_folders,
                 "Where the sources are, if not beside the ELF or where they were compiled");
    add_input_options(command, request.index, request.elves, about_all_elves);
}

void add_report_command(CLI::App& app) {
    const auto given = std::make_shared<ViewRequest>();
    CLI::App* command = app.add_subcommand("report", "Write a run's profile as one web page");
    command
        ->add_option("RUN", given->operands,
                     "[ELF] TRACE. Further runs are compared with the first")
        ->required();
    add_path(*command, "-o,--output", "FILE.html", given->output, "Where to write it");
    command->get_option("--output")->required();
    add_view_options(*command, *given);
    command->footer("For example: cycleprof report old old.cpx new new.cpx -o report.html");
    command->callback([given] { run_report(*given); });
}

void add_export_command(CLI::App& app) {
    const auto given = std::make_shared<ExportRequest>();
    CLI::App* command = app.add_subcommand("export", "Write a run's profile for another tool");
    const auto add = [&](const char* name, const std::string& kind, auto& value, const char* help) {
        return command->add_option(name, value, help)->type_name(kind);
    };
    add("RUN", "", given->operands, "[ELF] TRACE. An index needs no ELF")->required();
    add("--format", export_format_names(), given->format, "What to write")->required();
    add_path(*command, "-o,--output", "FILE", given->output, "Where to write it [standard output]");
    add_view_options(*command, *given);
    add("--table", "NAME", given->table,
        "csv: lines, functions, objects, loops, branches, insns, modules, accesses or samples "
        "[lines]");
    add("--object", "NAME", given->object, "csv: only the accesses to this object");
    command->add_flag("--misses", given->misses_only, "csv: only the loads that missed");
    add("--event", "KEY", given->event,
        "folded: what to count, such as load_misses [cycles]. callgrind: several, with commas. "
        "Samples: which event [the first]");
    add("--time", "FROM..TO", given->time, "Samples: only those in these seconds, or ms or us");
    add("--min-cycles", "N", given->least_cycles, "perfetto: leave out shorter calls");
    command->footer("For example: cycleprof export prog.cpx --format callgrind -o callgrind.out");
    command->callback([given] { run_export(*given); });
}

CommandGrammar grammar_of(const CLI::App& command) {
    CommandGrammar grammar{command.get_name(), command.get_description(), command.get_footer()};
    for (const CLI::Option* option : command.get_options()) {
        OptionGrammar described{
            .value = option->get_items_expected_max() == 0 ? "" : option->get_type_name(),
            .help = option->get_description(),
            .is_required = option->get_required()};
        for (const std::string& name : option->get_snames()) described.names.push_back("-" + name);
        for (const std::string& name : option->get_lnames()) described.names.push_back("--" + name);
        if (option->get_positional()) {
            described.value = option->get_name();
            described.repeats = option->get_items_expected_max() > 1;
        }
        (option->get_positional() ? grammar.operands : grammar.options).push_back(described);
    }
    return grammar;
}

Grammar grammar_of_all(const CLI::App& app) {
    Grammar all{grammar_of(app)};
    for (const CLI::App* command : app.get_subcommands({}))
        all.commands.push_back(grammar_of(*command));
    return all;
}

Words::iterator after_gdb_operands(Words& words) {
    const auto is_option = [](const std::string& word) {
        return word.starts_with('-') && word != "-";
    };
    size_t at = 1;
    while (at < words.size() && is_option(words[at]))
        at += words[at] == "--map" || words[at] == "--elf" || words[at] == "--sysroot" ||
                      words[at] == "--machine"
                  ? 2
                  : 1;
    for (int operands = 0; operands < 2 && at < words.size() && !is_option(words[at]); ++operands)
        ++at;
    return words.begin() + static_cast<std::ptrdiff_t>(std::min(at, words.size()));
}

/// Takes off the words that are another program's, and must reach it unparsed.
Words take_foreign_words(Words& words) {
    if (words.empty()) return {};
    auto start = words.end();
    if (words.front() == "gdb") start = after_gdb_operands(words);
    const bool asks_for_help =
        words.size() == 2 && (words[1] == "--help" || (words[1] == "-h" && words[0] != "cc"));
    if (is_one_of(words.front(), {"cc", "top", "why", "line", "var"}) && !asks_for_help)
        start = words.begin() + 1;
    const bool runs_program =
        words.front() == "record" || words.front() == "counters" || words.front() == "study";
    if (runs_program) start = std::ranges::find(words, "--");
    Words foreign(start + (runs_program && start != words.end() ? 1 : 0), words.end());
    words.erase(start, words.end());
    return foreign;
}

int run(std::vector<std::string> words) {
    if (!words.empty() && words.front() == tool_option) become_valgrind_tool(words);
    // A write past the limit on a file's size then fails as on a full disk. Unlike one that is
    // ignored, a signal with a handler is as usual again in the programs that we run.
    std::signal(SIGXFSZ, [](int) {});
    const Words foreign = take_foreign_words(words);
    int status = 0;
    CLI::App app("Profiles a program's cycles by source line, variable and cause, in GDB.",
                 "cycleprof");
    app.set_version_flag("--version", "cycleprof " CYCLEPROF_VERSION);
    app.require_subcommand(0, 1);
    std::string elf;
    std::string trace;
    add_gdb_command(app, foreign);
    app.add_subcommand("cc", "Compile and link a C program so that the simulators can run it")
        ->footer("It takes GCC's arguments, as in: cycleprof cc -O2 prog.c -o prog")
        ->callback([&] { status = run_cc(foreign); });
    add_record_command(app, foreign, status);
    add_question(app, "top", "Rank a run's lines, functions, variables or types",
                 "prog.cpx -limit 5 functions", foreign);
    add_question(app, "why", "Find a run's bottlenecks, and what to do about them", "prog.cpx",
                 foreign);
    add_question(app, "line", "Show what one line cost, and why", "prog.cpx prog.c:42", foreign);
    add_question(app, "var", "Show how one variable was accessed", "prog.cpx -by field particles",
                 foreign);
    add_study_command(app, foreign, status);
    add_index_command(app);
    add_combine_command(app);
    add_machine_command(app);
    add_counters_command(app, foreign);
    add_report_command(app);
    add_export_command(app);
    CLI::App* serve =
        app.add_subcommand("serve", "Be GDB's remote target for a trace; prof-load starts this");
    serve->add_option("ELF", elf, "The program that ran")->required();
    serve->add_option("TRACE", trace, "Its trace, or an index")->required();
    serve->callback([&] { run_serve(elf, trace); });
    app.add_subcommand("doctor", "Check the installation and GDB, and name the cure for each fault")
        ->callback([&] { status = run_doctor(); });
    // These two are for the shells' completion and for the build of the man page.
    if (!words.empty() && (words.front() == "__complete" || words.front() == "__grammar")) {
        const Grammar grammar = grammar_of_all(app);
        const Words typed(words.begin() + 1, words.end());
        fmt::print("{}",
                   words.front() == "__grammar" ? as_json(grammar) : completions(grammar, typed));
        return 0;
    }
    try {
        std::ranges::reverse(words);
        app.parse(words);
    } catch (const CLI::Success& request) {
        return app.exit(request);
    } catch (const CLI::ParseError& error) {
        fmt::print(stderr, "cycleprof: {}. See cycleprof --help.\n", error.what());
        return usage_error;
    }
    if (!app.get_subcommands().empty()) return status;
    fmt::print(stderr, "{}", app.help());
    return usage_error;
}

}  // namespace
}  // namespace cycleprof

int main(int count, char** arguments) {
    try {
        return cycleprof::run({arguments + 1, arguments + count});
    } catch (const std::bad_alloc&) {
        std::fputs("cycleprof: out of memory.\n", stderr);
    } catch (const std::exception& error) {
        std::fprintf(stderr, "cycleprof: %s\n", error.what());
    }
    return 1;
}
