#include "questions.h"

#include "base/error.h"
#include "export/report_json.h"
#include "export/sample_json.h"
#include "query/moment.h"
#include "query/stat.h"
#include "query/whatif/whatif.h"
#include "samples/query/queries.h"

namespace cycleprof::fuzz {
namespace {

template <typename Question>
void ask(Question question) {
    try {
        question();
    } catch (const DamagedIndex&) {
        throw;
    } catch (const Error&) {
        return;
    }
}

void ask_of_samples(const Profile& profile) {
    Progress progress;
    const SampledRun run(profile);
    SampleSelection all(run, {}, progress);
    ask([&] { to_json(summarise_samples(all)); });
    for (const char* subject : {"lines", "functions", "insns", "vars"})
        ask([&] { to_json(rank_samples(all, subject, "")); });
    ask([&] { to_json(sampled_function(all, {.routines = {0}})); });
    ask([&] { to_json(sampled_var(all, {.objects = {0}}, "")); });
}

void ask_of_trace(const Profile& profile, Depth depth) {
    Progress progress;
    const Index& index = profile.index();
    Selection all(profile, {}, progress);
    if (depth == Depth::report) ask([&] { report_json(all, {}); });
    ask([&] { report_stat(all, std::nullopt); });
    ask([&] { what_if(all, {{.hitting = {0}}}); });
    ask([&] { what_if(all, {{.predicted = {0}}}); });
    ask([&] {
        what_if(all, {.layouts = {{.objects = {0}, .bytes = 8}}, .is_from_scratch = true});
    });
    ask([&] {
        Selection later(profile, {.from = index.trace().first_cycle + 1}, progress);
        report_stat(later, std::nullopt);
    });
    const RecordIndex middle{index.records().blocks().front().count / 2};
    ask([&] { report_stop(profile, middle, middle); });
    ask([&] { report_pipeline(profile, middle, 8); });
    ask([&] { block_at(profile, {0}, middle); });
}

}  // namespace

void ask_questions(const Profile& profile, Depth depth) {
    ask([&] {
        profile.index().records().is_sampled() ? ask_of_samples(profile)
                                               : ask_of_trace(profile, depth);
    });
}

}  // namespace cycleprof::fuzz
