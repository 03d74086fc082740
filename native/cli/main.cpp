#include <CLI/CLI.hpp>

#include "base/error.h"
#include "commands.h"

namespace cycleprof {
namespace {

constexpr int usage_error = 2;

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
    command
        ->add_option("--set", given->settings,
                     "l1d.size, l1d.ways, l1d.line or l1d.latency, as in l1d.size=16KiB")
        ->type_name("KEY=VALUE")
        ->allow_extra_args(false);
    command
        ->add_option("--allocator", given->allocators,
                     "An allocator of your own: FUNCTION[:size=N][:count=N][:free=N]")
        ->type_name("SPEC")
        ->allow_extra_args(false);
    command->callback([given] {
        IndexRequest request{
            .trace = given->trace, .machine_file = given->config, .output = given->output};
        if (!given->settings.empty()) request.settings = given->settings;
        if (!given->allocators.empty()) request.allocators = given->allocators;
        run_index(request, given->elf);
    });
}

int run(std::vector<std::string> words) {
    // What follows the two operands of `gdb` is GDB's own, and must reach it unparsed.
    std::vector<std::string> gdb_arguments;
    if (words.size() > 3 && words.front() == "gdb") {
        gdb_arguments.assign(words.begin() + 3, words.end());
        words.resize(3);
    }
    CLI::App app("Profiles a cycle-accurate simulator's trace by source line and variable, in GDB.",
                 "cycleprof");
    app.set_version_flag("--version", "cycleprof " CYCLEPROF_VERSION);
    app.require_subcommand(0, 1);
    std::string elf;
    std::string trace;
    CLI::App* gdb = app.add_subcommand("gdb", "Start GDB with a trace open");
    gdb->add_option("ELF", elf, "The program that ran")->required();
    gdb->add_option("TRACE", trace, "Its trace, or an index")->required();
    gdb->footer(
        "Any further arguments go to GDB, as in: cycleprof gdb foo vis.c0.log.gz -batch -ex "
        "prof-top");
    gdb->callback([&] { run_gdb(elf, trace, gdb_arguments); });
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
    if (!app.get_subcommands().empty()) return 0;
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
