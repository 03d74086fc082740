// The table of figures and causes. Rankings, JSON, exports, Python and the web page all read it.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "index/index.h"

namespace cycleprof {

/// One number that can be read from a cost.
struct Figure {
    enum class Unit : u8 { events, cycles, ticks };
    enum class Basis : u8 {
        measured,
        modelled,
        timed,  ///< Whatever the run's times are.
    };
    /// The key of a cost's JSON that holds it. The `causes` add up to the cycles, and the
    /// `parts_of_core`, under `core_causes`, to the cause `core`.
    enum class Group : u8 { none, causes, parts_of_core };

    /// Where it is shown.
    enum View : unsigned {
        json = 1,
        ranking = 2,      ///< As a key of prof-top -sort.
        profiles = 4,     ///< As an event of the callgrind and folded exports.
        timeline = 8,     ///< As a counter in Perfetto.
        totals = 16,      ///< In prof-summary, beside the simulator's counter of the same key.
        overview = 32,    ///< In prof-diff's totals, and as a width of the flame graph.
        objects = 64,     ///< As a column in the tables of objects.
        functions = 128,  ///< As a column in the tables of functions.
        remarks = 256,    ///< As "3 mispredicts", in the report on a line or a region.
        everywhere = 511,
    };

    /// What makes it known: an ability of the trace, or else a test, or else nothing.
    struct Need {
        Ability Abilities::*ability = nullptr;
        bool (*is_met)(const Index& index) = nullptr;
        /// With an ability, it ends "The trace has no". With a test, it is the whole refusal.
        std::string_view lack;
    };

    /// On the web page, for each theme.
    struct Colour {
        std::string_view light;
        std::string_view dark;
    };

    std::string_view key;
    std::string_view label;     ///< As within a sentence.
    std::string_view singular;  ///< For a count of 1, if it is not the label.
    std::string_view heading;   ///< For a narrow column, if it is not the label.
    std::string_view meaning;   ///< As in docs/accounting.md.

    // A row has one of these three.
    u64 (*of_code)(const Cost& cost) = nullptr;
    u64 (*of_accesses)(const AccessCost& cost) = nullptr;  ///< Code and objects both have it.
    std::optional<Cause> cause;

    bool is_only_of_objects = false;
    Unit unit = Unit::events;
    Basis basis = Basis::measured;
    Need need;
    Group group = Group::none;
    std::string_view part_of;  ///< The key of a count that includes it.
    unsigned views = everywhere;
    bool is_rare = false;         ///< The totals leave it out where there is none.
    bool is_last_in_csv = false;  ///< So that the older columns keep their places.
    Colour colour;

    [[nodiscard]] constexpr bool is_in(View view) const { return (views & view) != 0; }
    [[nodiscard]] constexpr bool fits_code() const { return !is_only_of_objects; }
    [[nodiscard]] constexpr bool fits_objects() const { return of_accesses != nullptr; }
    [[nodiscard]] bool is_modelled() const { return basis == Basis::modelled; }
    [[nodiscard]] bool is_modelled(const Index& index) const;
    /// How many of what `of` returns make one.
    [[nodiscard]] u64 scale() const { return unit == Unit::ticks ? ticks_per_cycle : 1; }

    [[nodiscard]] u64 of(const Cost& cost) const {
        if (cause) return cost.causes[*cause];
        return fits_objects() ? of_accesses(cost.access) : of_code(cost);
    }
    [[nodiscard]] u64 of(const AccessCost& cost) const { return of_accesses(cost); }

    [[nodiscard]] bool is_known(const Index& index) const;
    /// Fails with what the trace lacks, if it is unknown.
    void require_known(const Index& index) const;
    /// As "Line fills (modelled)".
    [[nodiscard]] std::string title(const Index& index) const;
};

/// In the order of the JSON's keys.
std::span<const Figure> all_figures();

/// The figures of code in `view` that the trace can tell, cycles first.
std::vector<const Figure*> known_figures(const Index& index, Figure::View view);

const Figure& figure_of(Cause cause);

/// The sum of the `core_causes`.
const Figure& core_figure();

}  // namespace cycleprof
