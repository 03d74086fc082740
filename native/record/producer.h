#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "record/executable.h"
#include "record/request.h"

namespace cycleprof {

/// One run of a producer.
struct Job {
    const RecordRequest& request;
    const Executable& program;
    Path simulator;
    Path runtime;  ///< The installed folder of that name.
    /// Private to this run. What describes the machine goes here, beside the trace.
    Path scratch;
    /// Named pipes, for the producer to write to.
    Path trace, program_output, program_errors;
};

struct Launch {
    Words command;
    Path folder;  ///< To run in; empty for the user's.
    /// For the log: what was written into files that go with the scratch folder.
    std::string configuration;
    Words warnings;
};

struct Outcome {
    /// The rest of a sentence that starts with the producer's title, with its own words on further
    /// lines. Empty if it did not fail.
    std::string failure;
    /// The trace is whole only if the program's exit is in it.
    bool must_reach_exit = false;
    std::optional<int> program_status;
    Words warnings;
};

/// Something that runs a program and writes a trace of it.
struct Producer {
    std::string_view name;   ///< As `--with` takes it.
    std::string_view title;  ///< As a sentence has it.
    std::span<const std::string_view> executables;
    const char* variable;  ///< Of the environment, which may name the executable.
    std::string_view source;
    std::string_view trace_file;

    /// Fails, with the cure, if it could not run the program.
    void (*check)(const Executable& program);
    /// Writes its configuration.
    Launch (*prepare)(const Job& job);
    /// Runs after the producer has ended, and before the indexer looks for the machine's
    /// description. `log` is the end of what the producer printed.
    Outcome (*conclude)(const Job& job, const ProcessEnd& ending, std::string_view log);
};

/// What `--with` can name.
struct Tool {
    std::string_view name;
    /// Null for the model and for perf: see `record_on_model` and `record_samples`.
    const Producer* producer;

    /// Its executable. Fails with how to get it.
    [[nodiscard]] Path find() const;
};
std::span<const Tool> all_tools();
const Tool& tool_named(std::string_view name);
/// "model|onikiri|gem5|perf".
std::string producer_names();

/// From the option, else the environment, else PATH.
Path find_simulator(const Producer& producer, const std::optional<std::string>& option);

/// The program's arguments, escaped for our start-up code if any has a byte that is not
/// `is_plain` or is empty. Nothing if they need that and the program cannot decode them.
std::optional<Words> passable_arguments(const Job& job, bool (*is_plain)(u8 byte));

/// The last lines of `log` that say anything.
std::string last_lines(std::string_view log, size_t count);

/// Two kinds of `Outcome::failure`.
std::string with_last_words(std::string_view what, std::string_view log);
std::string nothing_simulated(const RecordRequest& request);

}  // namespace cycleprof
