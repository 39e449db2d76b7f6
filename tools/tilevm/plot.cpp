#include "tilevm/tools/tilevm/plot.hpp"

#include <fmt/format.h>

#include <cmath>

namespace tilevm::command {
namespace {

// The frame within the picture, in pixels.
constexpr double frame_left = 70, frame_right = 530, frame_top = 12, frame_bottom = 290;

// Okabe and Ito's palette, which the colour-blind can tell apart, with grey for its yellow.
constexpr const char* series_colours[most_series] = {"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                                                     "#e69f00", "#56b4e9", "#000000", "#888888"};

double pixel_on(const PlotAxis& axis, double value, double from, double to) {
  const auto scaled = [&](double each) { return axis.is_logarithmic ? std::log(each) : each; };
  const double length = scaled(axis.most) - scaled(axis.least);
  return from + (to - from) * (length > 0 ? (scaled(value) - scaled(axis.least)) / length : 0.5);
}

double pixel_x(const PlotAxis& axis, double value) {
  return pixel_on(axis, value, frame_left + 20, frame_right - 20);
}
double pixel_y(const PlotAxis& axis, double value) { return pixel_on(axis, value, frame_bottom, frame_top); }

std::string svg_of_axes(const PlotAxis& x, const PlotAxis& y) {
  constexpr std::string_view rule =
      R"(<line x1="{:.1f}" y1="{:.1f}" x2="{:.1f}" y2="{:.1f}" stroke="#ddd"/>)";
  constexpr std::string_view label = R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}">{}</text>)";
  constexpr double letter_width = 7;
  std::string svg;
  double free_from = 0;
  for (const auto& [value, text] : x.ticks) {
    // A label that would touch the one before is left out.
    const double at = pixel_x(x, value);
    const double half = letter_width * static_cast<double>(text.size() + 1) / 2;
    if (at - half < free_from) continue;
    free_from = at + half;
    svg += fmt::format(rule, at, frame_top, at, frame_bottom) +
           fmt::format(label, at, frame_bottom + 16, "middle", html_text(text));
  }
  for (const auto& [value, text] : y.ticks) {
    const double at = pixel_y(y, value);
    svg += fmt::format(rule, frame_left, at, frame_right, at) +
           fmt::format(label, frame_left - 6, at + 4, "end", html_text(text));
  }
  return svg +
         fmt::format(label, (frame_left + frame_right) / 2, frame_bottom + 38, "middle", html_text(x.title)) +
         fmt::format(
             R"svg(<text transform="translate(14,{:.1f}) rotate(-90)" text-anchor="middle">{}</text>)svg",
             (frame_top + frame_bottom) / 2, html_text(y.title));
}

}  // namespace

std::string html_text(std::string_view text) {
  std::string safe;
  for (const char each : text)
    safe += std::string_view("&<>\"'").find(each) != text.npos ? fmt::format("&#{};", +each)
                                                               : std::string(1, each);
  return safe;
}

PlotAxis PlotAxis::linear(std::string title, double most) {
  if (most <= 0) most = 1;
  const double decade = std::pow(10, std::floor(std::log10(most / 4)));
  double step = decade;
  for (const double factor : {2, 5, 10})
    if (most / step > 7) step = factor * decade;
  const auto steps = static_cast<int>(std::floor(most / step)) + 1;
  PlotAxis axis{std::move(title), 0, steps * step};
  for (int tick = 0; tick <= steps; ++tick)
    axis.ticks.push_back({tick * step, fmt::format("{:g}", tick * step)});
  return axis;
}

PlotAxis PlotAxis::decades(std::string title, double least, double most) {
  const auto first = static_cast<int>(std::floor(std::log10(least / 1.2)));
  const auto last = static_cast<int>(std::ceil(std::log10(most * 1.2)));
  PlotAxis axis{std::move(title), std::pow(10, first), std::pow(10, last), true};
  for (int power = first; power <= last; ++power) {
    for (const double factor : {1, 2, 5}) {
      const double value = factor * std::pow(10, power);
      if (factor == 1 || (last - first <= 3 && power < last))
        axis.ticks.push_back({value, fmt::format("{:g}", value)});
    }
  }
  return axis;
}

std::string plot(const PlotAxis& x, const PlotAxis& y, const std::vector<PlotSeries>& series) {
  std::string svg = svg_of_axes(x, y);
  std::string legend;
  for (std::size_t number = 0; number < series.size(); ++number) {
    const char* colour = series_colours[number % most_series];
    const auto& [name, marks, line] = series[number];
    svg += fmt::format(R"(<polyline fill="none" stroke="{}" stroke-width="1.5" points=")", colour);
    for (const PlotPoint& point : line)
      svg += fmt::format("{:.1f},{:.1f} ", pixel_x(x, point.x), pixel_y(y, point.y));
    svg += "\"/>\n";
    for (const PlotPoint& point : marks)
      svg += fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="3.5" fill="{}"><title>{}</title></circle>)",
                         pixel_x(x, point.x), pixel_y(y, point.y), colour, html_text(point.remark));
    if (!name.empty())
      legend += fmt::format(R"(<div><b style="color:{}">&#9679;</b> {}</div>)", colour, html_text(name));
  }
  return fmt::format(
      "<figure><svg width=\"540\" height=\"335\" font-size=\"12\" role=\"img\" aria-label=\"{} against "
      "{}\">\n"
      "{}</svg>\n<figcaption>{}</figcaption></figure>\n",
      html_text(y.title), html_text(x.title), svg, legend);
}

}  // namespace tilevm::command
