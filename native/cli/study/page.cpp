#include <fmt/format.h>

#include <array>
#include <cmath>

#include "base/text.h"
#include "table.h"

namespace cycleprof {
namespace {

constexpr const char* page_start = R"(<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>A study by cycleprof</title>
<style>
:root { color-scheme: light dark; font: 15px system-ui, sans-serif; }
body { margin: 1.5em; }
main { display: flex; flex-wrap: wrap; gap: 1.5em; }
figure { margin: 0; width: min(100%, 28em); }
figcaption { font-weight: 600; }
svg text { fill: currentColor; font-size: 12px; }
svg line { stroke: currentColor; opacity: 0.2; }
pre { overflow-x: auto; }
</style>
<h1>A study by cycleprof</h1>
)";

/// These differ for readers with any common colour blindness.
constexpr std::array colours{"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"};

std::string html_text(std::string_view text) {
    std::string escaped;
    for (const char letter : on_one_line(std::string(text)))
        escaped += std::string_view("&<>\"").find(letter) == std::string_view::npos
                       ? std::string(1, letter)
                       : fmt::format("&#{};", int{letter});
    return escaped;
}

struct Curve {
    std::string name;
    std::vector<const StudyTable::Row*> rows;  ///< By the axis's value.
};

std::vector<Curve> curves_along(const StudyTable& table, size_t axis) {
    std::vector<Curve> curves;
    for (const StudyTable::Row& row : table.rows) {
        std::string name = row.job->program;
        for (size_t at = 0; at < table.axes.size(); ++at)
            if (at != axis && table.axes[at].values.size() > 1)
                name += fmt::format(", {}={}", table.axes[at].key, row.job->values[at]);
        const auto found = std::ranges::find(curves, name, &Curve::name);
        (found == curves.end() ? curves.emplace_back(Curve{name, {}}) : *found)
            .rows.push_back(&row);
    }
    return curves;
}

void write_chart(const Axis& axis, const std::vector<Curve>& curves, size_t column,
                 Output& output) {
    constexpr double left = 70, right = 390, top = 12, bottom = 200;
    constexpr int steps = 4;
    double most = 0;
    for (const Curve& curve : curves)
        for (const StudyTable::Row* row : curve.rows)
            most = std::max(most, row->figures[column].value_or(0));
    if (most == 0) return;
    const double unit = std::pow(10, std::floor(std::log10(most / steps)));
    most = std::ceil(most / steps / unit) * unit * steps;
    const auto x = [&](size_t at) {
        return left + (right - left) * static_cast<double>(at) /
                          static_cast<double>(axis.values.size() - 1);
    };
    const auto y = [&](double value) { return bottom - (bottom - top) * value / most; };
    const std::string title = html_text(StudyTable::columns()[column].heading + " by " + axis.key);
    output.print(
        R"(<figure><figcaption>{0}</figcaption><svg viewBox="0 0 420 225" role="img" aria-label="{0}">)",
        title);
    for (int step = 0; step <= steps; ++step)
        output.print(
            R"(<line x1="{0}" x2="{1}" y1="{2}" y2="{2}"/><text x="{3}" y="{2}" dy="4" text-anchor="end">{4:g}</text>)",
            left, right, y(most * step / steps), left - 8, most * step / steps);
    for (size_t at = 0; at < axis.values.size(); ++at)
        output.print(R"(<text x="{}" y="218" text-anchor="middle">{}</text>)", x(at),
                     html_text(axis.values[at]));
    for (size_t number = 0; number < curves.size(); ++number) {
        const char* colour = colours[number % colours.size()];
        std::string path;
        bool continues = false;
        for (size_t at = 0; at < curves[number].rows.size(); ++at) {
            const std::optional<double> value = curves[number].rows[at]->figures[column];
            const bool joins = std::exchange(continues, value.has_value());
            if (!value) continue;
            path += fmt::format("{}{:.1f} {:.1f}", joins ? 'L' : 'M', x(at), y(*value));
            output.print(
                R"(<circle cx="{:.1f}" cy="{:.1f}" r="4" fill="{}"><title>{}: {:g}</title></circle>)",
                x(at), y(*value), colour, html_text(curves[number].name), *value);
        }
        output.print(
            R"(<path d="{}" fill="none" stroke="{}" stroke-width="2" stroke-dasharray="9 {}"/>)",
            path, colour, number / colours.size() * 3);
    }
    output.write("</svg></figure>\n");
}

}  // namespace

void write_page(const StudyTable& table, Output& output) {
    output.write(page_start);
    for (size_t axis = 0; axis < table.axes.size(); ++axis) {
        if (table.axes[axis].values.size() < 2) continue;
        const std::vector<Curve> curves = curves_along(table, axis);
        output.print("<h2>{}</h2>\n<ul>", html_text(table.axes[axis].key));
        for (size_t at = 0; at < curves.size(); ++at)
            output.print(R"(<li><span style="color:{}">&#9632;</span> {}</li>)",
                         colours[at % colours.size()], html_text(curves[at].name));
        output.write("</ul>\n<main>\n");
        for (size_t column = 0; column < StudyTable::columns().size(); ++column)
            if (const std::string& key = StudyTable::columns()[column].key;
                key != "instructions" && key != "base")
                write_chart(table.axes[axis], curves, column, output);
        output.write("</main>\n");
    }
    output.write("<h2>All figures</h2>\n<pre>");
    const std::string text = as_text(table);
    for (const std::string_view line : split(text, '\n')) output.print("{}\n", html_text(line));
    output.write("</pre>\n</html>\n");
}

}  // namespace cycleprof
