// Turns the stream of our Valgrind tool into a trace, and times it on a model.
#pragma once

#include <functional>
#include <memory>

#include "stream/items.h"
#include "stream/schedule.h"
#include "trace/machine.h"
#include "trace/record.h"
#include "trace/trace_info.h"

namespace cycleprof {

struct StreamPlan {
    Machine machine;
    Schedule::Plan schedule;
    std::optional<u64> limit;  ///< In instructions after the warm-up, and within `function`.
    std::string function;      ///< Whose calls alone are timed, if it is not empty.
    std::vector<std::string> allocators;
    /// Asked now and then. If it says yes, the trace ends there.
    std::function<bool()> must_stop;
};

struct StreamOutcome {
    enum class End : u8 {
        exit,    ///< Of the program's own accord.
        signal,  ///< Valgrind saw it die.
        limit,
        stopped,   ///< See `must_stop`.
        replaced,  ///< Another program follows in the stream.
        cut,
    };

    End end = End::cut;
    bool has_started = false;
    u64 instructions = 0;
    u64 forks = 0;
    std::string last_exec;  ///< The path, if the stream ends in an `exec`.
    bool has_function = false;
    /// Where it died: "main in prog", and the bytes there.
    std::string last_place;
    std::string last_code;
    /// It has no windows if nothing was timed.
    TraceInfo trace;
};

/// Reads the programs of one process, each into a trace of its own.
class StreamReader {
public:
    explicit StreamReader(ChunkSource& source);
    ~StreamReader();

    /// Of the next program. Call it again only after one that was `replaced`.
    StreamOutcome read(StreamPlan plan, RecordSink& sink);

private:
    std::unique_ptr<class ReadAhead> source_;
};

}  // namespace cycleprof
