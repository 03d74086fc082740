#include "indexer/version_1.h"

#include "base/error.h"
#include "base/stored_json.h"
#include "index/charge_codec.h"
#include "index/charges_writer.h"
#include "index/record_codec.h"
#include "index/record_columns.h"
#include "index/record_writer.h"
#include "index/sections.h"
#include "readers/readers.h"
#include "samples/link.h"

namespace cycleprof::version_1 {
namespace {

struct OldBlock {
    RecordIndex first;
    u64 count;
    Cycle first_commit;
    Cycle last_commit;
    Extent extent;
};

/// One of the files of a recording. Its number was in the top bits of each of its addresses.
struct OldImage {
    Text path;
    u64 identity;
    u64 file;
};
constexpr unsigned image_bits = 48;

// Each struct had the bytes that it has today. An op had its thread where it now has its module.
constexpr Section<char> old_trace{"trace", 1};

constexpr Section<StaticOp> old_ops{"ops", 2};
constexpr Section<OldBlock> old_blocks{"blocks", 1};

constexpr Section<StaticOp> old_decoded_ops{"decoded_ops", 1};
constexpr Section<Function> old_functions{"functions", 1};
constexpr Section<OpOrigin> old_op_origins{"op_origins", 1};
constexpr Section<Object> old_objects{"objects", 1};
constexpr Section<OldImage> old_images{"sample_images", 1};
static_assert(sizeof(StaticOp) == 72 && sizeof(Function) == 40 && sizeof(Object) == 112 &&
                  sizeof(Place) == 32,
              "Give version 1 a struct of its own.");

template <typename T>
std::vector<T> copy_of(const IndexFile& file, Section<T> section) {
    const std::span<const T> all = file.read(section);
    return {all.begin(), all.end()};
}

std::string_view reader_of(const TraceInfo& trace, bool needs_decoding) {
    return trace.format == "kanata" && !needs_decoding ? "onikiri-kanata"
                                                       : std::string_view(trace.format);
}

class Converter {
public:
    Converter(const IndexFile& old, IndexWriter& writer, Progress& progress)
        : old_(old), writer_(writer), progress_(progress), blocks_(old.read(old_blocks)) {
        from_text(old.read_text(old_trace), trace_);
    }

    void convert() {
        if (old_.has(sections::sample_run)) return convert_samples();
        convert_records();
        if (!old_.has(analysis_section)) return;
        try {
            convert_analysis();
        } catch (const DamagedIndex&) {
            // With no section `analysis`, the index is analysed again.
            return;
        }
    }

private:
    /// A member of a section of JSON, which today's struct does not have.
    template <typename T>
    [[nodiscard]] T old_member(Section<char> section, const std::string& pointer) const {
        try {
            return parse_stored_json(old_.read_text(section))
                .at(nlohmann::json::json_pointer(pointer))
                .get<T>();
        } catch (const nlohmann::json::exception&) {
            old_.fail_as_damaged("its description is unreadable");
        }
    }

    void read_block(size_t number, std::span<const StaticOp> ops, unsigned parts,
                    Block& block) const {
        constexpr u8 execution_bits =
            Execution::has_address | Execution::annulled | Execution::after_gap;
        const u64 count = blocks_[number].count;
        if (count > records_per_block ||
            count < (number + 1 == blocks_.size() ? 1 : records_per_block))
            old_.fail_as_damaged("its blocks do not follow each other");
        PackedColumns columns(old_.read(blocks_[number].extent));
        ColumnReader op_steps = columns.open(op_column);
        ColumnReader marks = columns.open(marks_column);
        ColumnReader commits = columns.open(commit_column);
        ColumnReader addresses = columns.open(address_column);
        ColumnReader latencies = columns.open(latency_column);
        LastOfOp last_address;
        u64 op = 0;
        u64 commit = 0;
        block.first = {number * records_per_block};
        block.records.resize(count);
        for (Record& record : block.records) {
            op = op_steps.get_difference(op + 1);
            commit = commits.get_difference(commit);
            if (op >= ops.size()) fail_on_bad_column();
            const u64 bits = marks.get();
            record = {{.op = static_cast<OpId>(op),
                       .thread = ops[op].module,
                       .flags = static_cast<u8>(bits & execution_bits)},
                      {.commit = {static_cast<i64>(commit)},
                       .marks = static_cast<u8>(bits & ~u64{execution_bits}),
                       .supplier = static_cast<Supplier>(bits >> 8)}};
            if (record.is(Record::has_address))
                record.address.value = last_address[record.op] =
                    addresses.get_difference(last_address[record.op]);
            if (record.is(Record::has_latency)) record.latency = latencies.get_u32();
        }
        if ((parts & Block::with_stages) != 0) decode_stages(columns, block);
        if ((parts & Block::with_values) != 0) decode_values(columns, ops, block);
    }

    [[nodiscard]] std::vector<StaticOp> checked_ops(Section<StaticOp> section) const {
        std::vector<StaticOp> ops = copy_of(old_, section);
        if (!are_well_formed(ops) || std::ranges::any_of(ops, [&](const StaticOp& op) {
                return op.module >= trace_.threads.size();
            }))
            old_.fail_as_damaged("an instruction's description is impossible");
        return ops;
    }

    void convert_records() {
        trace_.traits =
            format_named(reader_of(trace_, old_member<bool>(old_trace, "/needs_decoding")))
                .traits();
        trace_.tells.wrong_paths = {
            false, "an older cycleprof made this index; delete it, and index the trace again"};
        for (size_t at = 0; at < trace_.threads.size(); ++at)
            trace_.threads[at].code_space = static_cast<u16>(at);
        traced_ops_ = checked_ops(old_ops);

        RecordWriter sink(writer_);
        for (const StaticOp& op : traced_ops_) sink.define(op);
        Block block;
        for (size_t number = 0; number < blocks_.size(); ++number) {
            progress_.update("Converting the index", number, blocks_.size() * 2);
            read_block(number, traced_ops_, Block::with_stages | Block::with_values, block);
            for (size_t at = 0; at < block.size(); ++at)
                sink.append(block.records[at], block.stages[at], block.values[at]);
        }
        sink.finish();
        writer_.write(sections::trace, to_text(trace_));
    }

    /// Each thread had one ELF at most, at its own addresses, of which only the name was kept.
    void make_modules(std::vector<StaticOp>& ops, std::vector<Function>& functions,
                      AnalysisInfo& info) const {
        const std::span<const OpOrigin> origins = old_.read(old_op_origins);
        if (origins.size() != ops.size() || info.threads.size() != trace_.threads.size())
            old_.fail_as_damaged("its tables contradict each other");
        std::vector<Module>& modules = info.modules;
        if (info.elf_identity != 0)
            modules.push_back({.kind = Module::Kind::program,
                               .name = info.elf_name,
                               .identity = info.elf_identity});
        for (size_t at = 0; at < info.threads.size(); ++at) {
            ThreadAnalysis& thread = info.threads[at];
            const auto other = old_member<std::string>(
                analysis_section, fmt::format("/threads/{}/other_program", at));
            const bool has_program =
                old_member<bool>(analysis_section, fmt::format("/threads/{}/has_program", at)) &&
                info.elf_identity != 0;
            if (!has_program && other.empty()) continue;
            thread.program = has_program ? main_module : static_cast<u32>(modules.size());
            thread.modules = {thread.program};
            info.runs_entry |= has_program && thread.starts_at_entry;
            if (!has_program) modules.push_back({.kind = Module::Kind::program, .name = other});
        }
        std::vector<u32> unknown(info.threads.size(), no_id);
        for (OpId id = 0; id < ops.size(); ++id) {
            StaticOp& op = ops[id];
            ThreadAnalysis& thread = info.threads[op.module];
            const u32 function = origins[id].function;
            const bool is_in_elf = thread.program != no_id && (trace_.traits.describes_ops ||
                                                               op.is_decoded || function != no_id);
            if (!is_in_elf && unknown[op.module] == no_id) {
                thread.modules.push_back(unknown[op.module] = static_cast<u32>(modules.size()));
                modules.push_back(unknown_module(op.pc));
            }
            op.module = static_cast<u16>(is_in_elf ? thread.program : unknown[op.module]);
            if (modules[op.module].extent.size == 0) modules[op.module].extent.start = op.pc;
            modules[op.module].reach_over(op.pc);
            if (function < functions.size()) functions[function].module = op.module;
        }
    }

    template <typename T>
    void copy_extents(Section<T> section, auto extent_of) {
        std::vector<T> entries = copy_of(old_, section);
        for (T& entry : entries) extent_of(entry) = writer_.append(old_.read(extent_of(entry)));
        writer_.write(section, entries);
    }

    void write_catalog(std::span<const Function> functions, std::span<const Object> objects) {
        const auto copy = [&](auto... section) {
            (writer_.write(section, old_.read(section)), ...);
        };
        copy(sections::texts, sections::files, sections::places, sections::routines);
        writer_.write(sections::op_origins, old_.read(old_op_origins));
        writer_.write(sections::functions, functions);
        writer_.write(sections::objects, objects);
    }

    u64 convert_charges(std::span<const StaticOp> ops, size_t object_count) {
        const std::span<const Extent> charges = old_.read(sections::charges);
        const std::span<const Extent> heap_events = old_.read(sections::heap_events);
        if (charges.size() != blocks_.size() || heap_events.size() != blocks_.size())
            old_.fail_as_damaged("its tables contradict each other");
        ChargesWriter sink(ops, trace_.threads.size(), writer_);
        Block block;
        for (size_t number = 0; number < blocks_.size(); ++number) {
            progress_.update("Converting the index", blocks_.size() + number, blocks_.size() * 2);
            read_block(number, traced_ops_, 0, block);
            decode_charges(old_.read(charges[number]), ops, object_count, block);
            sink.append(sink.encode(block), old_.read(heap_events[number]));
        }
        sink.finish({});
        return sink.timed_instructions();
    }

    void convert_analysis() {
        AnalysisInfo info;
        from_text(old_.read_text(analysis_section), info);
        info.is_migrated = true;
        info.tells.wrong_paths = trace_.tells.wrong_paths;
        const bool is_decoded = old_.has(old_decoded_ops);
        std::vector<StaticOp> ops = is_decoded ? checked_ops(old_decoded_ops) : traced_ops_;
        if (ops.size() != traced_ops_.size())
            old_.fail_as_damaged("its decoded instructions are not its trace's");
        std::vector<Function> functions = copy_of(old_, old_functions);
        std::vector<Object> objects = copy_of(old_, old_objects);
        make_modules(ops, functions, info);
        for (Object& object : objects)
            for (size_t at = info.threads.size(); at-- > 0;)
                if (trace_.threads[at].address_space == object.address_space &&
                    info.threads[at].program != no_id)
                    object.module = static_cast<u16>(info.threads[at].program);

        info.timed_instructions = convert_charges(ops, objects.size());
        write_catalog(functions, objects);
        const auto itself = [](Extent& it) -> Extent& { return it; };
        copy_extents(sections::registers, itself);
        copy_extents(sections::checkpoints,
                     [](CheckpointChunk& it) -> Extent& { return it.extent; });
        writer_.write(sections::memory_resets, old_.read(sections::memory_resets));
        is_decoded ? copy_extents(sections::decoded_values, itself)
                   : writer_.write(sections::decoded_values, {});
        writer_.write(sections::op_numbers, {});
        writer_.write(sections::module_ops, ops);
        writer_.write(sections::analysis, to_text(info));
    }

    void convert_samples() {
        const SampleTables tables(old_);
        tables.copy_to(writer_);
        TraceInfo trace = describe_samples(tables);
        trace.caveats = trace_.caveats;
        AnalysisInfo info;
        from_text(old_.read_text(analysis_section), info);
        info.threads.clear();
        const std::string_view texts = old_.read_text(sections::texts);
        for (const OldImage& image : old_.read(old_images)) {
            Module module = image.file < tables.modules.size()
                                ? module_without_elf(tables, static_cast<u32>(image.file))
                                : Module{.name = info.elf_name};
            if (image.identity != 0)
                module.path = texts.substr(std::min<size_t>(image.path.offset, texts.size()),
                                           image.path.size);
            if (image.identity != 0 && info.modules.empty()) module.kind = Module::Kind::program;
            module.identity = image.identity;
            info.modules.push_back(module);
        }

        const auto unpack = [](Address& address) {
            return static_cast<u16>(
                std::exchange(address.value, low_bits(address.value, image_bits)) >> image_bits);
        };
        std::vector<StaticOp> ops = copy_of(old_, old_ops);
        std::vector<Function> functions = copy_of(old_, old_functions);
        std::vector<Object> objects = copy_of(old_, old_objects);
        for (StaticOp& op : ops) op.module = unpack(op.pc);
        for (Function& function : functions) function.module = unpack(function.start);
        for (Object& object : objects) object.module = unpack(object.address);

        write_catalog(functions, objects);
        copy_extents(sections::sample_objects, [](Extent& it) -> Extent& { return it; });
        writer_.write(sections::site_ops, old_.read(sections::site_ops));
        writer_.write(sections::op_addresses, old_.read(sections::op_addresses));
        writer_.write(sections::ops, ops);
        writer_.write(sections::execution, {});
        writer_.write(sections::timing, {});
        writer_.write(sections::trace, to_text(trace));
        writer_.write(sections::analysis, to_text(info));
    }

    const IndexFile& old_;
    IndexWriter& writer_;
    Progress& progress_;
    std::span<const OldBlock> blocks_;
    TraceInfo trace_;
    std::vector<StaticOp> traced_ops_;
};

}  // namespace

void convert(const IndexFile& old, IndexWriter& writer, Progress& progress) {
    Converter(old, writer, progress).convert();
}

}  // namespace cycleprof::version_1
