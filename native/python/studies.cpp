#include <deque>

#include "base/error.h"
#include "export/output.h"
#include "export/report_json.h"
#include "export/study_json.h"
#include "query/calls/regions.h"
#include "query/rows.h"
#include "session.h"

namespace cycleprof {
namespace {

using Name = const std::string&;
using Numbers = const std::vector<u64>&;

std::vector<std::pair<u64, u64>> spans(const std::vector<AddressRange>& ranges) {
    std::vector<std::pair<u64, u64>> all;
    all.reserve(ranges.size());
    for (const AddressRange range : ranges) all.emplace_back(range.start.value, range.size);
    return all;
}

/// Binds a function of a selection and further arguments as a method whose last is the options.
template <typename... Arguments, typename Function>
auto query(Function function) {
    return [function](Session& self, Arguments... arguments, const Options& options) {
        return self.answer(options, [&](Selection& it) { return function(it, arguments...); });
    };
}

template <typename... Arguments, typename Function>
auto region(Function function) {
    return [function](Session& self, Arguments... arguments, const Options& options) {
        return self.use([&](Profile& profile, Progress& progress) {
            return std::make_shared<Region>(
                function(Selection(profile, options, progress), arguments...));
        });
    };
}

std::string diff(const std::vector<std::pair<Session*, Options>>& runs) {
    if (runs.size() < 2 ||
        std::ranges::count(runs, nullptr, [](const auto& it) { return it.first; }) != 0)
        fail("A comparison takes two runs or more.");
    return runs.front().first->use([&](Profile&, Progress& progress) {
        std::deque<Profile> profiles;
        std::deque<Selection> selections;
        std::vector<Selection*> all;
        all.reserve(runs.size());
        for (const auto& [session, options] : runs)
            all.push_back(&selections.emplace_back(profiles.emplace_back(session->plain_profile()),
                                                   options, progress));
        return to_json(compare(all));
    });
}

void bind_functions(py::module_& module, py::class_<Session>& session) {
    py::class_<FunctionChoice>(module, "Function")
        .def(py::init([](Name name) { return FunctionChoice{name}; }))
        .def_property_readonly("name", [](const FunctionChoice& it) { return to_python(it.name); })
        .def_property_readonly("has_run",
                               [](const FunctionChoice& it) { return !it.routines.empty(); });
    session.def("find_function", lookup<Name>(find_function))
        .def("caveat_on_function", lookup<Name>(caveat_on_function))
        .def("function_at",
             lookup<u64>([](Profile& profile, u64 pc) { return function_at(profile, {pc}); }))
        .def("function_of_line", lookup<const SourceLine&>(function_of_line))
        .def("function_names", lookup<>(function_names))
        .def("definition_of", lookup<const FunctionChoice&>(definition_line))
        .def("function", query<const FunctionChoice&>(report_function))
        .def("region", region<Name>(region_of))
        .def("region_of_calls", region<Name, const FunctionChoice&>(region_of_calls))
        .def("region_between", region<Name, Numbers, Numbers>([](const Selection& it, Name name,
                                                                 Numbers from, Numbers to) {
                 return region_between(it, name, addresses(from), addresses(to));
             }));
}

void bind_listings(py::class_<Session>& session) {
    session
        .def("source",
             query<const SourceLine&, std::optional<u32>, bool>(
                 [](Selection& it, const SourceLine& line, std::optional<u32> last, bool whole) {
                     return list_source(it, line, {last, whole});
                 }))
        .def("instructions", query<Numbers>([](Selection& it, Numbers pcs) {
                 return list_instructions(it, addresses(pcs));
             }))
        .def("code_around",
             lookup<const std::vector<OpId>&>([](Profile& profile, const std::vector<OpId>& ops) {
                 return spans(code_around(profile, ops));
             }))
        .def("code_of",
             lookup<const FunctionChoice&>([](Profile& profile, const FunctionChoice& function) {
                 return spans(code_of(profile, function.routines));
             }))
        .def("pcs_of",
             lookup<const std::vector<OpId>&>([](Profile& profile, const std::vector<OpId>& ops) {
                 std::vector<u64> pcs;
                 for (const OpId op : ops)
                     if (op < profile.index().ops().size() && !foreign_thread(profile.index(), op))
                         pcs.push_back(profile.index().ops()[op].pc.value);
                 return pcs;
             }))
        .def("ops_at", lookup<u64, u64>([](Profile& profile, u64 start, u64 size) {
                 return ops_in(profile.index(), {{start}, size});
             }));
}

}  // namespace

void bind_studies(py::module_& module, py::class_<Session>& session) {
    using Ops = const std::vector<OpId>&;
    bind_functions(module, session);
    bind_listings(session);
    session
        .def(
            "stat",
            query<std::optional<double>, Name>([](Selection& it, std::optional<double> hertz,
                                                  Name source) {
                return report_stat(it, hertz ? std::optional(Clock{*hertz, source}) : std::nullopt);
            }))
        .def("whatif",
             query<const std::vector<Target>&, Ops, Ops>(
                 [](Selection& it, const std::vector<Target>& object, Ops hitting, Ops predicted) {
                     return what_if(it, {object, hitting, predicted});
                 }))
        .def("why", query<std::array<double, 4>>([](Selection& it, std::array<double, 4> shares) {
                 return search_for_bottlenecks(it, {shares[0], shares[1], shares[2], shares[3]});
             }));
    session.def("report", [](Session& self, std::array<double, 4> shares, const Options& options) {
        return self.use([&](const Profile& profile, Progress& progress) {
            return report_json(Selection(profile, options, progress),
                               {shares[0], shares[1], shares[2], shares[3]});
        });
    });
    module.def("write_file", [](Name path, Name text) {
        protect_inputs(path, {});
        Output output(path);
        output.write(text);
        output.finish();
    });
    module.def("diff", diff);
}

}  // namespace cycleprof
