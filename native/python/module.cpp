// The module `cycleprof._native`; gdbext/cycleprof/_native.pyi documents it. Results cross as JSON.
#include "base/error.h"
#include "base/text.h"
#include "export/figures_json.h"
#include "export/json.h"
#include "query/line.h"
#include "query/moment.h"
#include "query/names.h"
#include "query/top.h"
#include "query/types.h"
#include "session.h"

namespace cycleprof {
namespace {

using Name = const std::string&;
using Span = std::pair<u64, u64>;

std::optional<Layout> layout_from(const std::optional<std::string>& text) {
    return text ? std::optional(layout_from_text(*text)) : std::nullopt;
}

Span span_of(AddressRange range) { return {range.start.value, range.size}; }

AddressRange range_from(Span span) {
    if (span.second == 0 || span.first + span.second < span.first ||
        span.second >= Layout::unbounded)
        fail("{:#x},+{} is not a range of addresses.", span.first, span.second);
    return {{span.first}, span.second};
}

void bind_arguments(py::module_& module) {
    py::class_<Region, std::shared_ptr<Region>>(module, "Region")
        .def_property_readonly("description",
                               [](const Region& it) { return to_python(it.description); })
        .def_property_readonly("is_empty",
                               [](const Region& it) { return it.records && it.passes == 0; });
    py::class_<Options>(module, "Options")
        .def(py::init([](std::optional<i64> first, std::optional<i64> last,
                         std::optional<u32> thread, size_t limit, bool misses,
                         std::optional<u64> now, std::shared_ptr<Region> focus, std::string event,
                         std::optional<u64> from_ns, std::optional<u64> to_ns, bool keeps_skid) {
                 const auto cycle = [](std::optional<i64> number) {
                     return number ? std::optional(Cycle{*number}) : std::nullopt;
                 };
                 return Options{
                     cycle(first),     cycle(last),
                     thread,           limit,
                     misses,           now ? std::optional(RecordIndex{*now}) : std::nullopt,
                     std::move(focus), std::move(event),
                     from_ns,          to_ns,
                     keeps_skid};
             }),
             "first_cycle"_a = py::none(), "last_cycle"_a = py::none(), "thread"_a = py::none(),
             "limit"_a = Options{}.limit, "misses_only"_a = false, "now"_a = py::none(),
             "focus"_a = py::none(), "event"_a = "", "from_ns"_a = py::none(),
             "to_ns"_a = py::none(), "keeps_skid"_a = false);
    py::class_<LiveBlock>(module, "Block")

        .def_property_readonly("span", [](const LiveBlock& it) { return span_of(it.range); })
        .def_property_readonly("lifetime", [](const LiveBlock& it) {
            return std::pair(it.born.value, it.released.value);
        });
    py::class_<Target>(module, "Target")
        .def(py::init([](std::string name, std::vector<ObjectId> objects, std::optional<Span> span,
                         bool is_static, const std::optional<std::string>& layout,
                         std::optional<LiveBlock> block) {
                 return Target{std::move(name),
                               std::move(objects),
                               span ? std::optional(range_from(*span)) : std::nullopt,
                               is_static,
                               block,
                               layout_from(layout)};
             }),
             "name"_a = "", "objects"_a = std::vector<ObjectId>{}, "span"_a = py::none(),
             "is_static"_a = false, "layout"_a = py::none(), "block"_a = py::none());
    py::class_<SourceLine>(module, "Line")
        .def_readonly("number", &SourceLine::line)
        .def_property_readonly("path",
                               [](const SourceLine& it) { return py::bytes(it.file.full_path); })
        .def_property_readonly("label", [](const SourceLine& it) {
            return to_python(short_place(it.file.path, it.line));
        });
}

void bind_moments(py::class_<Session>& session) {
    session
        .def("stop", lookup<u64, u64>([](Profile& profile, u64 position, u64 subject) {
                 return to_json(report_stop(profile, {position}, {subject}), profile.index());
             }))
        .def("pipeline", lookup<u64, size_t>([](Profile& profile, u64 position, size_t count) {
                 return to_json(report_pipeline(profile, {position}, count), profile.index());
             }))
        .def("block_at", lookup<u64, u64>([](Profile& profile, u64 address, u64 position) {
                 return block_at(profile, {address}, {position});
             }))
        .def("symbol_at", lookup<u64>([](Profile& profile, u64 address) {
                 const std::optional<NamedRange> symbol = symbol_at(profile, {address});
                 return symbol ? std::optional(std::pair(symbol->name, span_of(symbol->range)))
                               : std::nullopt;
             }))
        .def("require_full_trace",
             lookup<const std::string&>([](Profile& profile, const auto& who) {
                 require_full_trace(profile.index(), who);
                 return std::nullopt;
             }))

        .def("index_path", lookup<>([](Profile& profile) {
                 const std::string path = profile.index().records().file().lasting_path();
                 return std::vector<u8>(path.begin(), path.end());
             }));
}

void bind_lookups(py::class_<Session>& session) {
    session.def("find_sites", lookup<const SourceLine&>(find_sites))
        .def("find_objects", lookup<Name>([](Profile& profile, Name name) {
                 return to_json(find_objects(profile, name));
             }))
        .def("find_symbol", lookup<Name>([](Profile& profile, Name name) {
                 const std::optional<AddressRange> range = find_symbol(profile, name);
                 return range ? std::optional(span_of(*range)) : std::nullopt;
             }))
        .def("source_path", lookup<Name>([](Profile& profile, Name file) {
                 const std::string path = full_path_of(profile.index(), file);
                 return std::vector<u8>(path.begin(), path.end());
             }))
        .def("find_type", lookup<Name>(find_type))
        .def("type_names", lookup<>(type_names))
        .def("set_type",
             lookup<const std::vector<ObjectId>&, Name>(
                 [](Profile& profile, const std::vector<ObjectId>& objects, Name layout) {
                     profile.set_type(objects, layout_from_text(layout));
                     return std::nullopt;
                 }))
        .def("object_names", lookup<>(object_names))
        .def("namesake_files", lookup<>(namesake_files))
        .def("explain_local", lookup<Name>(explain_local))
        .def("gdb_architecture", lookup<>([](Profile& profile) {
                 const Isa* isa = profile.has_program() ? profile.program().elf().isa() : nullptr;
                 return isa == nullptr ? std::nullopt : std::optional(isa->gdb.architecture);
             }))
        .def("name_range",
             lookup<Name, Span, const std::optional<std::string>&>(
                 [](Profile& profile, Name name, Span span,
                    const std::optional<std::string>& layout) {
                     profile.name_range({name, range_from(span), layout_from(layout)});
                     return std::nullopt;
                 }))
        .def("forget_range", lookup<Name>([](Profile& profile, Name name) {
                 profile.forget_range(name);
                 return std::nullopt;
             }))
        .def("take_ranges_from",
             [](Session& self, Session& other) {
                 const auto ranges =
                     other.use([](Profile& profile, Progress&) { return profile.user_ranges(); });
                 self.use([&](Profile& profile, Progress&) {
                     for (const UserRange& range : ranges) profile.name_range(range);
                     return std::nullopt;
                 });
             })
        .def("named_ranges", lookup<>([](Profile& profile) {
                 std::vector<std::tuple<std::string, u64, u64, std::string>> ranges;
                 for (const auto& [name, range, layout] : profile.user_ranges())
                     ranges.emplace_back(name, range.start.value, range.size,
                                         layout ? layout->full_type() : "");
                 return ranges;
             }));
}

}  // namespace

PYBIND11_MODULE(_native, module) {
    static const py::handle error_type = py::exception<Error>(module, "Error").release();
    py::register_local_exception_translator(
        [](std::exception_ptr thrown) {  // NOLINT(performance-unnecessary-value-param)
            try {
                if (thrown) std::rethrow_exception(thrown);
            } catch (const Error& error) {
                PyErr_SetObject(error_type.ptr(), to_python(error.what()).ptr());
            }
        });
    bind_arguments(module);
    module.def("sort_keys", sort_keys);
    py::class_<Session> session(module, "Session");
    session
        .def(py::init<const std::string&, const std::optional<std::string>&,
                      const std::optional<std::string>&, std::optional<std::vector<std::string>>,
                      std::optional<std::vector<std::string>>, py::object,
                      const std::optional<std::string>&, const std::vector<std::string>&,
                      const std::vector<std::string>&, const std::optional<std::string>&,
                      const std::optional<std::string>&>(),
             "trace"_a, "elf"_a = py::none(), "config"_a = py::none(), "settings"_a = py::none(),
             "allocators"_a = py::none(), "show_progress"_a = py::none(), "mapping"_a = py::none(),
             "other_elves"_a = py::list(), "more_traces"_a = py::list(), "sysroot"_a = py::none(),
             "machine"_a = py::none())
        .def_property_readonly(
            "is_sampled", [](const Session& self) { return self.index().records().is_sampled(); })
        .def_property_readonly("opening_warnings", [](const Session& self) {
            py::list warnings;
            for (const std::string& warning : self.opening_warnings())
                warnings.append(to_python(warning));
            return warnings;
        });
    bind_code(module, session);
    bind_queries(module, session);
    bind_accesses(session);
    bind_lookups(session);
    bind_moments(session);
    bind_studies(module, session);
    module.def("figures", &figures_json);
}

}  // namespace cycleprof
