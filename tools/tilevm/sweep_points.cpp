#include "tilevm/tools/tilevm/sweep_points.hpp"

#include <algorithm>
#include <charconv>
#include <filesystem>

#include "tilevm/support/platform/installation.hpp"
#include "tilevm/support/text.hpp"

namespace tilevm::command {
namespace {

constexpr std::size_t most_points = 100'000;

void check_size(std::size_t points) {
  if (points > most_points) fail({}, "a sweep can have at most {} points", most_points);
}

bool take_number(std::string_view& text, std::int64_t& number) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  text.remove_prefix(end - text.data());
  return error == std::errc();
}

// Expands FIRST..LAST, FIRST..LAST:STEP or FIRST..LAST*FACTOR. Any other text, such as a path, is one value.
std::vector<std::string> values_in(const std::string& item) {
  std::string_view rest = item;
  std::int64_t value = 0;
  if (!take_number(rest, value) || !rest.starts_with("..")) return {item};
  rest.remove_prefix(2);
  std::int64_t last = 0;
  std::int64_t step = 1;
  bool valid = take_number(rest, last);
  const bool multiplies = rest.starts_with('*');
  if (multiplies || rest.starts_with(':')) {
    rest.remove_prefix(1);
    valid = valid && take_number(rest, step);
  }
  const bool step_rises = multiplies ? step >= 2 && value >= 1 : step >= 1;
  if (!valid || !rest.empty() || last < value || !step_rises)
    throw Error(Diagnostic::error({}, "'{}' is not a rising range of whole numbers", item)
                    .help("write 1..24, 0..64:8 for steps of 8, or 1..256*2 to double"));
  std::vector<std::string> values;
  for (bool overflowed = false; !overflowed && value <= last;) {
    values.push_back(std::to_string(value));
    check_size(values.size());
    overflowed = multiplies ? __builtin_mul_overflow(value, step, &value)
                            : __builtin_add_overflow(value, step, &value);
  }
  return values;
}

// 8x1..2 stands for 8x1 and 8x2.
std::vector<std::string> shapes_in(const std::string& item) {
  std::vector<Dimension> axes;
  for (const std::string& sizes : split(item, "x")) axes.push_back({.values = values_in(sizes)});
  std::vector<std::string> shapes;
  for (const Point& sizes : points_of(axes)) {
    std::string& shape = shapes.emplace_back(sizes.front());
    for (std::size_t axis = 1; axis < sizes.size(); ++axis) shape += 'x' + sizes[axis];
  }
  return shapes;
}

void add_dimension(std::vector<Dimension>& dimensions, Dimension dimension, const std::string& list,
                   std::vector<std::string> (*expand)(const std::string&) = values_in) {
  if (std::ranges::count(dimensions, dimension.name, &Dimension::name) != 0)
    fail({}, "'{}' is given twice: list its values in one place, with commas", dimension.name);
  for (const std::string& item : split_list(list)) {
    if (item.empty()) fail({}, "the list of values for '{}' has an empty place", dimension.name);
    for (std::string& value : expand(item)) dimension.values.push_back(std::move(value));
    check_size(dimension.values.size());
  }
  dimensions.push_back(std::move(dimension));
}

// Replaces each {NAME} with the point's value for that dimension, and {folder} with the point's folder. Other
// braces stay, so that a shell's ${HOME} does. Values are not searched again.
std::string fill_in(std::string_view text, const std::vector<Dimension>& dimensions, const Point& point,
                    const std::string& folder) {
  std::string filled;
  while (!text.empty()) {
    const std::string_view name = text.starts_with('{') ? text.substr(1, text.find('}') - 1) : "";
    const auto known = std::ranges::find(dimensions, name, &Dimension::name);
    const std::size_t length_with_braces = name.size() + 2;
    const bool is_closed = length_with_braces <= text.size();
    const bool has_value = known != dimensions.end() || name == "folder";
    if (!is_closed || !has_value) {
      filled += text.front();
      text.remove_prefix(1);
      continue;
    }
    filled += known == dimensions.end() ? folder : point[known - dimensions.begin()];
    text.remove_prefix(length_with_braces);
  }
  return filled;
}

void check_used(const Dimension& dimension, const std::vector<std::string>& command) {
  const std::string wanted = '{' + dimension.name + '}';
  for (const std::string& word : command)
    if (word.find(wanted) != std::string::npos) return;
  throw Error(Diagnostic::error({}, "the command does not use '{}'", dimension.name)
                  .help("write {} where the value goes", wanted));
}

}  // namespace

std::vector<Dimension> dimensions_of(const SweepArguments& arguments) {
  const BuildArguments& build = arguments.build;
  std::vector<Dimension> dimensions;
  if (!build.target.empty()) add_dimension(dimensions, {"target", "--target="}, build.target);
  if (!build.chip.empty()) add_dimension(dimensions, {"chip", "--chip="}, build.chip);
  if (!build.cores.empty()) add_dimension(dimensions, {"cores", "--cores="}, build.cores);
  if (!build.threads.empty()) add_dimension(dimensions, {"threads", "--threads="}, build.threads, shapes_in);
  if (!arguments.workers.empty()) add_dimension(dimensions, {"workers", "--workers="}, arguments.workers);
  const auto add_named = [&](const std::string& option, const std::string& argument) {
    const auto [name, values] = split_definition(argument);
    if (name.empty()) fail({}, "'{}' has no name: write NAME=VALUES", argument);
    add_dimension(dimensions, {name.substr(0, name.find(':')), option + name + '='}, values);
  };
  for (const std::string& definition : build.definitions) add_named("-D", definition);
  for (const std::string& set : arguments.sets) add_named("--set=", set);
  if (!arguments.command.empty())
    for (const Dimension& dimension : dimensions) check_used(dimension, arguments.command);
  unsigned files = 0;
  for (const std::string& machine : arguments.machines) {
    if (machine.find('=') != std::string::npos)
      add_named("--machine=", machine);
    else
      add_dimension(dimensions, {++files == 1 ? "machine" : fmt::format("machine{}", files), "--machine="},
                    machine);
  }
  return dimensions;
}

std::vector<Point> points_of(const std::vector<Dimension>& dimensions) {
  std::vector<Point> points(1);
  for (const Dimension& dimension : dimensions) {
    check_size(points.size() * dimension.values.size());
    std::vector<Point> longer;
    for (const Point& point : points)
      for (const std::string& value : dimension.values) longer.emplace_back(point).push_back(value);
    points = std::move(longer);
  }
  return points;
}

std::vector<std::string> machine_at(const std::vector<Dimension>& dimensions, const Point& point) {
  std::vector<std::string> arguments;
  for (std::size_t index = 0; index < point.size(); ++index) {
    if (!dimensions[index].changes_machine()) continue;
    const std::string key = dimensions[index].prefix.substr(std::string_view("--machine=").size());
    const bool is_file = key.empty() || (key == "plugin=" && point[index] != "none");
    arguments.push_back(key + (is_file ? std::filesystem::absolute(point[index]).string() : point[index]));
  }
  return arguments;
}

std::vector<std::string> command_for(const SweepArguments& arguments,
                                     const std::vector<Dimension>& dimensions, const Point& point,
                                     const std::string& folder) {
  std::vector<std::string> command;
  for (const std::string& word : arguments.command)
    command.push_back(fill_in(word, dimensions, point, folder));
  if (!command.empty()) return command;

  const BuildArguments& build = arguments.build;
  command = {installation_prefix() + "/bin/tilevm", "run"};
  for (std::size_t index = 0; index < point.size(); ++index)
    command.push_back(dimensions[index].prefix + point[index]);
  for (const std::string& include : build.include_folders) command.insert(command.end(), {"-I", include});
  if (!build.entry.empty()) command.push_back("--entry=" + build.entry);
  if (!build.sdk.empty()) command.push_back("--sdk=" + build.sdk);
  if (!build.optimisation.empty()) command.push_back("-O" + build.optimisation);
  command.insert(command.end(), build.inputs.begin(), build.inputs.end());
  return command;
}

}  // namespace tilevm::command
