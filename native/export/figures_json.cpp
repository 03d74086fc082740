#include "export/figures_json.h"

#include "export/json_parts.h"

namespace cycleprof {
namespace {

Json text_or_null(std::string_view text) { return text.empty() ? Json() : Json(text); }

Json views_of(const Figure& figure) {
    constexpr auto names = std::to_array<std::pair<Figure::View, const char*>>({
        {Figure::json, "json"},
        {Figure::ranking, "ranking"},
        {Figure::profiles, "profiles"},
        {Figure::timeline, "timeline"},
        {Figure::totals, "totals"},
        {Figure::overview, "overview"},
        {Figure::objects, "objects"},
        {Figure::functions, "functions"},
        {Figure::remarks, "remarks"},
    });
    Json views = Json::array();
    for (const auto& [view, name] : names)
        if (figure.is_in(view)) views.push_back(name);
    return views;
}

}  // namespace

std::string figures_json() {
    Json rows = Json::array();
    for (const Figure& it : all_figures()) {
        Json colour;
        if (!it.colour.light.empty())
            colour = {{"light", it.colour.light}, {"dark", it.colour.dark}};
        rows.push_back({{"key", it.key},
                        {"label", it.label},
                        {"singular", it.singular.empty() ? it.label : it.singular},
                        {"heading", it.heading.empty() ? it.label : it.heading},
                        {"meaning", it.meaning},
                        {"of_code", it.fits_code()},
                        {"of_objects", it.fits_objects()},
                        {"in_cycles", it.unit != Figure::Unit::events},
                        {"modelled", it.is_modelled()},
                        {"timed", it.basis == Figure::Basis::timed},
                        {"group", text_or_null(name_in(group_names, it.group))},
                        {"part_of", text_or_null(it.part_of)},
                        {"views", views_of(it)},
                        {"rare", it.is_rare},
                        {"colour", colour}});
    }
    return dump_json(rows);
}

}  // namespace cycleprof
