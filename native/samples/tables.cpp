#include "samples/tables.h"

#include <algorithm>

#include "index/columns.h"

namespace cycleprof {
namespace {

/// Each has the column of its position, as differences from the sample before.
constexpr std::array wide_fields{&Sample::time, &Sample::period, &Sample::address, &Sample::source,
                                 &Sample::latency};
/// These follow, as ids.
constexpr std::array id_fields{&Sample::event, &Sample::thread, &Sample::stack, &Sample::area};

enum DerivedColumn : u8 { object_column, offset_column };

bool is_optional_id(u32 id, size_t limit) { return id == no_id || id < limit; }

}  // namespace

SampleTables::SampleTables(const IndexFile& index)
    : events(index.read(sections::sample_events)),
      threads(index.read(sections::sample_threads)),
      modules(index.read(sections::sample_modules)),
      sites(index.read(sections::sample_sites)),
      stacks(index.read(sections::sample_stacks)),
      areas(index.read(sections::sample_areas)),
      blocks(index.read(sections::sample_blocks)),
      file_(index),
      texts_(index.read_text(sections::sample_texts)) {
    const std::span<const SampledRunInfo> runs = index.read(sections::sample_run);
    bool holds = runs.size() == 1 && !events.empty();
    if (holds) run = runs.front();
    holds &= run.first_time <= run.last_time && run.unwinding <= Unwinding::branch_records &&
             is_optional_id(run.first_program, modules.size());
    for (const Site& site : sites) holds &= site.module < modules.size();
    for (size_t at = 0; at < stacks.size(); ++at)
        holds &= stacks[at].site < sites.size() && is_optional_id(stacks[at].caller, at);
    for (const Area& area : areas)
        holds &= is_optional_id(area.code_module, modules.size()) &&
                 area.kind <= Area::Kind::file &&
                 (area.kind != Area::Kind::file || area.file < modules.size());
    for (const SampleBlock& block : blocks) holds &= block.count <= records_per_block;
    if (!holds) index.fail_as_damaged("its tables of samples contradict each other");
}

std::string SampleTables::text(Text text) const {
    if (text.offset > texts_.size()) file_.fail_as_damaged("a name lies outside it");
    return std::string(texts_.substr(text.offset, text.size));
}

std::string SampleTables::module_name(u32 module) const {
    const std::string path = text(modules[module].path);
    return path.substr(path.rfind('/') + 1);
}

void SampleTables::read(size_t block, std::vector<Sample>& samples) const {
    PackedColumns columns(file_.read(blocks[block].extent));
    samples.assign(blocks[block].count, {});
    size_t id = 0;
    for (const auto field : wide_fields) {
        ColumnReader column = columns.open(id++);
        u64 last = 0;
        for (Sample& sample : samples) sample.*field = last = column.get_difference(last);
    }
    const std::array limits{events.size(), threads.size(), stacks.size(), areas.size()};
    for (size_t at = 0; at < id_fields.size(); ++at) {
        ColumnReader column = columns.open(id++);
        for (Sample& sample : samples) sample.*id_fields[at] = column.get_id(limits[at]);
    }
    for (const Sample& sample : samples)
        if (sample.event == no_id || sample.thread == no_id || sample.stack == no_id)
            fail_on_bad_column();
}

void SampleTables::copy_to(IndexWriter& writer) const {
    std::vector<SampleBlock> directory(blocks.begin(), blocks.end());
    for (SampleBlock& block : directory) block.extent = writer.append(file_.read(block.extent));
    writer.write(sections::sample_blocks, directory);
    const auto copy = [&](auto... section) { (writer.write(section, file_.read(section)), ...); };
    copy(sections::sample_run, sections::sample_texts, sections::sample_events,
         sections::sample_threads, sections::sample_modules, sections::sample_sites,
         sections::sample_stacks, sections::sample_areas);
}

SampleBlock write_samples(std::span<const Sample> samples, IndexWriter& writer) {
    ColumnSet columns;
    size_t id = 0;
    for (const auto field : wide_fields) {
        ColumnWriter& column = columns[id++];
        u64 last = 0;
        for (const Sample& sample : samples) {
            column.put_difference(sample.*field, last);
            last = sample.*field;
        }
    }
    for (const auto field : id_fields) {
        ColumnWriter& column = columns[id++];
        for (const Sample& sample : samples) column.put_id(sample.*field);
    }
    return {samples.size(), writer.append(columns.pack())};
}

Extent write_objects(std::span<const Sample> samples, IndexWriter& writer) {
    ColumnSet columns;
    u64 last = 0;
    for (const Sample& sample : samples) {
        if (sample.area == no_id) continue;
        columns[object_column].put(sample.object);
        columns[offset_column].put_difference(sample.address - sample.offset, last);
        last = sample.address - sample.offset;
    }
    return writer.append(columns.pack());
}

void read_objects(std::string_view block, size_t object_count, std::span<Sample> samples) {
    PackedColumns columns(block);
    ColumnReader objects = columns.open(object_column);
    ColumnReader starts = columns.open(offset_column);
    u64 last = 0;
    for (Sample& sample : samples) {
        if (sample.area == no_id) continue;
        sample.object = objects.get_u32();
        if (sample.object >= object_count) fail_on_bad_column();
        last = starts.get_difference(last);
        sample.offset = sample.address - last;
    }
}

}  // namespace cycleprof
