#include "trace/machine_keys.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include <bit>
#include "base/error.h"
#include "base/text.h"

namespace cycleprof {
namespace {
namespace keys {

using Names = std::span<const std::string_view>;

template <typename... Words>
constexpr auto names(Words... words) {
    return std::array{std::string_view(words)...};
}

constexpr auto flag_names = names("no", "yes");
constexpr auto prefetcher_names = names("none", "stride", "stream");
constexpr auto predictor_names = names("perfect", "gshare", "tournament", "tage");
constexpr auto window_names = names("on_select", "on_complete", "on_retire", "loads_on_complete");
constexpr auto replay_names = names("none", "dependants", "unfinished");
constexpr auto store_names = names("on_retire", "on_write", "one_at_a_time");
constexpr auto class_names =
    names("other", "nop", "integer", "shift", "multiply", "divide", "address", "load", "store",
          "float_load", "float_store", "branch", "float_branch", "jump", "float_move", "float_add",
          "float_multiply", "float_divide", "float_convert", "float_root", "transfer", "system",
          "move", "prefetch");
static_assert(class_names.size() == op_class_count);

constexpr u32 longest_time = 1 << 16;

/// Walks over a machine's keys. It applies the settings that it meets, and lists all values.
class Walk {
public:
    explicit Walk(const std::vector<std::string>& settings) {
        for (const std::string_view setting : settings) {
            const size_t equals = setting.find('=');
            if (equals == std::string_view::npos)
                fail("{}: expected KEY=VALUE, as in l1d.size=16KiB.", excerpt(setting));
            given_[std::string(trim(setting.substr(0, equals)))] = trim(setting.substr(equals + 1));
        }
    }

    void machine(Machine& it) {
        if (has("core", it.core)) {
            clock(it.clock_hz);
            core(*it.core);
        }
        if (has("predictor", it.predictor)) predictor(*it.predictor);
        first_cache(it);
        const u32 line = it.l1d ? it.l1d->line_size : 64;
        for (auto [name, part] : {std::pair{"l1i", &it.l1i}, {"l2", &it.l2}, {"l3", &it.l3}}) {
            const bool is_new = !*part;
            if (!has(name, *part)) continue;
            if (is_new) *part = Cache{.ways = 8, .shared = part == &it.l3};
            if (is_new && !(is_given("size") && is_given("latency")))
                fail("The machine has no {0}. To add one, set {0}.size and {0}.latency.", name);
            cache(**part, line);
        }
        memory(it);
        for (auto [name, part] :
             {std::pair{"dtlb", &it.dtlb}, {"itlb", &it.itlb}, {"l2tlb", &it.l2tlb}})
            if (has(name, *part)) tlb(**part);
        if (!given_.empty()) fail_on_unknown(given_.begin()->first);
    }

    std::vector<std::pair<std::string, std::string>> listed;

private:
    [[nodiscard]] std::string full(std::string_view key) const {
        return fmt::format("{}.{}", section_, key);
    }
    [[nodiscard]] bool is_given(std::string_view key) const { return given_.contains(full(key)); }

    std::optional<std::string> take(std::string_view key) {
        auto node = given_.extract(full(key));
        return node ? std::optional(node.mapped()) : std::nullopt;
    }

    /// Returns whether a setting is about that section.
    bool enter(std::string section) {
        section_ = std::move(section);
        const auto next = given_.lower_bound(full(""));
        return next != given_.end() && next->first.starts_with(full(""));
    }

    /// "l3=none" takes a part away.
    template <typename Part>
    bool has(const char* section, std::optional<Part>& part) {
        if (enter(section) && !part) part.emplace();
        if (const auto found = given_.find(section);
            found != given_.end() && found->second == "none") {
            part.reset();
            given_.erase(found);
        }
        return part.has_value();
    }

    void read(std::string_view key, u32& value, u32 least, u32 most) {
        const std::optional<std::string> given = take(key);
        if (!given) return;
        std::string_view text = *given;
        u64 unit = 1;
        // gem5 takes "kB" for 1,024 bytes, and Linux writes "K".
        for (const std::string_view suffix : {"KiB", "kB", "KB", "K", "k", "MiB", "MB", "M"}) {
            if (unit != 1 || !text.ends_with(suffix)) continue;
            unit = suffix.starts_with('M') ? 1 << 20 : 1 << 10;
            text.remove_suffix(suffix.size());
        }
        const std::optional<u32> count = parse_integer<u32>(trim(text));
        if (!count || *count * unit < least || *count * unit > most)
            fail("{}={}: expected a number from {} to {}, such as 4 or 32KiB.", full(key),
                 excerpt(*given), least, with_commas(most));
        value = static_cast<u32>(*count * unit);
    }

    void number(std::string_view key, u32& value, u32 least = 0, u32 most = longest_time) {
        read(key, value, least, most);
        listed.emplace_back(full(key), std::to_string(value));
    }

    void bytes(std::string_view key, u32& value, u32 least = 1) {
        read(key, value, least, 1 << 30);
        const unsigned shift = value == 0 || value % (1 << 10) != 0 ? 0
                               : value % (1 << 20) != 0             ? 10
                                                                    : 20;
        listed.emplace_back(
            full(key), fmt::format("{}{}", value >> shift, names("", "KiB", "MiB")[shift / 10]));
    }

    [[nodiscard]] size_t position(std::string_view key, std::string_view word, Names all) const {
        const auto found = std::ranges::find(all, word);
        if (found == all.end())
            fail("{}={}: expected one of {}.", full(key), excerpt(word), fmt::join(all, ", "));
        return static_cast<size_t>(found - all.begin());
    }

    template <typename Choice>
    void choice(std::string_view key, Choice& value, Names all = flag_names) {
        if (const auto word = take(key)) value = static_cast<Choice>(position(key, *word, all));
        listed.emplace_back(full(key), all[std::min(static_cast<size_t>(value), all.size() - 1)]);
    }

    void classes(std::vector<OpClass>& value) {
        if (const auto text = take("classes")) {
            value.clear();
            for (const std::string_view word : split(*text, ' '))
                if (!word.empty())
                    value.push_back(static_cast<OpClass>(position("classes", word, class_names)));
        }
        std::vector<std::string_view> words;
        words.reserve(value.size());
        for (const OpClass it : value) words.push_back(class_names.at(static_cast<size_t>(it)));
        listed.emplace_back(full("classes"), fmt::format("{}", fmt::join(words, " ")));
    }

    /// Numbered from 1. A setting for the one after the last adds it.
    template <typename Part, typename Visit>
    void each(const char* name, std::vector<Part>& parts, Visit visit) {
        for (size_t at = 0; enter(fmt::format("{}{}", name, at + 1)) || at < parts.size(); ++at) {
            if (at == parts.size()) parts.emplace_back();
            visit(parts[at]);
        }
    }

    /// A simulator's clock need not be a whole number of megahertz, and stays so unless it is set.
    void clock(u64& hertz) {
        constexpr u64 mega = 1'000'000;
        const bool changes = is_given("clock_mhz");
        auto megahertz = static_cast<u32>(hertz / mega);
        if (changes || megahertz != 0) number("clock_mhz", megahertz, 1);
        if (changes) hertz = megahertz * mega;
    }

    void core(Core& it) {
        choice("in_order", it.in_order);
        choice("fuses", it.fuses);
        choice("renames_memory", it.renames_memory);
        choice("expects_misses", it.expects_misses);
        number("fetch_width", it.fetch_width, 1, 64);
        number("fetch_line", it.fetch_line_size);
        number("branches_per_fetch", it.branches_per_fetch);
        number("fetch_queue", it.fetch_queue, 0, 1 << 10);
        number("fetch_overlap", it.fetch_overlap);
        number("fetch_latency", it.fetch_latency);
        number("rename_latency", it.rename_latency);
        number("dispatch_latency", it.dispatch_latency);
        number("redirect_latency", it.redirect_latency);
        number("decode_redirect_latency", it.decode_redirect_latency);
        number("squash_width", it.squash_width);
        number("reorder_buffer", it.reorder_buffer, 1, 1 << 14);
        number("load_queue", it.load_queue, 1, 1 << 14);
        number("store_queue", it.store_queue, 1, 1 << 14);
        number("spare_integer_registers", it.spare_registers[0], 1, 1 << 14);
        number("spare_float_registers", it.spare_registers[1], 1, 1 << 14);
        number("commit_width", it.commit_width, 1, 64);
        number("retire_latency", it.retire_latency);
        choice("stores_commit_through_port", it.stores_commit_through_port);
        choice("store_release", it.store_release, store_names);
        choice("window_release", it.window_release, window_names);
        choice("replay", it.replay_scope, replay_names);
        // These two stand for the keys of every scheduler.
        u32 window = 0;
        u32 width = 0;
        read("window", window, 1, 1 << 14);
        read("issue_width", width, 1, 64);
        each("scheduler", it.schedulers, [&](Scheduler& scheduler) {
            if (window != 0) scheduler.window = window;
            if (width != 0) scheduler.issue_width = width;
            number("window", scheduler.window, 1, 1 << 14);
            number("issue_width", scheduler.issue_width, 1, 64);
            number("issue_latency", scheduler.issue_latency);
            number("commit_latency", scheduler.commit_latency);
        });
        each("unit", it.units, [&](ExecutionUnit& unit) {
            classes(unit.classes);
            number("ports", unit.ports, 1, 64);
            choice("pipelined", unit.pipelined);
            u32 scheduler = unit.scheduler + 1;
            number("scheduler", scheduler, 1, static_cast<u32>(it.schedulers.size()));
            unit.scheduler = scheduler - 1;
        });
        enter("latency");
        for (size_t at = 0; at < op_class_count; ++at)
            number(class_names.at(at), it.latencies.at(at), 0, 1 << 10);
    }

    void predictor(Predictor& it) {
        choice("kind", it.kind, predictor_names);
        number("index_bits", it.index_bits, 4, 22);
        number("history_bits", it.history_bits, 0, 1000);
        number("local_bits", it.local_bits, 1, 16);
        number("btb_entries", it.btb_entries, 1, 1 << 22);
        number("btb_ways", it.btb_ways, 1, 64);
        number("return_stack", it.return_stack, 0, 1 << 14);
        number("indirect_entries", it.indirect_entries, 0, 1 << 22);
        choice("by_fetch_group", it.by_fetch_group);
    }

    /// Its latency is also that of the first of the machine's levels, which is known of more
    /// traces.
    void first_cache(Machine& it) {
        if (enter("l1d") && !it.l1d && (is_given("size") || is_given("ways") || is_given("line"))) {
            if (!is_given("size") || !is_given("ways") || !is_given("line"))
                fail(
                    "With no description of the machine, set all of l1d.size, l1d.ways and "
                    "l1d.line.");
            it.l1d.emplace();
        }
        u32 latency = it.hit_latency();
        if (it.l1d) {
            u32 line = it.l1d->line_size;
            number("line", line, 8, 512);
            it.l1d->latency = latency;
            cache(*it.l1d, line);
            latency = it.l1d->latency;
        }
        read("latency", latency, 1, longest_time);
        if (it.levels.empty() && latency != 0) it.levels.push_back({"L1"});
        if (latency != 0) it.levels.front().latency = latency;
    }

    void cache(Cache& it, u32 line) {
        auto size = static_cast<u32>(it.size());
        bytes("size", size);
        const bool has_ways = is_given("ways");
        number("ways", it.ways, 1, 1 << 14);
        // A new size alone keeps the ways, or the most of them that it can.
        if (!has_ways && size >= line && size % line == 0)
            while (size / line % it.ways != 0) --it.ways;
        const u64 set_size = u64{it.ways} * line;
        if (size < set_size || size % set_size != 0 || !std::has_single_bit(line))
            fail("No cache of {} bytes has {} ways of {}-byte lines.", size, it.ways, line);
        it.line_size = line;
        it.sets = static_cast<u32>(size / set_size);
        // Where a cache takes as long to answer as to look, it still does, as with `record --set`.
        const bool follows = it.response_latency == it.latency && it.latency != 0;
        number("latency", it.latency, 1);
        if (follows) it.response_latency = it.latency;
        choice("perfect", it.perfect);
        number("response_latency", it.response_latency);
        number("link_latency", it.link_latency);
        number("cycles_per_line", it.cycles_per_line);
        number("outstanding_misses", it.outstanding_misses, 0, 1 << 10);
        number("misses_per_set", it.misses_per_set, 0, 64);
        number("retry_latency", it.retry_latency);
        choice("writes_through", it.writes_through);
        choice("inclusive", it.inclusive);
        choice("shared", it.shared);
        choice("scatters_pages", it.scatters_pages);
        prefetcher(it.prefetcher);
    }

    void prefetcher(Prefetcher& it) {
        const Prefetcher::Kind before = it.kind;
        choice("prefetcher", it.kind, prefetcher_names);
        if (it.kind != before) it = usual_prefetcher(it.kind);
        if (it.kind == Prefetcher::Kind::none) return;
        number("prefetch_entries", it.entries, 1, 1 << 14);
        number("prefetch_degree", it.degree, 1, 64);
        number("prefetch_distance", it.distance, 1);
        number("prefetch_threshold", it.threshold);
        bytes("prefetch_page", it.page_size, 0);
        choice("prefetch_sees_hits", it.sees_hits);
        if (it.kind == Prefetcher::Kind::stream) return number("prefetch_window", it.window, 1);
        number("prefetch_first_confidence", it.first_confidence, 0, 7);
        number("prefetch_penalty", it.penalty, 0, 7);
    }

    /// gem5's stride prefetcher, or Onikiri's stream prefetcher.
    static Prefetcher usual_prefetcher(Prefetcher::Kind kind) {
        if (kind != Prefetcher::Kind::stride) return {kind};
        return {.kind = kind,
                .entries = 64,
                .degree = 4,
                .distance = 1,
                .threshold = 4,
                .first_confidence = 4,
                .page_size = 4096,
                .sees_hits = false};
    }

    void memory(Machine& machine) {
        if (!has("memory", machine.memory)) return;
        MainMemory& it = *machine.memory;
        if (is_given("latency")) it.dram.reset();
        if (!it.dram) number("latency", it.latency);
        number("cycles_per_line", it.cycles_per_line);
        number("transfer_latency", machine.transfer_latency);
        if (!has("dram", it.dram)) return;
        number("banks", it.dram->banks, 1, 1 << 14);
        bytes("row_size", it.dram->row_size);
        number("row_hit_latency", it.dram->row_hit_latency);
        number("activate_latency", it.dram->activate_latency);
        number("precharge_latency", it.dram->precharge_latency);
        number("cycles_per_line", it.dram->cycles_per_line);
        number("accesses_per_row", it.dram->accesses_per_row);
    }

    void tlb(Tlb& it) {
        number("entries", it.entries, 1, 1 << 14);
        it.ways = std::min(it.ways, it.entries);
        number("ways", it.ways, 1, it.entries);
        if (it.entries % it.ways != 0)
            fail("No TLB of {} entries has {} ways.", it.entries, it.ways);
        bytes("page_size", it.page_size);
        number("miss_latency", it.miss_latency);
    }

    [[noreturn]] void fail_on_unknown(const std::string& key) const {
        const std::string section = key.substr(0, key.find('.')) + '.';
        std::vector<std::string> own;
        for (const auto& [known, value] : listed)
            if (known.starts_with(section)) own.push_back(known.substr(section.size()));
        if (own.empty())
            fail(
                "Unknown setting {}. Keys are like l1d.size: cycleprof machine onikiri shows them.",
                excerpt(key));
        fail("Unknown setting {}. After \"{}\" this machine has {}.", excerpt(key), section,
             fmt::join(own, ", "));
    }

    std::map<std::string, std::string, std::less<>> given_;
    std::string section_;
};

}  // namespace keys
}  // namespace

std::vector<std::pair<std::string, std::string>> keys_of(Machine machine) {
    keys::Walk walk({});
    walk.machine(machine);
    return walk.listed;
}

void apply_settings(Machine& machine, const std::vector<std::string>& settings) {
    if (settings.empty()) return;
    keys::Walk(settings).machine(machine);
    if (!machine.is_plausible())
        fail("These settings leave a part of the machine unsized, or larger than can be modelled.");
}

void require_whole(const Machine& machine) {
    if (!machine.is_whole())
        fail(
            "A machine needs its core, predictor, l1d, l1i and memory. Only the other parts can be "
            "none.");
}

std::string setting_for_perfect(std::string_view part) {
    if (part == "branch") return "predictor.kind=perfect";
    if (std::ranges::count(keys::names("l1d", "l1i", "l2", "l3"), part) == 0)
        fail("Only l1d, l1i, l2, l3 and branch can be perfect, not {}.", excerpt(part));
    return fmt::format("{}.perfect=yes", part);
}

}  // namespace cycleprof
