#pragma once

// A run described as data, in place of a host program. It comes from a run.toml (docs/run-toml.md) or a
// command line.

#include <optional>
#include <string>
#include <vector>

#include "tilevm/runtime/plan/formula.hpp"
#include "tilevm/runtime/session/compile.hpp"

namespace tilevm {

struct StructField {
  ElementType type;
  Formula value;
};

// Values for a symbol or a buffer, from at most one of `formula`, `list`, `file` and `fields`.
struct DataSpec {
  std::string name;
  SourceLocation where;
  std::optional<ElementType> type;
  std::optional<Formula> count;
  // The `where` formula, which selects the elements for which it is not zero.
  std::optional<Formula> mask;
  std::optional<Formula> formula;
  std::vector<Formula> list;
  std::string file;
  std::vector<StructField> fields;
  // Whether a formula may give an integer as its bits, such as -1 for a u8. A run.toml may, and --set may
  // not.
  bool ignores_sign = true;

  bool has_values() const { return formula || !list.empty() || !file.empty() || !fields.empty(); }
};

struct BufferSpec : DataSpec {
  // The name of a FreeArea, or "host" for a table that only formulas see.
  std::string place;
  std::optional<Formula> alignment;
  // Bytes past the aligned address.
  std::optional<Formula> offset;
  // For a structure, how many entries the user listed: what count(name) gives.
  std::size_t entries = 0;
  // Whether it is one array over the whole domain, which each launch scatters and gathers.
  bool spread = false;
};

struct ExpectSpec : DataSpec {
  double tolerance = 0;
  double relative_tolerance = 0;
};

// The formulas are evaluated for each receiving core.
struct CopySpec {
  std::string from;
  std::string to;
  SourceLocation where;
  std::optional<Formula> from_core, from_offset, to_offset, count, mask;
};

// A vertex that is written in C++, with a value for each of its fields.
struct VertexCall {
  struct Field {
    std::string name;
    SourceLocation where;
    // The names of an edge's buffers, or the formulas of state.
    std::vector<std::string> values;
  };

  std::string name;
  SourceLocation where;
  std::vector<Field> fields;
};

struct LaunchSpec {
  std::string entry;
  std::optional<Formula> repeat;
  std::optional<Formula> workers;
  std::vector<std::pair<std::string, Formula>> registers;
  std::vector<Formula> arguments;
  std::vector<DataSpec> sets;
  std::vector<CopySpec> copies;
  std::vector<ExpectSpec> expectations;
  // With this, `entry` is the vertex's, and there are no `arguments` or `workers`.
  std::optional<VertexCall> vertex;
};

struct LayerSpec {
  // A block's size along the first one to three axes.
  std::vector<Formula> threads;
  // When this is zero, the layer leaves the choice to the next one.
  std::optional<Formula> condition;
};

struct RunPlan {
  // The run.toml, if there is one.
  std::string file;
  std::string description;
  BuildRequest build;
  std::optional<Formula> cores;
  std::vector<std::pair<std::string, Formula>> constants;
  // Each axis with its extent. Empty unless the launches are over a grid.
  std::vector<std::pair<std::string, Formula>> domain;
  std::vector<Formula> halo;
  // The outermost first.
  std::vector<LayerSpec> layers;
  std::vector<BufferSpec> buffers;
  std::vector<LaunchSpec> launches;
  std::vector<ExpectSpec> expectations;

  // The names that follow '&' in any formula, or that a vertex's field may point to.
  std::vector<std::string> addressed_names() const;
  // Every name that the plan may need the program to keep.
  std::vector<std::string> symbol_names() const;
  // The files of input values and of expected results.
  std::vector<std::string> data_files() const;
  // The files of expected results alone.
  std::vector<std::string> expected_files() const;
};

// Paths in the file are taken from its folder. `target` chooses among the file's tables for the targets.
// Throws Error.
RunPlan read_run_file(const std::string& path, std::optional<Target> target = std::nullopt);

}  // namespace tilevm
