#include "query/calls/routines.h"
#include "query/line.h"
#include "query/listing.h"
#include "query/locations.h"
#include "query/rows.h"
#include "session.h"

namespace cycleprof {
namespace {

using Name = const std::string&;
using Ops = const std::vector<OpId>&;

std::vector<PySpan> python_spans(const std::vector<CodeSpan>& spans) {
    std::vector<PySpan> all;
    all.reserve(spans.size());
    for (const auto& [module, range] : spans)
        all.emplace_back(module, range.start.value, range.size);
    return all;
}

void bind_modules(py::class_<Session>& session) {
    session
        .def("module_names",
             [](Session& self) {
                 py::list names;
                 for (const Module& module :
                      self.use([](Profile& profile, Progress&) { return profile.modules().all(); }))
                     names.append(to_python(module.name));
                 return names;
             })
        .def("sysroot", lookup<>([](Profile& profile) {
                 const std::string path = profile.modules().sysroot();
                 return std::vector<u8>(path.begin(), path.end());
             }))
        .def("module_holding", lookup<u64>([](Profile& profile, u64 address) {
                 return module_holding(profile, {address});
             }))
        .def(
            "program_text", lookup<>([](Profile& profile) -> std::optional<std::pair<u64, u64>> {
                const LoadedFile file = profile.modules().file(main_module);
                if (!profile.has_program() || !file || (!file.elf().is_movable() && file.bias == 0))
                    return std::nullopt;
                const std::vector<NamedRange>& sections = file.elf().sections();
                const auto text = std::ranges::find(sections, ".text", &NamedRange::name);
                if (text == sections.end()) return std::nullopt;
                return std::pair(text->range.start.value, file.in_process(text->range.start).value);
            }))
        .def("locate",
             [](Session& self, Name module, u64 address) {
                 return self.use([&](Profile& profile, Progress&) {
                     const std::optional<Location> found =
                         locate(profile, module, {address}, self.scanner().shown_addresses());
                     return found ? std::optional(PyLocation{found->module, found->address.value})
                                  : std::nullopt;
                 });
             })
        .def("instruction_texts", lookup<PySpan>([](Profile& profile, PySpan code) {
                 std::map<u64, std::string> texts;
                 for (const auto& [pc, text] : instruction_texts(profile, span_from(profile, code)))
                     texts.emplace(pc.value, text);
                 return texts;
             }));
}

void bind_lines(py::class_<Session>& session) {
    session
        .def("find_line", lookup<Name, u32, std::optional<u64>>(
                              [](Profile& profile, Name file, u32 line, std::optional<u64> near) {
                                  return find_line(
                                      profile, file, line,
                                      near ? std::optional(Address{*near}) : std::nullopt);
                              }))
        .def("line_at", lookup<PyLocation>([](Profile& profile, PyLocation pc) {
                 return line_at(profile, location_from(profile, pc));
             }))
        .def("ops_of_line", lookup<const SourceLine&>(ops_of_line))
        .def("code_around", lookup<Ops>([](Profile& profile, Ops ops) {
                 return python_spans(code_around(profile, ops));
             }))
        .def("pcs_of", lookup<Ops>([](Profile& profile, Ops ops) {
                 const Index& index = profile.index();
                 std::vector<PyLocation> pcs;
                 for (const OpId op : ops)
                     if (op < index.ops().size() && !foreign_thread(index, op))
                         pcs.emplace_back(index.ops()[op].module, index.ops()[op].pc.value);
                 return pcs;
             }))
        .def("ops_at", lookup<PySpan>([](Profile& profile, PySpan code) {
                 return ops_in(profile.index(), span_from(profile, code));
             }));
}

}  // namespace

void bind_code(py::module_& module, py::class_<Session>& session) {
    module.attr("MAIN_MODULE") = main_module;
    bind_modules(session);
    bind_lines(session);
    py::class_<FunctionChoice>(module, "Function")
        .def(py::init([](Name name) { return FunctionChoice{name}; }))
        .def_property_readonly("name", [](const FunctionChoice& it) { return to_python(it.name); })
        .def_property_readonly("has_run",
                               [](const FunctionChoice& it) { return !it.routines.empty(); });
    session.def("find_function", lookup<Name>(find_function))
        .def("caveat_on_function", lookup<Name>(caveat_on_function))
        .def("function_at", lookup<PyLocation>([](Profile& profile, PyLocation pc) {
                 return function_at(profile, location_from(profile, pc));
             }))
        .def("function_of_line", lookup<const SourceLine&>(function_of_line))
        .def("function_names", lookup<>(function_names))
        .def("definition_of", lookup<const FunctionChoice&>(definition_line))
        .def("code_of",
             lookup<const FunctionChoice&>([](Profile& profile, const FunctionChoice& function) {
                 return python_spans(code_of(profile, function.routines));
             }));
}

}  // namespace cycleprof
