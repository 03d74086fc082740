// The TraceDumper writes a line for each event that the Kanata log has, in other words:
//   1968 <tab> writeback <tab> GID: 1005 <tab> TID: 0 ... PC: 0/10228[0] <tab> WRITINGBACK <tab> lw
// So its lines are turned into that log's events and texts.
#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "base/text.h"
#include "readers/cursor.h"
#include "readers/kanata/read_log.h"
#include "readers/onikiri/onikiri.h"
#include "readers/onikiri/pipeline.h"

namespace cycleprof::onikiri {
namespace {

using kanata::Event;
using kanata::Stage;
using Kind = Event::Kind;

struct State {
    std::string_view name;
    Kind kind;
    Stage stage = Stage::ignored;
};

constexpr auto states = std::to_array<State>({
    {"fetch", Kind::begin},
    {"stall begin", Kind::stall_begin},
    {"stall end", Kind::stall_end},
    {"rename", Kind::stage, Stage::rename},
    {"dispatch", Kind::stage, Stage::dispatch},
    {"wakeup", Kind::stage, Stage::wake},
    {"select", Kind::stage, Stage::select},
    {"execute", Kind::stage, Stage::execute},
    {"writeback", Kind::stage, Stage::complete},
    {"committable", Kind::stage, Stage::committable},
    {"commit", Kind::stage, Stage::commit},
    {"retire", Kind::retire},
    {"flush", Kind::flush},
    {"reschedule", Kind::stage, Stage::replay},
    {"lat pred miss", Kind::stage, Stage::load_found_late},
    {"br  pred miss", Kind::stage, Stage::mispredict},
    {"adr pred miss", Kind::stage, Stage::order_violation},
});

/// The fields from the PC on. Those past the registers' names depend on `DefaultDetail`.
struct Description {
    struct Registers {
        std::array<u64, 8> names{};
        std::array<u64, 8> values{};
        size_t count = 0;
    };

    u64 pc = 0;
    std::string_view mnemonic;
    std::string_view op_class;
    Registers results;
    Registers sources;
    bool has_values = false;
    std::optional<u64> address;
};

std::string_view next_field(LineCursor& cursor) {
    const std::string_view field = cursor.until('\t');
    cursor.take("\t");
    return field;
}

bool read_description(LineCursor cursor, Description& op) {
    if (!cursor.pass("\tPC: ") || !cursor.pass("/") || !cursor.number<16>(op.pc) ||
        !cursor.pass("\t"))
        return false;
    next_field(cursor);
    op.mnemonic = next_field(cursor);
    op.op_class = next_field(cursor);
    size_t values = 0;
    while (!cursor.at_end()) {
        LineCursor field(next_field(cursor));
        u64 number = 0;
        if (const bool is_result = field.take("d"); is_result || field.take("s")) {
            Description::Registers& list = is_result ? op.results : op.sources;
            if (field.pass(": ") && field.number(number) && list.count < list.names.size())
                list.names[list.count++] = number;
        } else if (field.take("Mem: ") && field.number<16>(number)) {
            op.address = number;
        } else if (const bool is_unused = field.take("r_"); field.pass("= ")) {
            if (!field.number(number)) continue;
            op.has_values = true;
            if (is_unused || values == op.results.count + op.sources.count) continue;
            (values < op.results.count ? op.results.values[values]
                                       : op.sources.values[values - op.results.count]) = number;
            ++values;
        }
    }
    return !op.op_class.empty();
}

void write_list(std::string& text, const Description::Registers& list, bool as_values) {
    for (size_t at = 0; at < list.count; ++at) {
        if (at != 0) text += ", ";
        if (as_values) fmt::format_to(std::back_inserter(text), "p0:0x{:x}", list.values[at]);
        if (!as_values) fmt::format_to(std::back_inserter(text), "r{}", list.names[at]);
    }
}

/// The op's label, or its detail.
void write_text(std::string& text, const Description& op, bool as_detail) {
    if (!as_detail) fmt::format_to(std::back_inserter(text), "{:x} ", op.pc);
    if (op.results.count > 1) text += '(';
    write_list(text, op.results, as_detail);
    text += op.results.count > 1 ? ") = " : op.results.count == 1 ? " = " : "";
    text += as_detail ? op.op_class : op.mnemonic;
    text += as_detail ? "( " : "(";
    write_list(text, op.sources, as_detail);
    text += as_detail ? " )" : ")";
    if (as_detail && op.address)
        fmt::format_to(std::back_inserter(text), " [addr: 0x{:x}]", *op.address);
}

class ChunkScan {
public:
    explicit ChunkScan(kanata::ScannedChunk& scanned) : scanned_(scanned) {}

    void read(std::string_view text) {
        scanned_.storage.clear();
        scanned_.line_offsets.clear();
        scanned_.text = " ";
        scanned_.lines = 0;
        for (; offset_ < text.size(); ++scanned_.lines) {
            const size_t end = text.find('\n', offset_);
            if (const std::string_view line = trim(text.substr(offset_, end - offset_));
                !line.empty())
                read_line(line);
            offset_ = static_cast<u32>(end + 1);
        }
        scanned_.events = scanned_.storage;
    }

private:
    /// Its text is all that was written from `start` on.
    void add(Event event, size_t start = 0) {
        event.offset = static_cast<u32>(start);
        event.length = static_cast<u16>(
            start == 0 ? 0 : std::min<size_t>(scanned_.text.size() - start, 0xffff));
        scanned_.storage.push_back(event);
        scanned_.line_offsets.push_back(offset_);
    }

    void read_line(std::string_view line) {
        LineCursor cursor(line);
        const std::string_view cycle = next_field(cursor);
        if (!parse_integer<u64>(cycle)) return add({Kind::foreign});
        // A warm-up comes before the clock starts.
        if (cycle != std::exchange(cycle_, cycle) && cycle != "0") {
            scanned_.text += cycle;
            add({Kind::set_cycle}, scanned_.text.size() - cycle.size());
        }
        const auto* state = std::ranges::find(states, trim(next_field(cursor)), &State::name);
        if (state == states.end()) return;
        u64 id = 0;
        u64 thread = 0;
        Description op;
        const bool needs_text = state->kind == Kind::begin || state->kind == Kind::retire;
        const bool is_flush = state->kind == Kind::flush;
        if (!cursor.take("GID: ") || !cursor.number(id) || !cursor.take("\tTID: ") ||
            !cursor.number(thread))
            return add({Kind::malformed});
        if (needs_text && !read_description(cursor, op)) return add({Kind::malformed});
        const Event event{state->kind, state->stage,         0,
                          0,           static_cast<u32>(id), static_cast<u32>(thread)};
        const size_t start = scanned_.text.size();
        if (is_flush ? read_description(cursor, op) && op.address
                     : state->kind == Kind::retire && op.has_values) {
            write_text(scanned_.text, op, true);
            add({.kind = Kind::detail, .id = event.id}, start);
        }
        add(event);
        if (state->kind != Kind::begin) return;
        write_text(scanned_.text, op, false);
        add({.kind = Kind::label, .id = event.id}, start);
    }

    kanata::ScannedChunk& scanned_;
    u32 offset_ = 0;
    std::string_view cycle_;
};

struct DumpScanner {
    static void scan(const TextChunk& chunk, kanata::ScannedChunk& scanned) {
        ChunkScan(scanned).read(chunk.text());
    }
};

}  // namespace

bool is_dump(std::string_view head) {
    LineCursor cursor(head);
    return cursor.pass("\tfetch ") && cursor.pass("\tGID: ") && cursor.pass("\tPC: ");
}

TraceInfo read_dump(TextInput& input, const ReadingHints& /*hints*/, RecordSink& sink,
                    Progress& progress) {
    Pipeline pipeline(sink, true);
    TraceInfo info =
        kanata::read_log(input, DumpScanner{}, pipeline, sink,
                         "Did the simulator run? It needs SimulationInsns to be set.", progress);
    info.format = "onikiri-dump";
    for (Ability* ability : {&info.tells.values, &info.tells.addresses})
        if (!*ability) ability->advice = "set the TraceDumper's DefaultDetail to 6";
    return info;
}

}  // namespace cycleprof::onikiri
