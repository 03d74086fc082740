#include "stream/read_stream.h"

#include "stream/follower.h"
#include "stream/read_ahead.h"

namespace cycleprof {

StreamReader::StreamReader(ChunkSource& source) : source_(std::make_unique<ReadAhead>(source)) {}
StreamReader::~StreamReader() = default;

StreamOutcome StreamReader::read(StreamPlan plan, RecordSink& sink) {
    using enum StreamOutcome::End;
    Schedule::Plan& schedule = plan.schedule;
    if (!schedule.is_whole && schedule.skip == 0 && !plan.limit && plan.function.empty())
        schedule.is_known_to_be_long =
            source_->is_longer_than(Schedule::short_run + schedule.warm_up);

    ModelledTiming timing(plan.machine, sink, {.is_complete = true});
    const auto follower = std::make_unique<ProgramFollower>(plan, timing);
    for (bool is_first = true; !follower->is_done(); is_first = false) {
        if (plan.must_stop && plan.must_stop()) return follower->finish(stopped);
        const std::optional<StreamChunk> chunk = source_->next();
        if (!chunk) break;
        if (!is_first && starts_a_program(*chunk)) {
            source_->put_back();
            return follower->finish(replaced);
        }
        follower->read(*chunk);
    }
    return follower->finish(cut);
}

}  // namespace cycleprof
