#include "samples/time_window.h"
#include "session.h"

namespace cycleprof {
namespace {

using Name = const std::string&;

/// Binds a scanner's question as a method whose last argument is the options.
template <typename... Operands>
auto question(std::string (Scanner::*ask)(Scanner::Query, Operands...) const) {
    return [ask](Session& self, Operands... operands, const Options& options) {
        return self.use([&](Profile&, Progress& progress) {
            return (self.scanner().*ask)({options, progress}, operands...);
        });
    };
}

std::string instruction(Session& self, PyLocation pc, const Options& options) {
    return self.use([&](Profile& profile, Progress& progress) {
        return self.scanner().instruction({options, progress}, location_from(profile, pc));
    });
}

std::string source(Session& self, const SourceLine& line, std::optional<u32> last, bool whole,
                   const Options& options) {
    return question(&Scanner::source)(self, line, {last, whole}, options);
}

std::string instructions(Session& self, const std::vector<PySpan>& spans,
                         const std::map<PyLocation, std::string>& texts,
                         const std::vector<PyLocation>& asked, const Options& options) {
    return self.use([&](Profile& profile, Progress& progress) {
        CodeToList code;
        for (const PySpan& span : spans) code.spans.push_back(span_from(profile, span));
        for (const auto& [pc, text] : texts) code.texts.emplace(location_from(profile, pc), text);
        for (const PyLocation& pc : asked) code.asked.insert(location_from(profile, pc));
        return self.scanner().instructions({options, progress}, code);
    });
}

std::string diff(const std::vector<std::pair<Session*, Options>>& sessions) {
    if (sessions.size() < 2 ||
        std::ranges::count(sessions, nullptr, [](const auto& it) { return it.first; }) != 0)
        fail("A comparison takes two runs or more.");
    Session& baseline = *sessions.front().first;
    return baseline.use([&](Profile&, Progress& progress) {
        std::vector<ComparedRun> runs;
        runs.reserve(sessions.size());
        for (const auto& [session, options] : sessions)
            runs.push_back({session->plain_profile(), options});
        return baseline.scanner().diff(runs, progress);
    });
}

}  // namespace

void bind_queries(py::module_& module, py::class_<Session>& session) {
    session.def("summary", question(&Scanner::summary))
        .def("top", question(&Scanner::top))
        .def("line", question(&Scanner::line))
        .def("instruction", instruction)
        .def("function", question(&Scanner::function))
        .def("var", question(&Scanner::var))
        .def("source", source)
        .def("instructions", instructions)
        .def("sort_keys",
             [](const Session& self, Name subject) { return self.scanner().sort_keys(subject); });
    module.def("diff", diff);
    module.def("recorded_program", [](const std::string& index) -> py::object {
        const std::optional<Path> program = recorded_program(index);
        return program ? py::object(py::bytes(program->string())) : py::none();
    });
    module.def("time_window", [](Name typed) { return parse_time_window("-time", typed); });
}

}  // namespace cycleprof
