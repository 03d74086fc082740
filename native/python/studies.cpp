#include "base/error.h"
#include "export/jumps_json.h"
#include "export/output.h"
#include "export/report_json.h"
#include "export/study_json.h"
#include "query/calls/regions.h"
#include "readers/machine_file.h"
#include "session.h"
#include "trace/machine_keys.h"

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
        .def("region_of_instructions", region<Name, u64, u64>(region_of_instructions))
        .def("region_of_calls", region<Name, const FunctionChoice&>(region_of_calls))
        .def("region_between", region<Name, Numbers, Numbers>([](const Selection& it, Name name,
                                                                 Numbers from, Numbers to) {
                 return region_between(it, name, addresses(from), addresses(to));
             }));
}

void bind_hypothesis(py::module_& module) {
    using Words = std::vector<std::string>;
    using Change = std::tuple<u8, std::string, std::vector<ObjectId>, u64, Words>;
    py::class_<Hypothesis>(module, "Hypothesis")
        .def(py::init([](std::vector<Target> objects, std::vector<OpId> hitting,
                         std::vector<OpId> predicted, const std::vector<Change>& layouts,
                         const std::optional<std::string>& machine, Words settings,
                         const Words& perfect, std::string sweep, bool is_from_scratch) {
                 Hypothesis it{
                     .favours = {std::move(objects), std::move(hitting), std::move(predicted)},
                     .settings = std::move(settings),
                     .sweep = std::move(sweep),
                     .is_from_scratch = is_from_scratch};
                 for (const auto& [kind, subject, ids, bytes, names] : layouts)
                     it.layouts.push_back(
                         {static_cast<LayoutChange::Kind>(kind), subject, ids, bytes, names});
                 if (machine) it.machine = load_machine(*machine);
                 for (const std::string& part : perfect)
                     it.settings.push_back(setting_for_perfect(part));
                 return it;
             }),
             "hit"_a, "hit_ops"_a, "predicted_ops"_a, "layouts"_a, "machine"_a, "settings"_a,
             "perfect"_a, "sweep"_a, "from_scratch"_a);
    module.def("machine_names", [] {
        Words names;
        for (const BundledMachine& it : bundled_machines()) names.emplace_back(it.name);
        return names;
    });
}

}  // namespace

void bind_studies(py::module_& module, py::class_<Session>& session) {
    bind_hypothesis(module);
    bind_regions(session);
    session
        .def(
            "stat",
            query<std::optional<double>, Name>([](Selection& it, std::optional<double> hertz,
                                                  Name source) {
                return report_stat(it, hertz ? std::optional(Clock{*hertz, source}) : std::nullopt);
            }))
        .def("jumps", query<const std::vector<OpId>&>(report_jumps))
        .def("whatif", query<const Hypothesis&>(what_if))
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
