#include <deque>

#include "base/error.h"
#include "export/sample_json.h"
#include "samples/query/queries.h"
#include "session.h"

namespace cycleprof {
namespace {

using Name = const std::string&;

using Need = SampleSelection::Need;

/// Binds a function of a selection and further arguments as a method whose last is the options.
template <typename... Arguments, typename Function>
auto sampled_query(Function function, Need need = Need::nothing) {
    return [=](Session& self, Arguments... arguments, const SampleOptions& options) {
        return self.use([&](Profile&, Progress& progress) {
            SampleSelection selection(self.samples(), options, progress, need);
            return to_json(function(selection, arguments...));
        });
    };
}

using Locations = const std::vector<PyLocation>&;

SampleReport list_code(SampleSelection& selection, const std::vector<PySpan>& spans,
                       Locations known, Locations asked) {
    const auto all_of = [&](const auto& items, auto convert) {
        std::vector<decltype(convert(selection.run().profile(), items.front()))> all;
        all.reserve(items.size());
        for (const auto& item : items) all.push_back(convert(selection.run().profile(), item));
        return all;
    };
    return sampled_code(selection, all_of(spans, span_from), all_of(known, location_from),
                        all_of(asked, location_from));
}

std::string sampled_diff(const std::vector<Session*>& sessions, const SampleOptions& options) {
    if (sessions.size() < 2 || std::ranges::count(sessions, nullptr) != 0)
        fail("A comparison takes two runs or more.");
    return sessions.front()->use([&](Profile&, Progress& progress) {
        std::deque<Profile> profiles;
        std::deque<SampledRun> runs;
        std::vector<const SampledRun*> all;
        all.reserve(sessions.size());
        for (const Session* session : sessions)
            all.push_back(&runs.emplace_back(profiles.emplace_back(session->plain_profile())));
        return to_json(compare_samples(all, options, progress));
    });
}

}  // namespace

void bind_samples(py::module_& module, py::class_<Session>& session) {
    using Time = std::optional<u64>;
    py::class_<SampleOptions>(module, "SampleOptions")
        .def(py::init<std::string, std::optional<u32>, Time, Time, size_t, bool>(), "event"_a = "",
             "thread"_a = py::none(), "from_ns"_a = py::none(), "to_ns"_a = py::none(),
             "limit"_a = SampleOptions{}.limit, "misses_only"_a = false);
    session.def_property_readonly("is_sampled", &Session::is_sampled)
        .def("sampled_summary", sampled_query<>(summarise_samples))
        .def("sampled_top", sampled_query<Name, Name>(rank_samples))
        .def("sampled_objects", sampled_query<Name, Name>(rank_samples, Need::addresses))
        .def("sampled_line", sampled_query<const SourceLine&>(sampled_line))
        .def("sampled_instruction",
             sampled_query<PyLocation>([](SampleSelection& it, PyLocation pc) {
                 return sampled_instruction(it, location_from(it.run().profile(), pc));
             }))
        .def("sampled_function", sampled_query<const FunctionChoice&>(sampled_function))
        .def("sampled_var", sampled_query<const Target&, Name>(sampled_var, Need::addresses))
        .def("sampled_source", sampled_query<const SourceLine&, std::optional<u32>, bool>(
                                   [](SampleSelection& it, const SourceLine& line,
                                      std::optional<u32> last, bool whole) {
                                       return sampled_source(it, line, {last, whole});
                                   }))
        .def("sampled_code",
             sampled_query<const std::vector<PySpan>&, Locations, Locations>(list_code));
    module.def("sampled_diff", sampled_diff);
}

}  // namespace cycleprof
