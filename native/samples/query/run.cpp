#include "samples/query/run.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "query/rows.h"

namespace cycleprof {
namespace {

/// A processor with several kinds of core counts an event once on each, under names of its own.
bool are_twins(const EventRow& one, const EventRow& other) {
    return is_hybrid_event(one.name) && is_hybrid_event(other.name) &&
           plain_event_name(one.name) == plain_event_name(other.name);
}

u32 named_event(const std::vector<EventRow>& events, const std::string& name) {
    const auto fit = [&](const EventRow& event) {
        const std::string_view plain = plain_event_name(event.name);
        if (event.name == name) return 4;
        if (is_hybrid_event(name) && event.name.starts_with(name)) return 3;
        if (plain == plain_event_name(name)) return 2;
        return event.name.starts_with(name) || plain.starts_with(name) ? 1 : 0;
    };
    const auto best = std::ranges::max_element(events, {}, fit);
    const auto is_rival = [&](const EventRow& it) {
        return &it != &*best && fit(it) == fit(*best) && !are_twins(it, *best);
    };
    if (fit(*best) != 0 && std::ranges::none_of(events, is_rival))
        return static_cast<u32>(best - events.begin());
    std::vector<std::string> names(events.size());
    std::ranges::transform(events, names.begin(), &EventRow::name);
    fail("{} event \"{}\". The recording has {}.", fit(*best) == 0 ? "There is no" : "Ambiguous",
         name, fmt::join(names, ", "));
}

/// perf makes several events of Arm's memory samples, and "memory" has each sample once. Text with
/// no header has its events in the order of their first samples, where a fault may come first.
u32 usual_event(const std::vector<EventRow>& events, bool wants_addresses) {
    const auto best = std::ranges::max_element(events, {}, [&](const EventRow& it) {
        return std::tuple(it.facts.samples != 0,
                          wants_addresses && it.facts.is(SampledEvent::has_addresses),
                          it.name == "memory", wants_addresses || it.unit != "faults");
    });
    return static_cast<u32>(best - events.begin());
}

}  // namespace

Tally Tally::of(const Sample& sample) {
    Tally tally{.samples = 1,
                .value = sample.period,
                .timed = sample.latency != 0 ? 1U : 0U,
                .latency = sample.latency};
    if (sample.area == no_id && sample.source == 0) return tally;
    const DataSource source(sample.source);
    tally.loads = source.access == Access::load ? 1 : 0;
    tally.stores = source.access == Access::store ? 1 : 0;
    tally.misses = source.missed() == true ? tally.loads : 0;
    return tally;
}

Tally& Tally::operator+=(const Tally& other) {
    for (const auto field : {&Tally::samples, &Tally::value, &Tally::loads, &Tally::stores,
                             &Tally::misses, &Tally::timed, &Tally::latency})
        this->*field += other.*field;
    return *this;
}

SampledRun::SampledRun(const Profile& profile)
    : profile_(profile), tables_(profile.index().records().file()), types_(profile.index()) {
    const IndexFile& file = index().records().file();

    site_ops_ = file.read(sections::site_ops);
    unskidded_ops_ =
        file.has(sections::unskidded_ops) ? file.read(sections::unskidded_ops) : site_ops_;
    op_addresses_ = file.read(sections::op_addresses);
    objects_ = file.read(sections::sample_objects);
    bool holds = site_ops_.size() == tables_.sites.size() &&
                 op_addresses_.size() == index().ops().size() &&
                 objects_.size() == tables_.blocks.size();

    holds &= unskidded_ops_.size() == site_ops_.size();
    for (const std::span<const u32> ops : {site_ops_, unskidded_ops_})
        for (const u32 op : ops) holds &= op < index().ops().size();

    for (const OpOrigin& origin : index().op_origins()) holds &= origin.function != no_id;

    if (!holds) file.fail_as_damaged("its samples and their names contradict each other");
}

void SampledRun::read(size_t block, std::vector<Sample>& samples) const {
    tables_.read(block, samples);
    read_objects(index().records().file().read(objects_[block]), index().objects().size(), samples);
    for (Sample& sample : samples) {
        if (sample.area == no_id) continue;
        if (const Object& object = index().objects()[sample.object]; object.size != 0)
            sample.in_file = {object.module, object.address + sample.offset};
    }
}

std::vector<OpId> SampledRun::ops_from_outermost(u32 stack) const {
    std::vector<OpId> ops;
    for (; stack != no_id; stack = tables_.stacks[stack].caller) ops.push_back(op_of(stack));
    std::ranges::reverse(ops);
    return ops;
}

EventRow SampledRun::event(u32 id) const {
    const SampledEvent& facts = tables_.events[id];
    const std::string name = tables_.text(facts.name);
    const bool is_bare = facts.samples != 0 && !facts.is(SampledEvent::has_periods);
    return {name, std::string(is_bare ? "samples" : unit_of_event(name)), facts};
}

SampleRow SampledRun::line_row(OpId op) const {
    return {.source = profile_.source_of(op), .module = module_name_of(index(), op)};
}

SampleRow SampledRun::instruction_row(OpId op) const {
    SampleRow row = line_row(op);
    row.pc = {op_addresses_[op]};
    if (const AccessType* type = types_.find(op, no_id)) row.type = types_.full_name(*type);
    row.is_own = index().is_own(index().ops()[op].module);
    return row;
}

SampleRow SampledRun::function_row(OpId op) const {
    const Function& function = index().functions()[index().op_origins()[op].function];
    const Routine& routine = index().routines()[function.routine];
    SampleRow row{.name = index().text(function.name),
                  .symbol = index().text(function.symbol),
                  .module = module_name_of(index(), op)};
    if (routine.file != no_id)
        row.source = {index().text(index().files()[routine.file].path), routine.line};
    row.source.function = row.name;
    return row;
}

SampleRow SampledRun::module_row(OpId op) const {
    const Module& module = index().modules()[index().ops()[op].module];
    return {.name = module.name, .module = module.name, .whole_module = &module};
}

SampleRow SampledRun::type_row(OpId op, bool with_field) const {
    const AccessType* it = types_.find(op, no_id);
    if (it == nullptr) return {.name = "(no typed access)"};
    const std::string type = index().text(it->type);
    if (!with_field || it->field.size == 0)
        return {.name = type, .type = type, .size = it->type_size};
    return {.name = types_.full_name(*it), .type = type, .size = it->size, .offset = it->offset};
}

SampleRow SampledRun::object_row(ObjectId id) const {
    const auto [name, kind, source] = profile_.name_of(id);
    SampleRow row{.source = source, .name = name, .kind = kind};
    if (profile_.is_user_range(id)) {
        const AddressRange range = profile_.user_ranges()[id - index().objects().size()].range;
        row.address = range.start;
        row.size = range.size;
    } else if (const Object& object = index().objects()[id]; object.size != 0) {
        row.module = index().modules()[object.module].name;
        row.address = object.address;
        row.size = object.size;
    }
    return row;
}

SampleSelection::SampleSelection(const SampledRun& run, const Options& options, Progress& progress,
                                 Need need)
    : run_(run), options_(options), progress_(progress) {
    if (options.from || options.to)
        fail(
            "A range of cycles needs a full trace. Choose samples by time, as -time FROM..TO "
            "does.");
    if (options.focus) require_full_trace(run.index(), "A focus");
    const SampleTables& tables = run.tables();
    std::vector<EventRow> events;
    events.reserve(tables.events.size());
    for (u32 id = 0; id < tables.events.size(); ++id) events.push_back(run.event(id));
    const u32 chosen = options.event.empty() ? usual_event(events, need == Need::addresses)
                                             : named_event(events, options.event);
    EventRow event = events[chosen];
    const bool takes_twins = options.event.empty() || !event.name.starts_with(options.event);
    for (u32 id = 0; id < events.size(); ++id) {
        const bool is_twin = id != chosen && takes_twins && are_twins(events[id], events[chosen]);
        has_event_.push_back(id == chosen || is_twin);
        if (!is_twin) continue;
        event.name = plain_event_name(event.name);
        event.facts.flags |= events[id].facts.flags;
        event.facts.samples += events[id].facts.samples;
        event.facts.value += events[id].facts.value;
        event.facts.lost += events[id].facts.lost;
    }
    const u64 duration = tables.run.last_time - tables.run.first_time;
    coverage_ = {.event = event,
                 .first_ns = options.from_ns.value_or(0),
                 .last_ns = std::min(options.to_ns.value_or(duration), duration),
                 .is_whole_run = !options.thread && !options.from_ns && !options.to_ns};
    coverage_.corrects_skid =
        !options.keeps_skid && skids(events[chosen].name) && !has(SampledEvent::has_sources);
    if (coverage_.corrects_skid) run_.correct_skid();
    if (has(SampledEvent::has_stacks)) coverage_.unwinding = tables.run.unwinding;
    for (u32 id = 0; id < events.size(); ++id)
        if (!has_event_[id] && events[id].facts.samples != 0)
            coverage_.other_events.push_back(events[id].name);
    if (need == Need::addresses && !has(SampledEvent::has_addresses)) {
        fail(
            "The samples of {} have no data addresses, so they cannot be tied to variables. "
            "Memory samples and page faults have: perf mem record, or perf record -d -e "
            "page-faults -c 1. perf script prints them with -F +addr.",
            coverage_.event.name);
    }
    if (options.misses_only && !has(SampledEvent::has_sources))
        fail("The samples of {} do not tell hits from misses.", coverage_.event.name);
    if (coverage_.first_ns > coverage_.last_ns) {
        fail("That time runs backwards, or lies outside the recording, which covers 0..{:.6f}s.",
             static_cast<double>(duration) / 1e9);
    }
    if (!options.thread) return;
    const auto found = std::ranges::find(tables.threads, *options.thread, &SampledThread::id);
    if (found == tables.threads.end())
        fail("There is no thread {}. prof-summary lists them.", *options.thread);
    thread_ = found - tables.threads.begin();
}

void SampleSelection::apply_user_ranges(Sample& sample) const {
    const bool is_own = sample.in_file && sample.in_file->module == main_module;
    AccessOutcome outcome{.offset = sample.offset, .object = sample.object};
    run_.profile().apply_user_ranges(
        {{.address = is_own ? sample.in_file->address : Address{sample.address}}}, outcome);
    sample.object = outcome.object;
    sample.offset = outcome.offset;
}

void SampleSelection::charge_callers() {
    if (options_.keeps_skid || !has(SampledEvent::has_stacks)) return;
    const Index& index = run_.index();
    const std::span<const StackNode> stacks = run_.tables().stacks;
    std::vector<u32> users(stacks.size(), no_id);
    for (u32 stack = 0; stack < stacks.size(); ++stack) {
        const OpId op = run_.op_of(stack);
        const Module& module = index.modules()[index.ops()[op].module];
        const bool is_users = !module.is_system && index.op_origins()[op].place != no_id;
        users[stack] = is_users                        ? stack
                       : stacks[stack].caller == no_id ? no_id
                                                       : users[stacks[stack].caller];
        const bool moves =
            module.is_system && module.kind != Module::Kind::kernel && users[stack] != no_id;
        charged_stacks_.push_back(moves ? users[stack] : stack);
    }
}

void SampleSelection::scan(const std::function<void(const Sample&, const Tally&)>& visit) {
    const SampleTables& tables = run_.tables();
    const bool has_ranges = !run_.profile().user_ranges().empty();
    std::vector<Sample> samples;
    coverage_.total = {};
    for (size_t block = 0; block < tables.blocks.size(); ++block) {
        progress_.update("Reading samples", block, tables.blocks.size());
        run_.read(block, samples);
        for (Sample& sample : samples) {
            sample.time -= tables.run.first_time;
            if (!has_event_[sample.event] || sample.thread != thread_.value_or(sample.thread) ||
                sample.time < coverage_.first_ns || sample.time > coverage_.last_ns)
                continue;
            if (has_ranges && sample.area != no_id) apply_user_ranges(sample);
            if (!charged_stacks_.empty()) sample.stack = charged_stacks_[sample.stack];
            const Tally tally = Tally::of(sample);
            coverage_.total += tally;
            visit(sample, tally);
        }
    }
}

std::vector<Tally> SampleSelection::by_stack() {
    std::vector<Tally> tallies(run_.tables().stacks.size());
    scan([&](const Sample& sample, const Tally& tally) { tallies[sample.stack] += tally; });
    return tallies;
}

}  // namespace cycleprof
