// Single accesses as a table. There may be millions, so they cross as columns and not as JSON.
#include "query/accesses.h"

#include <fmt/format.h>

#include <unordered_map>

#include "base/error.h"
#include "base/text.h"
#include "export/json_parts.h"
#include "session.h"

namespace cycleprof {
namespace {

/// A number, a flag, or the place of a text among the table's.
using Cell = std::optional<u64>;

/// Each text is kept once, and becomes one Python string however many rows have it.
class Texts {
public:
    Cell operator()(const std::optional<std::string>& text) {
        if (!text || text->empty()) return std::nullopt;
        return places_.try_emplace(*text, places_.size()).first->second;
    }

    [[nodiscard]] std::vector<py::object> in_python() const {
        std::vector<py::object> all(places_.size());
        for (const auto& [text, place] : places_) all[place] = to_python(text);
        return all;
    }

private:
    std::unordered_map<std::string, u64> places_;
};

struct Context {
    const AccessRow& row;
    const HistoryEntry& entry;
    const HistoryEntry::Memory& access;
    const Abilities& tells;
    Texts& text;
};

enum class Kind : u8 { number, flag, text };

struct Field {
    std::string_view name;
    Kind kind;
    Cell (*read)(const Context&);
};

template <typename Number>
Cell plain(const std::optional<Number>& number) {
    return number ? Cell(number->value) : std::nullopt;
}

Cell if_placed(const Context& it, const std::string& text) {
    return it.access.address ? it.text(text) : std::nullopt;
}

using It = const Context&;
constexpr auto fields = std::to_array<Field>({
    {"position", Kind::number, [](It it) { return Cell(it.entry.position.value); }},
    {"cycle", Kind::number, [](It it) { return plain(it.entry.cycle); }},
    {"thread", Kind::number, [](It it) { return Cell(it.entry.thread); }},
    {"pc", Kind::number, [](It it) { return Cell(it.entry.pc.value); }},
    {"file", Kind::text, [](It it) { return it.text(it.entry.source.file); }},
    {"line", Kind::number, [](It it) { return Cell(it.entry.source.line); }},
    {"function", Kind::text, [](It it) { return it.text(it.entry.source.function); }},
    {"access", Kind::text, [](It it) { return it.text(name_in(access_names, it.access.kind)); }},
    {"address", Kind::number, [](It it) { return plain(it.access.address); }},
    {"size", Kind::number, [](It it) { return it.access.size == 0 ? Cell() : it.access.size; }},
    {"object", Kind::text, [](It it) { return if_placed(it, it.row.object.name); }},
    {"kind", Kind::text,
     [](It it) { return if_placed(it, name_in(kind_names, it.row.object.kind)); }},
    {"offset", Kind::number, [](It it) { return it.row.offset; }},
    {"element", Kind::text, [](It it) { return if_placed(it, it.access.element); }},
    {"latency", Kind::number, [](It it) { return Cell(it.access.latency); }},
    {"missed", Kind::flag, [](It it) { return Cell(it.access.missed); }},
    {"served_by", Kind::text, [](It it) { return it.text(it.access.served_by); }},
    {"fill", Kind::text, [](It it) { return it.text(name_in(fill_names, it.access.fill)); }},
    {"stall_cycles", Kind::number, [](It it) { return Cell(it.entry.stall_cycles); }},
    {"caused_cycles", Kind::number,
     [](It it) { return it.tells.misses ? it.entry.caused_cycles : Cell(); }},
});

struct Column {
    const Field* field;
    std::vector<Cell> cells;
};

std::vector<Column> columns_named(const std::optional<std::vector<std::string>>& wanted) {
    std::vector<std::string> names;
    names.reserve(fields.size());
    for (const Field& field : fields) names.emplace_back(field.name);
    std::vector<Column> columns;
    for (const std::string& name : wanted.value_or(names)) {
        const auto* field = std::ranges::find(fields, name, &Field::name);
        if (field == fields.end())
            fail("There is no column \"{}\". There are {}.", excerpt(name), fmt::join(names, ", "));
        columns.push_back({field});
    }
    return columns;
}

/// Empties the column, so that the table is not held twice.
py::list take_list(Column& column, const std::vector<py::object>& texts) {
    const std::vector<Cell> cells = std::move(column.cells);
    py::list list(cells.size());
    for (size_t at = 0; at < cells.size(); ++at) {
        const Cell cell = cells[at];
        if (!cell) {
            list[at] = py::none();
        } else if (column.field->kind == Kind::text) {
            list[at] = texts[*cell];
        } else if (column.field->kind == Kind::flag) {
            list[at] = py::bool_(*cell != 0);
        } else {
            list[at] = py::int_(*cell);
        }
    }
    return list;
}

py::dict accesses(Session& self, const Target* only,
                  const std::optional<std::vector<std::string>>& wanted, const Options& options) {
    std::vector<Column> columns = columns_named(wanted);
    Texts texts;
    self.use([&](Profile& profile, Progress& progress) {
        Selection selection(profile, options, progress);
        const Abilities& tells = profile.index().analysis().tells;
        list_accesses(selection, only, [&](const AccessRow& row) {
            const Context context{row, row.entry, row.entry.access.value(), tells, texts};
            for (Column& column : columns) column.cells.push_back(column.field->read(context));
        });
        return std::nullopt;
    });
    const std::vector<py::object> strings = texts.in_python();
    py::dict table;
    for (Column& column : columns) table[py::str(column.field->name)] = take_list(column, strings);
    return table;
}

}  // namespace

void bind_accesses(py::class_<Session>& session) { session.def("accesses", accesses); }

}  // namespace cycleprof
