#include "query/views/object_reports.h"

#include <algorithm>

#include "base/worker.h"
#include "query/accesses.h"
#include "query/sums.h"
#include "query/var.h"
#include "query/views/unordered.h"

namespace cycleprof {
namespace {

constexpr u64 most_rows = 64;
constexpr u64 most_columns = 256;
constexpr u64 longest_close_up = 512;
constexpr u64 nowhere = ~u64{0};

struct Subject {
    std::vector<ObjectId> objects;
    AccessCost cost;
};

std::vector<Subject> choose_subjects(Selection& selection, size_t most,
                                     std::span<const ObjectId> needed) {
    std::map<ObjectId, AccessCost> costs;
    for (const AccessTotal& total : selection.totals().accesses) costs[total.object] += total.cost;
    std::map<ObjectName, Subject> by_name;
    for (const auto& [id, cost] : costs) {
        Subject& subject = by_name[selection.profile().name_of(id)];
        subject.objects.push_back(id);
        subject.cost += cost;
    }
    std::vector<Subject> subjects;
    subjects.reserve(by_name.size());
    for (const auto& [name, subject] : by_name) subjects.push_back(subject);
    std::ranges::stable_sort(subjects, std::greater{},
                             [](const Subject& it) { return weight_of(it.cost); });
    const auto rest = std::ranges::stable_partition(subjects, [&](const Subject& it) {
        return std::ranges::find_first_of(it.objects, needed) != it.objects.end();
    });
    keep_first(subjects, std::max(most, subjects.size() - rest.size()));
    return subjects;
}

/// What `prof-var` makes of its name: a global is its addresses.
Target target_of(const Profile& profile, const std::vector<ObjectId>& objects) {
    const Index& index = profile.index();
    if (objects.size() == 1 && !profile.is_user_range(objects.front()) &&
        std::ranges::all_of(index.analysis().threads, &ThreadAnalysis::runs_main_program)) {
        const Object& object = index.objects()[objects.front()];
        if (object.kind == ObjectKind::global && object.size != 0)
            return {.range = AddressRange{object.address, object.size}, .is_static = true};
    }
    return {.objects = objects};
}

/// One access, at an offset or an address.
struct Dot {
    u64 place = nowhere;
    Cycle commit;
    u32 function = no_id;
    AccessOutcome outcome;
    u32 weight = 1;
};

Dot dot_of(const Index& index, const Event& event, bool by_offset) {
    return {by_offset ? event.outcome.offset : event.record.address.value, event.record.commit,
            index.op_origins()[event.record.op].function, event.outcome, event.charge.weight};
}

bool is_placed(const Event& event) {
    return event.op.access != Access::none && event.record.is(Record::has_address);
}

struct Bounds {
    u64 lowest = nowhere;
    u64 highest = 0;
    Cycle first{std::numeric_limits<i64>::max()};
    Cycle last = unknown_cycle;

    void add(const Dot& dot) { add(Bounds{dot.place, dot.place, dot.commit, dot.commit}); }
    void add(const Bounds& more) {
        *this = {std::min(lowest, more.lowest), std::max(highest, more.highest),
                 std::min(first, more.first), std::max(last, more.last)};
    }

    /// Gives an empty map its rows and columns.
    void lay_out(AccessMap& map) const {
        if (last == unknown_cycle) return;
        map.lowest = lowest;
        // A row of less than a word would be empty wherever no access starts in it.
        map.row_size = ((highest - lowest) / most_rows / 8 + 1) * 8;
        map.first_cycle = first;
        map.cycles = {static_cast<u64>(last - first) + 1, most_columns};
        map.elements.resize((highest - lowest) / map.row_size + 1);
        map.cells.resize(map.elements.size() * map.cycles.count);
    }
};

/// Some of the dots of a map that is laid out.
class Sketch {
public:
    void add(const AccessMap& map, const Dot& dot) {
        cells_.resize(map.cells.size());
        const u64 row = (dot.place - map.lowest) / map.row_size;
        const size_t column = map.cycles.part_of(static_cast<u64>(dot.commit - map.first_cycle));
        AccessMap::Cell& cell = cells_.at(row * map.cycles.count + column);
        cell.accesses += dot.weight;
        cell.misses += dot.outcome.missed ? dot.weight : 0;
        if (dot.place < lowest_[row].place) lowest_[row] = dot;
        leaders_.add(column, dot.function, 1);
    }

    void add(const Sketch& more) {
        cells_.resize(std::max(cells_.size(), more.cells_.size()));
        for (size_t at = 0; at < more.cells_.size(); ++at) {
            cells_[at].accesses += more.cells_[at].accesses;
            cells_[at].misses += more.cells_[at].misses;
        }
        for (size_t row = 0; row < most_rows; ++row)
            if (more.lowest_[row].place < lowest_[row].place) lowest_[row] = more.lowest_[row];
        leaders_.add(more.leaders_);
    }

    void draw(const Profile& profile, AccessMap& map) const {
        map.cells = cells_;
        map.stretches = leaders_.stretches(profile.index());
        for (size_t row = 0; row < map.elements.size(); ++row)
            if (lowest_[row].place != nowhere)
                map.elements[row] = profile.element_at(lowest_[row].outcome);
    }

private:
    std::vector<AccessMap::Cell> cells_;
    std::array<Dot, most_rows> lowest_;
    Leaders leaders_;
};

/// Scans once, and gives each subject's dots to `add(gatherer, subject, dot)`.
template <typename Gatherer, typename Add>
std::vector<Gatherer> gather(const Selection& selection, const std::vector<Subject>& subjects,
                             const std::vector<ObjectReport>& reports, Add add) {
    const Index& index = selection.index();
    std::vector<u32> subject_of(index.objects().size() + selection.profile().user_ranges().size(),
                                no_id);
    for (u32 at = 0; at < subjects.size(); ++at)
        for (const ObjectId id : subjects[at].objects) subject_of[id] = at;
    std::vector parts(most_workers, std::vector<Gatherer>(subjects.size()));
    scan_unordered(selection, [&](size_t worker, const Event& event) {
        if (const u32 at = is_placed(event) ? subject_of[event.outcome.object] : no_id; at != no_id)
            add(parts[worker][at], at, dot_of(index, event, reports[at].map.has_offsets));
    });
    for (size_t worker = 1; worker < most_workers; ++worker)
        for (size_t at = 0; at < subjects.size(); ++at) parts.front()[at].add(parts[worker][at]);
    return std::move(parts.front());
}

/// The start of the column with the most misses, or else the most accesses.
Cycle worst_moment(const AccessMap& map) {
    std::vector<std::pair<u64, u64>> columns(map.cycles.count);
    for (size_t at = 0; at < map.cells.size(); ++at) {
        columns[at % columns.size()].first += map.cells[at].misses;
        columns[at % columns.size()].second += map.cells[at].accesses;
    }
    const auto worst = static_cast<size_t>(std::ranges::max_element(columns) - columns.begin());
    return map.first_cycle + static_cast<i64>(map.cycles.start_of(worst));
}

std::optional<AccessMap> close_up(const Selection& selection, const Subject& subject,
                                  const AccessMap& whole) {
    if (subject.cost.accesses() < 4 * longest_close_up || whole.elements.size() < 2)
        return std::nullopt;
    const Index& index = selection.index();
    const Cycle start = worst_moment(whole);
    std::vector<RunSet::Run> runs;
    runs.reserve(subject.objects.size());
    for (const ObjectId id : subject.objects) runs.push_back({id, id});
    const BlockFilter filter{BlockFilter::objects, RunSet(std::move(runs))};
    const bool is_stored = !selection.profile().is_user_range(subject.objects.back());
    std::vector<Dot> dots;
    RecordBatch batch;
    for (const size_t block : selection.blocks()) {
        if (dots.size() == longest_close_up) break;
        if (index.records().blocks()[block].last_commit < start ||
            (is_stored && !index.may_hold(block, filter)))
            continue;
        selection.show_progress(block);
        selection.stream(block, batch, [&](const Event& event) {
            if (dots.size() < longest_close_up && is_placed(event) &&
                event.record.commit >= start && selection.contains(event) &&
                std::ranges::binary_search(subject.objects, event.outcome.object))
                dots.push_back(dot_of(index, event, whole.has_offsets));
        });
    }
    AccessMap map{.has_offsets = whole.has_offsets};
    Bounds bounds;
    for (const Dot& dot : dots) bounds.add(dot);
    bounds.lay_out(map);
    Sketch sketch;
    for (const Dot& dot : dots) sketch.add(map, dot);
    sketch.draw(selection.profile(), map);
    return map;
}

}  // namespace

std::vector<ObjectReport> report_objects(Selection& selection, size_t most,
                                         std::span<const ObjectId> needed) {
    const std::vector<Subject> subjects = choose_subjects(selection, most, needed);
    std::vector<ObjectReport> reports;
    for (const Subject& subject : subjects) {
        const Target target = target_of(selection.profile(), subject.objects);
        ObjectReport& described =
            reports.emplace_back(ObjectReport{report_var(selection, target, "")});
        described.map.has_offsets =
            has_offsets(described.report.object.kind) && described.report.blocks.value_or(1) == 1;
    }
    if (reports.empty()) return reports;
    const std::vector<Bounds> bounds = gather<Bounds>(
        selection, subjects, reports, [](Bounds& it, u32, const Dot& dot) { it.add(dot); });
    for (size_t at = 0; at < subjects.size(); ++at) bounds[at].lay_out(reports[at].map);
    const std::vector<Sketch> sketches =
        gather<Sketch>(selection, subjects, reports,
                       [&](Sketch& it, u32 at, const Dot& dot) { it.add(reports[at].map, dot); });
    for (size_t at = 0; at < subjects.size(); ++at) {
        sketches[at].draw(selection.profile(), reports[at].map);
        reports[at].close_up = close_up(selection, subjects[at], reports[at].map);
    }
    return reports;
}

}  // namespace cycleprof
