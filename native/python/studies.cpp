#include "base/error.h"
#include "export/output.h"
#include "export/report_json.h"
#include "export/study_json.h"
#include "query/calls/regions.h"
#include "session.h"

namespace cycleprof {
namespace {

using Name = const std::string&;
using Numbers = const std::vector<u64>&;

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

void bind_regions(py::class_<Session>& session) {
    session.def("region", region<Name>(region_of))
        .def("region_of_calls", region<Name, const FunctionChoice&>(region_of_calls))
        .def("region_between", region<Name, Numbers, Numbers>([](const Selection& it, Name name,
                                                                 Numbers from, Numbers to) {
                 return region_between(it, name, addresses(from), addresses(to));
             }));
}

}  // namespace

void bind_studies(py::module_& module, py::class_<Session>& session) {
    using Ops = const std::vector<OpId>&;
    bind_regions(session);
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
}

}  // namespace cycleprof
