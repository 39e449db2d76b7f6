#include "tilevm/tools/tilevm/sweep_page.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <span>

#include "tilevm/runtime/inspect/formatting.hpp"
#include "tilevm/support/text.hpp"
#include "tilevm/tools/tilevm/plot.hpp"

namespace tilevm::command {
namespace {

// A larger sweep plots only its best points, and the page stays small.
constexpr std::size_t most_plotted = 2000;

constexpr std::string_view page_start = R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<title>tilevm sweep</title>
<style>
  body { font: 15px system-ui, sans-serif; margin: 2em; color: #222; background: #fff; }
  figure { display: inline-block; vertical-align: top; width: 540px; margin: 0 1.5em 1.5em 0; }
  figcaption { font-size: 13px; margin-left: 70px; }
  pre { overflow-x: auto; }
</style>
<h1>tilevm sweep</h1>
)";

// The values of a point in the dimensions that vary, but for one.
std::string name_of_point(const std::vector<Dimension>& dimensions, const Point& point,
                          std::size_t without = SIZE_MAX) {
  std::string name;
  for (std::size_t index = 0; index < dimensions.size(); ++index)
    if (index != without && dimensions[index].values.size() > 1)
      name += fmt::format("{}{} = {}", name.empty() ? "" : ", ", dimensions[index].name, point[index]);
  return name;
}

// It has a tick for each value. Numbers lie to scale, and anything else in the order given.
PlotAxis axis_of(const Dimension& dimension) {
  PlotAxis axis{dimension.name};
  const auto number_in = [](const std::string& text) { return parse_number<double>(text).value_or(NAN); };
  const bool has_numbers =
      std::ranges::all_of(dimension.values, [&](const auto& text) { return std::isfinite(number_in(text)); });
  for (const std::string& text : dimension.values)
    axis.ticks.push_back({has_numbers ? number_in(text) : static_cast<double>(axis.ticks.size()), text});
  std::ranges::stable_sort(axis.ticks, {}, &PlotAxis::Tick::value);
  axis.least = axis.ticks.front().value;
  axis.most = axis.ticks.back().value;
  // Values that multiply have their median far below their middle.
  axis.is_logarithmic = has_numbers && axis.least > 0 && axis.ticks.size() > 3 &&
                        axis.ticks[(axis.ticks.size() - 1) / 2].value < (axis.least + axis.most) / 4;
  return axis;
}

// A line for each combination of the other settings. If those are too many, one line joins the best.
std::string plot_of_time(const std::vector<Dimension>& dimensions, std::size_t index,
                         std::span<const Row> rows) {
  const PlotAxis x = axis_of(dimensions[index]);
  const auto seconds_of = [](const Row& row) {
    return row.measured->seconds + row.measured->transfer_seconds;
  };
  const double longest = seconds_of(std::ranges::max(rows, {}, seconds_of));
  const double per_second = longest >= 1 ? 1 : longest >= 1e-3 ? 1e3 : 1e6;
  const char* unit = longest >= 1 ? "s" : longest >= 1e-3 ? "ms" : "us";

  std::vector<PlotSeries> series;
  PlotSeries all{"each point, with a line through the best"};
  for (const Row& row : rows) {
    const PlotPoint point{std::ranges::find(x.ticks, row.point[index], &PlotAxis::Tick::label)->value,
                          seconds_of(row) * per_second,
                          name_of_point(dimensions, row.point) + ": " + with_prefix(seconds_of(row), "s")};
    const std::string name = name_of_point(dimensions, row.point, index);
    const auto known = std::ranges::find(series, name, &PlotSeries::name);
    PlotSeries& own = known != series.end() ? *known : series.emplace_back(PlotSeries{name});
    own.marks.push_back(point);
    own.line.push_back(point);
    all.marks.push_back(point);
    const auto best = std::ranges::find(all.line, point.x, &PlotPoint::x);
    if (best == all.line.end())
      all.line.push_back(point);
    else
      best->y = std::min(best->y, point.y);
  }
  if (series.size() > most_series) series = {std::move(all)};
  for (PlotSeries& each : series) std::ranges::stable_sort(each.line, {}, &PlotPoint::x);
  return plot(x, PlotAxis::linear(fmt::format("time ({})", unit), longest * per_second), series);
}

// Each point has the colour of its machine's roof. Rates are in thousands of millions.
std::string plot_of_roofline(const std::vector<Dimension>& dimensions, std::span<const Row> rows) {
  // By peak operations and peak bytes.
  std::map<std::pair<double, double>, PlotSeries> roofs;
  std::vector<double> xs, ys;
  for (const Row& row : rows) {
    const Roofline& own = row.measured->roofline;
    if (own.operations == 0 || own.bytes == 0 || row.measured->seconds == 0) continue;
    const PlotPoint point{own.operations / own.bytes, own.operations / row.measured->seconds / 1e9,
                          name_of_point(dimensions, row.point)};
    const std::pair peaks{own.peak_operations_per_second / 1e9, own.peak_bytes_per_second / 1e9};
    roofs[peaks].marks.push_back(point);
    xs.insert(xs.end(), {point.x, peaks.first / peaks.second});
    ys.insert(ys.end(), {point.y, peaks.first});
  }
  if (roofs.empty()) return "<p>No point reached memory, so there is no roofline.</p>\n";

  const PlotAxis x =
      PlotAxis::decades("operations for each byte", std::ranges::min(xs), std::ranges::max(xs));
  const PlotAxis y = PlotAxis::decades("G operations a second", std::ranges::min(ys), std::ranges::max(ys));
  std::vector<PlotSeries> series;
  for (auto& [peaks, roof] : roofs) {
    const auto [operations, bytes] = peaks;
    const double foot = std::max(x.least, y.least / bytes);
    roof.line = {{foot, foot * bytes}, {operations / bytes, operations}, {x.most, operations}};
    if (roofs.size() <= most_series)
      roof.name = fmt::format("a roof of {:.3g} G operations and {:.3g} GB a second", operations, bytes);
    series.push_back(std::move(roof));
  }
  return plot(x, y, series);
}

}  // namespace

std::string sweep_page(const std::vector<Dimension>& dimensions, const std::vector<Row>& rows) {
  const auto measured = static_cast<std::size_t>(std::ranges::count(rows, "ok", &Row::status));
  const std::span plotted = std::span(rows).first(std::min(measured, most_plotted));
  std::string page(page_start);
  page += fmt::format(
      "<p>{} of {} ran.{} Times are tilevm's estimates for the chip, with any transfers of its host.</p>\n",
      measured, counted(rows.size(), "point"),
      plotted.size() < measured ? fmt::format(" The plots show the best {}.", most_plotted) : "");
  if (!plotted.empty()) {
    page += "<h2>Time against each setting</h2>\n";
    for (std::size_t index = 0; index < dimensions.size(); ++index)
      if (dimensions[index].values.size() > 1) page += plot_of_time(dimensions, index, plotted);
    page +=
        "<h2>Roofline</h2>\n<p>An operation is an instruction, or an element of a wafer's vector operation. "
        "The bytes are those of a DPU's MRAM, and otherwise of the cores' own memory.</p>\n" +
        plot_of_roofline(dimensions, plotted);
  }
  return page + "<h2>Ranking</h2>\n<pre>" + html_text(format_rows(dimensions, rows, "table")) +
         "</pre>\n</html>\n";
}

}  // namespace tilevm::command
