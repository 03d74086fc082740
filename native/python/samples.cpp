#include <deque>

#include "base/error.h"
#include "export/sample_json.h"
#include "query/line.h"
#include "samples/query/lookup.h"
#include "samples/query/queries.h"
#include "session.h"

namespace cycleprof {
namespace {

using Name = const std::string&;
using Numbers = const std::vector<u64>&;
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

template <typename... Arguments, typename Function>
auto sampled_lookup(Function function) {
    return [function](Session& self, Arguments... arguments) {
        return self.use(
            [&](Profile&, Progress&) { return function(self.samples(), arguments...); });
    };
}

SampleReport list_code(SampleSelection& selection, const std::vector<std::pair<u64, u64>>& spans,
                       Numbers known, Numbers asked) {
    std::vector<AddressRange> code;
    code.reserve(spans.size());
    for (const auto& [start, size] : spans) code.push_back({{start}, size});
    return sampled_code(selection, code, addresses(known), addresses(asked));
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
        .def("sampled_instruction", sampled_query<u64>([](SampleSelection& it, u64 pc) {
                 return sampled_instruction(it, {pc});
             }))
        .def("sampled_function", sampled_query<const FunctionChoice&>(sampled_function))
        .def("sampled_var", sampled_query<const Target&, Name>(sampled_var, Need::addresses))
        .def("sampled_source", sampled_query<const SourceLine&, std::optional<u32>, bool>(
                                   [](SampleSelection& it, const SourceLine& line,
                                      std::optional<u32> last, bool whole) {
                                       return sampled_source(it, line, {last, whole});
                                   }))
        .def("sampled_code",
             sampled_query<const std::vector<std::pair<u64, u64>>&, Numbers, Numbers>(list_code))
        .def("sampled_pc", sampled_lookup<Name, u64>([](const SampledRun& run, Name name, u64 pc) {
                 return find_sampled_pc(run, name, {pc}).value;
             }))
        .def("sampled_ops_of_line",
             sampled_lookup<const SourceLine&>([](const SampledRun& run, const SourceLine& line) {
                 return ops_of_line(profile_with_file(run, line.file.full_path), line);
             }))
        .def("sampled_line_at", sampled_lookup<u64>([](const SampledRun& run, u64 pc) {
                 return sampled_line_at(run, {pc});
             }))
        .def("sampled_function_at", sampled_lookup<u64>([](const SampledRun& run, u64 pc) {
                 return sampled_function_at(run, {pc});
             }))
        .def("sampled_instruction_text",
             sampled_lookup<Name, u64>([](const SampledRun& run, Name name, u64 pc) {
                 return instruction_text(run, name, {pc});
             }))
        .def("module_names",
             [](Session& self) {
                 py::list names;
                 for (u32 image = 0; image < self.samples().image_count(); ++image)
                     names.append(to_python(self.samples().image_name(image)));
                 return names;
             })
        .def("find_sampled_function", sampled_lookup<Name>(find_sampled_function))
        .def("find_sampled_line",
             sampled_lookup<Name, u32>([](const SampledRun& run, Name file, u32 line) {
                 return find_line(profile_with_file(run, file), file, line, std::nullopt);
             }));
    module.def("sampled_diff", sampled_diff);
}

}  // namespace cycleprof
