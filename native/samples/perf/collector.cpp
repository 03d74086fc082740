#include "samples/perf/collector.h"

#include <algorithm>
#include <ranges>

#include "base/text.h"
#include "samples/events.h"

namespace cycleprof::perf {
namespace {

bool holds(std::string_view text, std::string_view part) {
    return text.find(part) != std::string_view::npos;
}

Area::Kind kind_of_map(std::string_view path) {
    if (path.starts_with("[stack")) return Area::Kind::stack;
    for (const char* start : {"//anon", "[heap]", "[anon", "/anon_hugepage", "/dev/zero", "/SYSV"})
        if (path.starts_with(start)) return Area::Kind::anonymous;
    return Area::Kind::file;
}

SampledFile::Kind kind_of_module(std::string_view path) {
    if (path.starts_with("[kernel") || path.ends_with(".ko") || holds(path, ".ko.") ||
        path.ends_with("/vmlinux"))
        return SampledFile::Kind::kernel;
    return path.starts_with('/') && kind_of_map(path) == Area::Kind::file
               ? SampledFile::Kind::file
               : SampledFile::Kind::other;
}

Unwinding unwinding_of(std::string_view attributes) {
    if (holds(attributes, "STACK_USER")) return Unwinding::dwarf;
    return holds(attributes, "CALL_STACK") ? Unwinding::branch_records : Unwinding::frame_pointers;
}

}  // namespace

Text Collector::intern(std::string_view text) {
    const auto [entry, added] = text_ids_.try_emplace(
        std::string(text), Text{static_cast<u32>(texts_.size()), static_cast<u32>(text.size())});
    if (added) texts_ += text;
    return entry->second;
}

u32 Collector::event_id(std::string_view name) {
    if (const auto known = event_ids_.find(name); known != event_ids_.end()) return known->second;
    events_.push_back({intern(name)});
    return event_ids_[std::string(name)] = static_cast<u32>(events_.size() - 1);
}

u32 Collector::module_id(std::string_view path, std::string_view build_id) {
    constexpr std::string_view deleted = " (deleted)";
    if (path.ends_with(deleted)) path.remove_suffix(deleted.size());
    if (path.empty()) path = "[unknown]";
    const auto known = module_ids_.find(path);
    if (known != module_ids_.end() &&
        (build_id.empty() || intern(build_id).offset == modules_[known->second].build_id.offset))
        return known->second;
    modules_.push_back({intern(path), intern(build_id), kind_of_module(path)});
    site_ids_.emplace_back();
    return module_ids_[std::string(path)] = static_cast<u32>(modules_.size() - 1);
}

void Collector::note_build_id(std::string_view path, std::string_view build_id) {
    const auto known = module_ids_.find(path);
    if (known != module_ids_.end() && modules_[known->second].build_id.size == 0)
        modules_[known->second].build_id = intern(build_id);
}

u32 Collector::thread_id(Task task) {
    const auto [entry, added] = thread_ids_.try_emplace(task.thread, threads_.size());
    if (added) threads_.push_back({task.thread});
    if (task.process != no_id) threads_[entry->second].process = task.process;
    return entry->second;
}

AddressSpace& Collector::space_of(Task task) {
    const u32 process = threads_[thread_id(task)].process;
    return spaces_[process == no_id ? task.thread : process];
}

void Collector::note_header(std::string_view line) {
    const std::string_view value = between(line, " : ", "\n");
    if (line.starts_with("# perf version")) run.producer = intern("perf " + std::string(value));
    if (line.starts_with("# cpudesc")) run.processor = intern(value);
    if (!line.starts_with("# event : name = ")) return;
    const std::string_view name = between(line, "name = ", ", ");
    if (name.starts_with("dummy") || holds(name, "mem-loads-aux")) return;
    if (holds(line, "exclude_kernel = 1")) event_named(name).flags |= SampledEvent::excludes_kernel;
    event_id(name);
    if (holds(line, "CALLCHAIN")) run.unwinding = unwinding_of(line);
}

bool Collector::note_record(const ScriptLine& line) {
    if (line.rest.starts_with("MMAP")) return note_map(line.rest);
    if (line.rest.starts_with("FORK")) return note_fork(line);
    if (line.rest.starts_with("COMM")) return note_command(line.rest);
    if (line.rest.starts_with("LOST"))
        run.lost += parse_integer<u64>(between(line.rest, " lost ", " ")).value_or(0);
    return true;
}

bool Collector::note_map(std::string_view rest) {
    const std::optional<MapRecord> record = parse_map(rest);
    if (!record || record->task.process == no_id) return record.has_value();
    AddressSpace::Map map{record->range, record->offset, no_id, kind_of_map(record->path),
                          record->is_code};
    if (map.kind == Area::Kind::file) map.module = module_id(record->path, record->build_id);
    if (has_seen_exec_ && run.first_program == no_id && map.is_code) run.first_program = map.module;
    space_of(record->task).add(map);
    return has_maps_ = true;
}

bool Collector::note_fork(const ScriptLine& line) {
    const std::optional<Task> child = parse_task(between(line.rest, "(", ")"));
    const std::optional<Task> parent = parse_task(between(line.rest, ":(", ")"));
    if (!child || !parent) return false;
    const Text name = threads_[thread_id(*parent)].name;
    threads_[thread_id(*child)].name = name;
    // For a process that ran before it did, perf makes up a fork with no time, and lists its maps.
    if (child->process != parent->process)
        space_of(*child) = line.time == 0 && !has_seen_exec_ ? AddressSpace() : space_of(*parent);
    return true;
}

bool Collector::note_command(std::string_view rest) {
    const size_t start = rest.find(": ");
    const size_t end = rest.rfind(':');
    const std::optional<Task> task = parse_task(rest.substr(end + 1));
    if (!task || start >= end) return false;
    threads_[thread_id(*task)].name = intern(rest.substr(start + 2, end - start - 2));
    if (!rest.starts_with("COMM exec")) return true;
    space_of(*task) = {};
    return has_seen_exec_ = true;
}

u32 Collector::site_id(Site site, const Frame& frame) {
    if (site.module == no_id) {
        const bool is_nameless = frame.module.empty() || frame.module == "[unknown]";
        const bool in_kernel = is_kernel_address(site.address);
        site.module = module_id(is_nameless && in_kernel ? "[kernel.kallsyms]" : frame.module);
        if (in_kernel) modules_[site.module].kind = SampledFile::Kind::kernel;
    }
    site.symbol_offset = frame.symbol_offset.value_or(Site::unknown);
    for (u64* number : {&site.address, &site.offset, &site.symbol_offset})
        if (*number != Site::unknown) *number -= site.is_within_call;
    // With no record of the mappings, one address may be in two functions, of two processes.
    const bool is_loose = site.offset == Site::unknown;
    const u64 key =
        is_loose ? ~site.address ^ u64 { intern(frame.symbol).offset } << 40 : site.offset;
    const auto [entry, added] = site_ids_[site.module].try_emplace(key, sites_.size());
    if (added) {
        site.symbol = intern(frame.symbol);
        sites_.push_back(site);
    }
    sites_[entry->second].is_within_call &= site.is_within_call;
    return entry->second;
}

u32 Collector::site_of_place(Task task, const Frame& place) {
    Site site{.address = place.address, .module = no_id};
    const AddressSpace::Map* map = space_of(task).at(place.address);
    if (map != nullptr && map->module != no_id) {
        site.module = map->module;
        site.offset = Address{place.address} - map->range.start + map->offset;
    }
    return site_id(site, place);
}

bool Collector::is_kernel(u32 site) const {
    return modules_[sites_[site].module].kind == SampledFile::Kind::kernel;
}

void Collector::add_frame(Task task, const Frame& frame, std::vector<u32>& stack) {
    Site site{.address = frame.address, .module = no_id};
    const bool in_kernel = is_kernel_address(frame.address);
    if (!in_kernel) {
        const AddressSpace& space = space_of(task);
        const u32 named = frame.module.empty() ? no_id : module_id(frame.module);
        const AddressSpace::Map* by_address = space.at(frame.address);
        if (by_address != nullptr && (!by_address->is_code || by_address->module == no_id ||
                                      (named != no_id && by_address->module != named)))
            by_address = nullptr;
        const AddressSpace::Map* by_offset =
            named == no_id ? nullptr : space.code_from(named, frame.address);
        if ((by_address == nullptr) != (by_offset == nullptr))
            frames_are_offsets_ = by_offset != nullptr;
        if (frames_are_offsets_ && by_offset != nullptr) {
            site = {.address = by_offset->range.start.value + frame.address - by_offset->offset,
                    .offset = frame.address,
                    .module = named};
        } else if (by_address != nullptr) {
            site.offset = Address{frame.address} - by_address->range.start + by_address->offset;
            site.module = by_address->module;
        }
    }
    // A return address may be on the line after its call. The instruction that the kernel
    // interrupted is not one.
    const bool is_return = !stack.empty() && (in_kernel || !is_kernel(stack.back()));
    site.is_within_call = is_return && frame.symbol_offset != u64{0} ? 1 : 0;
    stack.push_back(site_id(site, frame));
}

void Collector::start_at(u32 site, std::vector<u32>& stack) const {
    const auto is_other_side = [&](u32 other) { return is_kernel(other) != is_kernel(site); };
    if (!is_kernel(site)) std::erase_if(stack, is_other_side);
    if (!stack.empty() && !is_other_side(stack.front())) stack.erase(stack.begin());
    stack.insert(stack.begin(), site);
}

void Collector::add_sample(const ScriptLine& line, const Columns& columns,
                           std::span<const u32> stack, bool has_stack) {
    Sample sample{line.time,      line.period.value_or(1), columns.address,      columns.source,
                  columns.weight, event_id(line.event),    thread_id(line.task), no_id};
    if (!line.command.empty()) threads_[sample.thread].name = intern(line.command);
    for (const u32 site : std::views::reverse(stack)) {
        const auto [entry, added] =
            stack_ids_.try_emplace(pair_key(sample.stack, site), stacks_.size());
        if (added) stacks_.push_back({site, sample.stack});
        sample.stack = entry->second;
    }
    if (sample.address != 0) {
        const Area area = space_of(line.task).area_at(sample.address);
        const auto [entry, added] = area_ids_.try_emplace(area, areas_.size());
        if (added) areas_.push_back(area);
        sample.area = entry->second;
    }
    SampledEvent& event = events_[sample.event];
    const DataSource source(sample.source);
    for (const auto& [is_so, flag] :
         {std::pair(line.period.has_value(), SampledEvent::has_periods),
          std::pair(sample.address != 0, SampledEvent::has_addresses),
          std::pair(source.access != Access::none || source.missed(), SampledEvent::has_sources),
          std::pair(sample.latency != 0, SampledEvent::has_latencies),
          std::pair(has_stack, SampledEvent::has_stacks)})
        if (is_so) event.flags |= flag;
    if (has_stack && run.unwinding == Unwinding::none) run.unwinding = Unwinding::unstated;
    ++event.samples;
    event.value += sample.period;
    run.first_time = sample_count_++ == 0 ? sample.time : std::min(run.first_time, sample.time);
    run.last_time = std::max(run.last_time, sample.time);
    block_.push_back(sample);
    if (block_.size() < records_per_block) return;
    blocks_.push_back(write_samples(block_, writer_));
    block_.clear();
}

std::vector<std::string> Collector::files_without_build_id() const {
    std::vector<bool> is_sampled(modules_.size());
    for (const Site& site : sites_)
        if (site.is_within_call == 0) is_sampled[site.module] = true;
    std::vector<std::string> paths;
    for (size_t id = 0; id < modules_.size(); ++id) {
        const SampledFile& it = modules_[id];
        const std::string path = texts_.substr(it.path.offset, it.path.size);
        if (is_sampled[id] && it.kind == SampledFile::Kind::file && it.build_id.size == 0 &&
            !path.ends_with(".map"))
            paths.push_back(path);
    }
    return paths;
}

void Collector::finish() {
    if (!block_.empty()) blocks_.push_back(write_samples(block_, writer_));
    if (!has_maps_ && !areas_.empty()) {
        caveats.emplace_back(
            "The text does not say where the program was loaded, so no address can be tied to a "
            "variable. Load perf.data itself, or add --show-mmap-events --show-task-events.");
    }
    std::string sentences;
    for (const std::string& caveat : caveats) sentences += caveat + "\n";
    run.caveats = intern(sentences);
    writer_.write(sections::sample_run, std::span(&run, 1));
    writer_.write(sections::sample_texts, texts_);
    writer_.write(sections::sample_events, events_);
    writer_.write(sections::sample_threads, threads_);
    writer_.write(sections::sample_modules, modules_);
    writer_.write(sections::sample_sites, sites_);
    writer_.write(sections::sample_stacks, stacks_);
    writer_.write(sections::sample_areas, areas_);
    writer_.write(sections::sample_blocks, blocks_);
}

}  // namespace cycleprof::perf
