#include <CLI/CLI.hpp>

#include "base/error.h"
#include "commands.h"
#include "record/producer.h"

namespace cycleprof {
namespace {

constexpr int usage_error = 2;

void add_repeated(CLI::App& command, const char* name, const char* kind, Words& values,
                  const char* help) {
    command.add_option(name, values, help)->type_name(kind)->allow_extra_args(false);
}

void add_allocator_option(CLI::App& command, Words& allocators) {
    add_repeated(command, "--allocator", "SPEC", allocators,
                 "An allocator of your own: FUNCTION[:size=N][:count=N][:free=N]");
}

void add_index_command(CLI::App& app) {
    struct Arguments {
        std::string trace;
        std::optional<std::string> elf, config, output;
        std::vector<std::string> settings, allocators;
    };
    const auto given = std::make_shared<Arguments>();
    CLI::App* command = app.add_subcommand("index", "Build the index of a trace");
    command->add_option("TRACE", given->trace, "A trace, plain or compressed; - for standard input")
        ->required();
    command->add_option("--elf", given->elf, "The program that ran")->type_name("ELF");
    command
        ->add_option("--config", given->config,
                     "The simulator's result.xml, if it is not beside the trace")
        ->type_name("FILE");
    command->add_option("-o,--output", given->output, "Where to write the index [TRACE.cpx]")
        ->type_name("INDEX");
    add_repeated(*command, "--set", "KEY=VALUE", given->settings,
                 "l1d.size, l1d.ways, l1d.line or l1d.latency, as in l1d.size=16KiB");
    add_allocator_option(*command, given->allocators);
    command->callback([given] {
        IndexRequest request{
            .trace = given->trace, .machine_file = given->config, .output = given->output};
        if (!given->settings.empty()) request.settings = given->settings;
        if (!given->allocators.empty()) request.allocators = given->allocators;
        run_index(request, given->elf);
    });
}

/// `program` is what followed "--".
void add_record_command(CLI::App& app, const Words& program, int& status) {
    struct Arguments {
        RecordRequest request;
        std::optional<std::string> output, log, config;
        Words settings, perfect;
    };
    const auto given = std::make_shared<Arguments>();
    RecordRequest& request = given->request;
    CLI::App* command = app.add_subcommand(
        "record", "Run a program on a simulator, and index its trace as it comes");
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
    add("--with", producer_names(), request.producer, "The simulator")->required();
    add("-o,--output", "INDEX", given->output, "Where to write the index [PROGRAM.cpx]");
    add_count("--skip", request.skip, "First run N instructions untraced, as in 500k or 2M");
    add_count("--warm-up", request.warm_up, "Then warm the caches and the predictor on N");
    add_count("--limit", request.limit, "Then stop after N");
    add_repeated(*command, "--set", "KEY=VALUE", given->settings,
                 "Change the machine: {l1d,l1i,l2}.{size,ways,latency}, l1d.line, memory.latency, "
                 "or a parameter of the simulator's own");
    add_repeated(*command, "--perfect", "l1d|l1i|l2|branch", given->perfect,
                 "Make a cache or the predictor perfect (Onikiri)");
    add("--config", "FILE", given->config, "Your own param.xml for Onikiri, or script for gem5");
    add_repeated(*command, "--config-arg", "ARG", request.configuration_arguments,
                 "An argument for that script, as in --config-arg=--caches");
    add("--simulator", "PATH", request.simulator,
        "Its executable [$CYCLEPROF_ONIKIRI, $CYCLEPROF_GEM5, or from PATH]");
    add("--log", "FILE", given->log, "Where its messages go [INDEX.log]");
    add_allocator_option(*command, request.allocators);
    command->add_flag("--no-check", request.skips_check,
                      "Run a program that the simulator seems unable to");
    command->footer("For example: cycleprof record --with onikiri -o prog.cpx -- ./prog 100");
    command->callback([given, &program, &status] {
        RecordRequest whole = given->request;
        whole.command.insert(whole.command.end(), program.begin(), program.end());
        if (whole.command.empty()) throw CLI::RequiredError("A program to run, after --,");
        whole.output = given->output;
        whole.log = given->log;
        whole.configuration = given->config;
        whole.changes = MachineChanges::parse(given->settings, given->perfect);
        status = run_record(whole);
    });
}

/// Takes off the words that are another program's, and must reach it unparsed.
Words take_foreign_words(Words& words) {
    if (words.empty()) return {};
    auto start = words.end();
    if (words.front() == "gdb" && words.size() > 2)
        start = words.begin() + (words[2].starts_with('-') && words[2] != "-" ? 2 : 3);
    if (words.front() == "cc" && words != Words{"cc", "--help"}) start = words.begin() + 1;
    if (words.front() == "record") start = std::ranges::find(words, "--");
    Words foreign(start + (words.front() == "record" && start != words.end() ? 1 : 0), words.end());
    words.erase(start, words.end());
    return foreign;
}

int run(std::vector<std::string> words) {
    const Words foreign = take_foreign_words(words);
    int status = 0;
    CLI::App app("Profiles a cycle-accurate simulator's trace by source line and variable, in GDB.",
                 "cycleprof");
    app.set_version_flag("--version", "cycleprof " CYCLEPROF_VERSION);
    app.require_subcommand(0, 1);
    std::string elf;
    std::string trace;
    CLI::App* gdb = app.add_subcommand("gdb", "Start GDB with a trace open");
    gdb->add_option("ELF", elf, "The program that ran; leave it out if there is none")->required();
    gdb->add_option("TRACE", trace, "Its trace, or an index");
    gdb->footer(
        "Any further arguments go to GDB, as in: cycleprof gdb foo vis.c0.log.gz -batch -ex "
        "prof-top");
    gdb->callback([&] {
        if (!trace.empty()) run_gdb(elf, trace, foreign);
        if (file_starts_with(elf, "\177ELF")) throw CLI::RequiredError("TRACE");
        run_gdb(std::nullopt, elf, foreign);
    });
    app.add_subcommand("cc", "Compile and link a C program so that the simulators can run it")
        ->footer("It takes GCC's arguments, as in: cycleprof cc -O2 prog.c -o prog")
        ->callback([&] { status = run_cc(foreign); });
    add_record_command(app, foreign, status);
    add_index_command(app);
    CLI::App* serve =
        app.add_subcommand("serve", "Be GDB's remote target for a trace; prof-load starts this");
    serve->add_option("ELF", elf, "The program that ran")->required();
    serve->add_option("TRACE", trace, "Its trace, or an index")->required();
    serve->callback([&] { run_serve(elf, trace); });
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
