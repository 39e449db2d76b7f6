#pragma once

// Plots as SVG, for a page that needs neither scripts nor a network.

#include <string>
#include <vector>

namespace tilevm::command {

// Makes any text safe within an element or an attribute.
std::string html_text(std::string_view text);

struct PlotAxis {
  struct Tick {
    double value = 0;
    std::string label;
  };

  // From 0 to a round number above `most`.
  static PlotAxis linear(std::string title, double most);
  // Whole decades around a range of positive numbers.
  static PlotAxis decades(std::string title, double least, double most);

  std::string title;
  double least = 0;
  double most = 1;
  bool is_logarithmic = false;
  std::vector<Tick> ticks;
};

struct PlotPoint {
  double x = 0, y = 0;
  // Shown under the mouse.
  std::string remark;
};

// Marks, and a line, of one colour. Either may be empty, and so may the name.
struct PlotSeries {
  std::string name;
  std::vector<PlotPoint> marks;
  std::vector<PlotPoint> line;
};

// So many series can be told apart.
inline constexpr std::size_t most_series = 8;

// An HTML figure with a legend.
std::string plot(const PlotAxis& x, const PlotAxis& y, const std::vector<PlotSeries>& series);

}  // namespace tilevm::command
