#pragma once

// The points that a sweep visits, and the command that runs each. A point is one combination of the values
// that the user listed. Everything here throws Error.

#include "tilevm/tools/tilevm/commands.hpp"

namespace tilevm::command {

// Something that varies, such as the threads or a define.
struct Dimension {
  bool changes_machine() const { return prefix.starts_with("--machine="); }

  std::string name;
  // What precedes a value in the argument that gives it to `tilevm run`.
  std::string prefix;
  std::vector<std::string> values;
};

// A value for each dimension.
using Point = std::vector<std::string>;

std::vector<Dimension> dimensions_of(const SweepArguments& arguments);

// Every combination, with the last dimension changing fastest.
std::vector<Point> points_of(const std::vector<Dimension>& dimensions);

// The arguments of --machine at a point. A file has its whole path, since a command may change its folder.
std::vector<std::string> machine_at(const std::vector<Dimension>& dimensions, const Point& point);

// `folder` is the point's own, for a user's command to build in.
std::vector<std::string> command_for(const SweepArguments& arguments,
                                     const std::vector<Dimension>& dimensions, const Point& point,
                                     const std::string& folder);

}  // namespace tilevm::command
