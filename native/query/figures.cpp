#include "query/figures.h"

#include <algorithm>
#include <cctype>

#include "base/error.h"
#include "query/profile.h"

namespace cycleprof {
namespace {
namespace figure_table {

using enum Figure::Basis;
using enum Figure::View;
using Group = Figure::Group;
using Need = Figure::Need;
using Unit = Figure::Unit;

constexpr Need needs_accesses{.ability = &Abilities::accesses, .lack = "loads and stores"};
constexpr Need needs_misses{.ability = &Abilities::misses, .lack = "cache misses"};
constexpr Need needs_mispredicts{.ability = &Abilities::mispredicts, .lack = "mispredicts"};
constexpr Need needs_flops{.ability = &Abilities::flops, .lack = "FLOP counts"};
constexpr Need needs_stages{.ability = &Abilities::stages, .lack = "pipeline stages"};
constexpr Need needs_cache_model{
    .is_met = [](const Index& index) { return index.machine().l1d.has_value(); },
    .lack = "Line fills are unknown without the cache's geometry: see prof-summary."};
template <auto Part>
constexpr Need needs_modelled{.is_met =
                                  [](const Index& index) {
                                      return index.analysis().can_simulate.known &&
                                             (index.machine().*Part).has_value();
                                  },
                              .lack =
                                  "Those misses are unknown: the machine has no such part, or the "
                                  "run could not be simulated on it. See prof-summary."};
constexpr Need needs_retiming{
    .is_met = [](const Index& index) { return index.analysis().cause_rule.empty(); },
    .lack = "The parts of core are unknown for a trace that is not re-timed: see prof-summary."};
constexpr Need needs_culprits{
    .is_met =
        [](const Index& index) {
            return index.analysis().tells.misses || index.analysis().tells.mispredicts;
        },
    .lack = "Caused cycles are unknown without misses or mispredicts: see prof-summary."};

// The causes' colours differ in lightness, and lie along the blue-to-orange axis that readers with
// the common kinds of colour blindness can see.
constexpr auto rows = std::to_array<Figure>({
    {.key = "cycles",
     .label = "cycles",
     .meaning = "Those charged to the code: the sum of its causes",
     .of_code = [](const Cost& it) { return it.ticks(); },
     .unit = Unit::ticks,
     .basis = timed,
     .views = json | ranking | profiles | totals | overview},
    {.key = "instructions",
     .label = "instructions",
     .meaning = "The micro-ops of one instruction count once",
     .of_code = [](const Cost& it) { return it.instructions; },
     .views = everywhere & ~(functions | remarks)},
    {.key = "accesses",
     .label = "accesses",
     .meaning = "Loads, stores and atomics together",
     .of_accesses = [](const AccessCost& it) { return it.accesses(); },
     .need = needs_accesses,
     .views = ranking},
    {.key = "loads",
     .label = "loads",
     .meaning = "As the simulator counts them",
     .of_accesses = [](const AccessCost& it) { return it.loads; },
     .need = needs_accesses,
     .views = everywhere & ~(overview | functions | remarks)},
    {.key = "stores",
     .label = "stores",
     .meaning = "As the simulator counts them",
     .of_accesses = [](const AccessCost& it) { return it.stores; },
     .need = needs_accesses,
     .views = everywhere & ~(overview | functions | remarks)},
    {.key = "atomics",
     .label = "atomics",
     .meaning = "RISC-V's amo, lr and sc, and AArch64's cas, swp and the like count apart, as "
                "Onikiri runs them outside its caches",
     .of_accesses = [](const AccessCost& it) { return it.atomics; },
     .need = needs_accesses,
     .views = json | totals,
     .is_rare = true},
    {.key = "load_misses",
     .label = "load misses",
     .heading = "misses",
     .meaning = "Loads slower than a first-level hit, whether they fetched the line or waited for "
                "one in flight",
     .of_accesses = [](const AccessCost& it) { return it.load_misses; },
     .basis = timed,
     .need = needs_misses,
     .part_of = "loads",
     .views = everywhere & ~remarks},
    {.key = "line_fills",
     .label = "line fills",
     .heading = "fills",
     .meaning = "Loads and stores that brought a line into the first-level cache",
     .of_accesses = [](const AccessCost& it) { return it.line_fills(); },
     .basis = modelled,
     .need = needs_cache_model,
     .views = everywhere & ~(totals | functions | remarks)},
    {.key = "mispredicts",
     .label = "mispredicts",
     .singular = "mispredict",
     .meaning = "Retired instructions that redirected fetch",
     .of_code = [](const Cost& it) { return it.mispredicts; },
     .basis = timed,
     .need = needs_mispredicts},
    {.key = "flops",
     .label = "FLOP",
     .meaning = "Add, subtract, multiply, divide, square root, for each element. A fused "
                "multiply-add is 2",
     .of_code = [](const Cost& it) { return it.flops; },
     .need = needs_flops,
     .views = everywhere & ~(overview | functions)},

    {.key = "base",
     .label = "base cycles",
     .meaning = "Cycles in which the instruction commits",
     .of_code = [](const Cost& it) { return it.base_ticks; },
     .unit = Unit::ticks,
     .basis = timed,
     .group = Group::causes,
     .views = json | ranking,
     .colour = {"#d3d8df", "#566170"}},
    {.key = "memory",
     .label = "memory stalls",
     .meaning = "Cycles that the run would save if all loads hit",
     .cause = Cause::memory,
     .unit = Unit::cycles,
     .basis = modelled,
     .need = needs_misses,
     .group = Group::causes,
     .colour = {"#d55e00", "#f0752a"}},
    {.key = "branch",
     .label = "branch stalls",
     .meaning = "Cycles that the run would save if all branches were predicted",
     .cause = Cause::branch,
     .unit = Unit::cycles,
     .basis = modelled,
     .need = needs_mispredicts,
     .group = Group::causes,
     .colour = {"#f2c230", "#f5e27a"}},
    {.key = "frontend",
     .label = "front-end stalls",
     .meaning = "Cycles spent waiting for fetch: its cache, or its width",
     .cause = Cause::frontend,
     .unit = Unit::cycles,
     .basis = modelled,
     .need = needs_stages,
     .group = Group::causes,
     .colour = {"#56b4e9", "#8fd0f7"}},
    {.key = "core",
     .label = "core stalls",
     .meaning = "The rest of the cycles",
     .of_code = [](const Cost& it) { return it.core_cycles(); },
     .unit = Unit::cycles,
     .basis = modelled,
     .group = Group::causes,
     .colour = {"#3a4298", "#5f6fe0"}},

    {.key = "dependency",
     .label = "dependency chains",
     .meaning = "Waiting for a chain of results",
     .cause = Cause::dependency,
     .unit = Unit::cycles,
     .basis = modelled,
     .need = needs_retiming,
     .group = Group::parts_of_core,
     .views = json},
    {.key = "busy_unit",
     .label = "a busy unit",
     .meaning = "Waiting for a unit, such as the divider",
     .cause = Cause::busy_unit,
     .unit = Unit::cycles,
     .basis = modelled,
     .need = needs_retiming,
     .group = Group::parts_of_core,
     .views = json},
    {.key = "issue_width",
     .label = "issue width",
     .meaning = "More instructions are ready than can issue",
     .cause = Cause::issue_width,
     .unit = Unit::cycles,
     .basis = modelled,
     .need = needs_retiming,
     .group = Group::parts_of_core,
     .views = json},
    {.key = "other",
     .label = "other",
     .meaning = "Mostly the draining of the pipeline around system calls",
     .cause = Cause::other,
     .unit = Unit::cycles,
     .basis = modelled,
     .need = needs_retiming,
     .group = Group::parts_of_core,
     .views = json},

    {.key = "caused_cycles",
     .label = "cycles caused",
     .heading = "caused",
     .meaning = "The memory and branch cycles, anywhere, that are blamed on its loads and branches",
     .of_code = [](const Cost& it) { return it.caused; },
     .unit = Unit::cycles,
     .basis = modelled,
     .need = needs_culprits,
     .views = json | ranking | profiles},
    {.key = "stall_cycles",
     .label = "stall cycles",
     .meaning = "Its cycles apart from base",
     .of_code = [](const Cost& it) { return it.stall; },
     .unit = Unit::cycles,
     .basis = timed,
     .views = ranking},
    {.key = "stall_cycles",
     .label = "stall cycles",
     .heading = "stall",
     .meaning = "The memory cycles that are blamed on its loads",
     .of_accesses = [](const AccessCost& it) { return it.stall_cycles; },
     .is_only_of_objects = true,
     .unit = Unit::cycles,
     .basis = modelled,
     .need = needs_misses,
     .views = json | ranking | objects},

    {.key = "l2_misses",
     .label = "L2 misses",
     .singular = "L2 miss",
     .heading = "L2",
     .meaning = "Loads and stores that the second-level cache had to fetch a line for",
     .of_accesses = [](const AccessCost& it) { return it.l2_misses; },
     .basis = modelled,
     .need = needs_modelled<&Machine::l2>,
     .views = json | ranking | profiles | totals,
     .is_rare = true,
     .is_last_in_csv = true},
    {.key = "l3_misses",
     .label = "L3 misses",
     .singular = "L3 miss",
     .heading = "L3",
     .meaning = "Likewise, of the third level",
     .of_accesses = [](const AccessCost& it) { return it.l3_misses; },
     .basis = modelled,
     .need = needs_modelled<&Machine::l3>,
     .views = json | ranking | profiles | totals,
     .is_rare = true,
     .is_last_in_csv = true},
    {.key = "tlb_misses",
     .label = "TLB misses",
     .singular = "TLB miss",
     .heading = "TLB",
     .meaning = "Loads and stores whose page was not in the first-level data TLB",
     .of_accesses = [](const AccessCost& it) { return it.tlb_misses; },
     .basis = modelled,
     .need = needs_modelled<&Machine::dtlb>,
     .views = json | ranking | profiles | totals,
     .is_rare = true,
     .is_last_in_csv = true},
});

constexpr bool has_its_row(Cause cause) {
    const Group group =
        std::ranges::count(core_causes, cause) == 0 ? Group::causes : Group::parts_of_core;
    return std::ranges::count_if(rows, [&](const Figure& it) {
               return it.cause == cause && it.group == group && it.is_in(json);
           }) == 1;
}

static_assert(std::ranges::all_of(all_causes, has_its_row),
              "Each Cause needs one row, in the group that `core_causes` puts it in.");
static_assert(std::ranges::all_of(rows,
                                  [](const Figure& it) {
                                      return it.group != Group::causes || !it.colour.dark.empty();
                                  }),
              "Each of the `causes` needs its colours.");

}  // namespace figure_table
}  // namespace

bool Figure::is_known(const Index& index) const {
    if (need.ability != nullptr) return (index.analysis().tells.*need.ability).known;
    return need.is_met == nullptr || need.is_met(index);
}

void Figure::require_known(const Index& index) const {
    if (need.ability != nullptr) require(index.analysis().tells.*need.ability, need.lack);
    if (!is_known(index)) fail("{}", need.lack);
}

bool Figure::is_modelled(const Index& index) const {
    return is_modelled() || (basis == Basis::timed && index.trace().traits.is_modelled);
}

std::string Figure::title(const Index& index) const {
    std::string text(label);
    text.front() = static_cast<char>(std::toupper(static_cast<unsigned char>(text.front())));
    return is_modelled(index) ? text + " (modelled)" : text;
}

std::span<const Figure> all_figures() { return figure_table::rows; }

std::vector<const Figure*> known_figures(const Index& index, Figure::View view) {
    std::vector<const Figure*> known;
    for (const Figure& figure : all_figures())
        if (figure.fits_code() && figure.is_in(view) && figure.is_known(index))
            known.push_back(&figure);
    return known;
}

const Figure& figure_of(Cause cause) {
    return *std::ranges::find(figure_table::rows, std::optional(cause), &Figure::cause);
}

const Figure& core_figure() { return *std::ranges::find(figure_table::rows, "core", &Figure::key); }

}  // namespace cycleprof
