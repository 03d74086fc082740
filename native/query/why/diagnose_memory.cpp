#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "base/text.h"
#include "query/types.h"
#include "query/why/diagnosis.h"

namespace cycleprof {
namespace {

constexpr const char* interchange =
    "Interchange the loops, so that the inner one walks along memory.";

class MemoryDiagnosis {
public:
    MemoryDiagnosis(const Case& file, Finding& finding)
        : file_(file),
          memory_(file.evidence.memory),
          cache_(file.profile.index().machine().l1d),
          object_(file.profile.name_of(file.suspect.object)),
          finding_(finding),
          fills_(memory_.cost) {
        // These loads may only wait for lines that the object's other accesses asked for.
        if (fills_.line_fills() * 8 >= fills_.load_misses) return;
        fills_ = {};
        for (const AccessTotal& total : file.totals.accesses)
            if (total.object == file.suspect.object) fills_ += total.cost;
    }

    void run() {
        finding_.object = object_.name;
        const std::vector<Stride> strides = memory_.strides.strides();
        if (!strides.empty() && strides.front().share >= file_.thresholds.kind &&
            strides.front().bytes != 0)
            finding_.stride = strides.front().bytes;
        name_fields();
        name_by_type();
        state_counts();
        if (leads(Fill::coherence)) return blame_sharing();
        if (object_.kind == ObjectKind::allocator) return blame_allocator();
        // A layout is not to be judged by the stores that initialise it.
        if (memory_.cost.loads == 0 && leads(Fill::compulsory)) return blame_volume();
        if (share_of(memory_.chased_cycles, memory_.cost.stall_cycles) >= file_.thresholds.kind)
            return blame_chasing();
        if (leads(Fill::conflict)) return blame_conflicts();
        constexpr u64 fewest_lines = 8;
        if (cache_ && memory_.fetched_bytes >= fewest_lines * cache_->line_size &&
            used_share() < file_.thresholds.line_use)
            return blame_line_use();
        blame_volume();
    }

private:
    [[nodiscard]] bool leads(Fill kind) const {
        const u64 count = fills_.fills[static_cast<size_t>(kind)];
        return count != 0 && share_of(count, fills_.line_fills()) >= file_.thresholds.kind;
    }

    [[nodiscard]] double used_share() const {
        return share_of(memory_.used_bytes, memory_.fetched_bytes);
    }

    [[nodiscard]] u64 step() const {
        return static_cast<u64>(std::abs(finding_.stride.value_or(0)));
    }

    [[nodiscard]] bool skips_lines() const { return cache_ && step() >= cache_->line_size; }

    [[nodiscard]] std::string command(std::string_view options) const {
        if (!typed_command_.empty()) return typed_command_;
        const Source& site = object_.source;
        if (object_.kind == ObjectKind::heap && site.line)
            return fmt::format("prof-var {}-alloc {}", options,
                               short_place(*site.file, *site.line));
        if (object_.kind == ObjectKind::global || object_.kind == ObjectKind::stack ||
            object_.kind == ObjectKind::range)
            return fmt::format("prof-var {}{}", options, object_.name);
        return command_for_code(finding_);
    }

    /// `advice` is for where no edit can be tried. `untried` is the part of it that none stands
    /// for, if not all.
    void conclude(const char* kind, std::string title, std::string advice, std::string_view options,
                  const char* untried = nullptr) {
        finding_.kind = kind;
        finding_.title = std::move(title);
        finding_.untried_advice = untried == nullptr ? advice : untried;
        finding_.advice = std::move(advice);
        finding_.command = command(options);
    }

    void name_fields() {
        u64 most = 0;
        for (const Group& field : memory_.fields) {
            if (field.cost.accesses() == 0) continue;
            used_fields_.push_back(field.label);
            used_field_bytes_ += field.size.value_or(0);
            if (field.cost.stall_cycles > most) finding_.field = field.label;
            most = std::max(most, field.cost.stall_cycles);
        }
    }

    /// In a pool, or a block that is older than the trace, the instructions know better than the
    /// object what they access.
    void name_by_type() {
        const Index& index = file_.profile.index();
        const AccessTypes types(index);
        const AccessType* type = types.find(file_.suspect.worst, file_.suspect.object);
        const bool is_pool = object_.name.starts_with(pool_name_start);
        if (type == nullptr || type->field.size == 0 ||
            (file_.profile.layout_of(file_.suspect.object) != nullptr && !is_pool))
            return;
        typed_command_ = "prof-var -type " + index.text(type->type);
        const std::string written = layout_from_text(index.text(type->layout)).type;
        if (is_pool) {
            const std::string function = object_.name.substr(
                pool_name_start.size(), object_.name.size() - pool_name_start.size() - 1);
            finding_.evidence.push_back(fmt::format(
                "it lies in a pool; `set prof allocators {}` tells its blocks apart", function));
        }
        object_.name =
            written + (is_pool || object_.kind != ObjectKind::heap ? "" : " in " + object_.name);
        finding_.field = index.text(type->field);
    }

    void state_counts() {
        const AccessCost& cost = memory_.cost;
        if (cost.loads != 0 && file_.profile.index().analysis().tells.misses) {
            finding_.evidence.push_back(
                fmt::format("{} of {} loads miss ({:.0f}%)", with_commas(cost.load_misses),
                            with_commas(cost.loads), 100 * share_of(cost.load_misses, cost.loads)));
        }
        if (memory_.store_misses != 0)
            finding_.evidence.push_back(fmt::format("{} of {} stores miss",
                                                    with_commas(memory_.store_misses),
                                                    with_commas(cost.stores)));
        if (cost.tlb_misses > cost.load_misses + memory_.store_misses)
            finding_.evidence.push_back(fmt::format(
                "{} accesses miss the TLB (modelled), as they are spread over many pages",
                with_commas(cost.tlb_misses)));
        constexpr std::array names{"", "compulsory", "capacity", "conflict", "coherence"};
        std::vector<std::string> kinds;
        for (size_t kind = 1; kind < fill_kind_count; ++kind)
            if (fills_.fills[kind] != 0)
                kinds.push_back(with_commas(fills_.fills[kind]) + " " + names[kind]);
        if (!kinds.empty())
            finding_.evidence.push_back(
                fmt::format("line fills (modelled): {}", fmt::join(kinds, ", ")));
    }

    void blame_sharing() {
        constexpr size_t most_named = 4;
        const SharedLine* line = memory_.sharing.empty() ? nullptr : &memory_.sharing.front();
        if (line != nullptr) {
            std::vector<SharedLine::User> users = line->users;
            std::ranges::stable_sort(users, std::greater{},
                                     [](const auto& it) { return it.loads + it.stores; });
            users.resize(std::min(users.size(), most_named));
            finding_.busiest_element = users.front().element;
            for (const SharedLine::User& user : users) {
                if ((user.loads + user.stores) * 20 < users.front().loads + users.front().stores)
                    break;
                finding_.evidence.push_back(fmt::format(
                    "thread {} {} {}, at byte {} of the line at {:#x}, {} times", user.thread,
                    user.stores != 0 ? "writes" : "reads", user.element, user.offset,
                    line->address.value, with_commas(user.stores != 0 ? user.stores : user.loads)));
            }
        }
        if (line != nullptr && line->is_false()) {
            return conclude(
                "false_sharing", "False sharing of " + object_.name,
                fmt::format(
                    "The threads use different bytes of one line. Pad or align each thread's part "
                    "to {} bytes, or work on a local copy.",
                    cache_->line_size),
                "", "Let each thread work on a local copy.");
        }
        conclude("sharing", "Coherence misses on " + object_.name,
                 "The threads use the same bytes. Give each a copy of its own, and combine them "
                 "less often.",
                 "");
    }

    void blame_allocator() {
        conclude("allocator", "Misses inside the allocator",
                 "Allocate less often: take many objects in one block, or reuse them.", "");
        if (finding_.source.function) finding_.command = "prof-func " + *finding_.source.function;
    }

    void blame_conflicts() {
        const auto evictor = std::ranges::max_element(memory_.evicted_by, {},
                                                      [](const auto& it) { return it.second; });
        const std::string other =
            evictor == memory_.evicted_by.end() || evictor->first == file_.suspect.object
                ? ""
                : file_.profile.name_of(evictor->first).name;
        const std::string title = "Conflict misses on " + object_.name;
        const u64 way_size = u64{cache_->line_size} * cache_->sets;
        const u64 sets = way_size / std::max<u64>(std::gcd(step(), way_size), cache_->line_size);
        if (skips_lines() && sets < cache_->sets) {
            finding_.evidence.push_back(fmt::format(
                "a {}-byte stride reaches only {} of the cache's {} sets, which hold {} lines",
                with_commas(step()), sets, cache_->sets, sets * cache_->ways));
            return conclude(
                "conflict", title,
                fmt::format(
                    "Pad each {} of {} by one {}-byte line, to break the {}-byte stride, or "
                    "interchange the loops so that the inner one walks along memory.",
                    used_fields_.empty() ? "row" : "element", object_.name, cache_->line_size,
                    with_commas(step())),
                "-by set ", interchange);
        }
        finding_.evidence.push_back(
            fmt::format("its lines are evicted by {}, though the cache has room",
                        other.empty() ? "its own other lines" : other));
        conclude("conflict", title,
                 other.empty()
                     ? "Pad it, so that the parts that are used together fall in different sets, "
                       "or interchange the loops."
                     : fmt::format("Pad between it and {}, so that the two fall in different sets.",
                                   other),
                 "-by set ", other.empty() ? interchange : nullptr);
    }

    void blame_chasing() {
        finding_.evidence.push_back(
            fmt::format("{:.0f}% of the cycles are for loads whose address had just been loaded, "
                        "so the misses cannot overlap",
                        100 * share_of(memory_.chased_cycles, memory_.cost.stall_cycles)));
        conclude(
            "pointer_chase", "Pointer chasing in " + object_.name,
            "Keep the nodes in an array or pack them closer, put the link beside the fields "
            "that are read, or "
            "walk several lists at once.",
            "",
            "Keep the nodes in an array, in the order of the walk, or walk several lists at once.");
    }

    void blame_line_use() {
        finding_.evidence.push_back(
            fmt::format("only {:.0f}% of the fetched bytes are used", 100 * used_share()));
        const Layout* layout = file_.profile.layout_of(file_.suspect.object);
        const std::string title = "Sparse use of the cache lines of " + object_.name;
        constexpr size_t most_named = 6;
        if (!used_fields_.empty() && used_field_bytes_ * 2 <= layout->element_size) {
            const size_t count = used_fields_.size();
            used_fields_.resize(std::min(count, most_named));
            const std::string named = fmt::format("{}{}", fmt::join(used_fields_, ", "),
                                                  count > most_named ? ", ..." : "");
            finding_.evidence.push_back(fmt::format("it touches {}: {} of each element's {} bytes",
                                                    named, used_field_bytes_,
                                                    with_commas(layout->element_size)));
            return conclude(
                "sparse", title,
                fmt::format(
                    "Split the hot fields ({}) from the rest, or reorder them into one line, "
                    "or keep an array for each field.",
                    named),
                "-by field ", "Keep an array for each field.");
        }
        if (finding_.stride) {
            finding_.evidence.push_back(fmt::format("the stride is {} bytes", with_commas(step())));
            return conclude(
                "sparse", title,
                fmt::format(
                    "Interchange the loops or change the layout, so that the {}-byte stride "
                    "becomes one element.",
                    with_commas(step())),
                "", interchange);
        }
        finding_.evidence.emplace_back("the addresses follow no one stride");
        conclude("sparse", title,
                 "Sort or batch the accesses by address, pack the data that is used together, or "
                 "prefetch.",
                 "-by cache-line ");
    }

    void blame_volume() {
        if (finding_.stride)
            finding_.evidence.push_back(fmt::format("the stride is {} bytes", with_commas(step())));
        if (leads(Fill::capacity)) {
            finding_.evidence.push_back(fmt::format(
                "more than the cache's {} bytes pass between one use of a line and the next",
                with_commas(cache_->size())));
            conclude("capacity", "Capacity misses on " + object_.name,
                     "Block or fuse the loops, so that data is used again while it is cached, or "
                     "use smaller elements.",
                     "");
        } else if (leads(Fill::compulsory)) {
            conclude("compulsory", "First-touch misses on " + object_.name,
                     "Prefetch it, make it smaller, or work on it where it is first produced.", "");
        } else {
            conclude("misses", "Cache misses on " + object_.name,
                     cache_ ? "No one kind of miss leads. Look at the strides and the sets."
                            : "Their kind is unknown without addresses and the cache's geometry: "
                              "see prof-summary.",
                     "");
        }
    }

    const Case& file_;
    const MemoryEvidence& memory_;
    const std::optional<Cache>& cache_;
    ObjectName object_;
    std::string typed_command_;
    Finding& finding_;
    AccessCost fills_;
    std::vector<std::string> used_fields_;
    u64 used_field_bytes_ = 0;
};

}  // namespace

void diagnose_memory(const Case& file, Finding& finding) { MemoryDiagnosis(file, finding).run(); }

}  // namespace cycleprof
