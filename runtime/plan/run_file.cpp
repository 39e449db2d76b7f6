// Reads run.toml into a RunPlan.

#include <algorithm>
#include <filesystem>

#include "tilevm/isa/ipu/vertex.hpp"
#include "tilevm/runtime/machine/toml_file.hpp"
#include "tilevm/runtime/plan/run_plan.hpp"
#include "tilevm/runtime/plan/vertex_fields.hpp"
#include "tilevm/support/files.hpp"
#include "tilevm/support/spelling.hpp"

namespace tilevm {
namespace {

namespace fs = std::filesystem;

using Node = toml::node;
using Keys = std::vector<std::string>;

constexpr std::int64_t run_file_version = 1;

const toml::table& table_in(const Node& node) {
  if (!node.is_table()) fail(place_of(node), "expected a table of keys here");
  return *node.as_table();
}

const toml::table& table_in(const Node& node, const Keys& known) {
  for (const auto& [key, value] : table_in(node))
    if (std::ranges::count(known, key.str()) == 0)
      throw Error(Diagnostic::error(place_of(key.source()), "unknown key '{}'", key.str())
                      .help("{}", suggest_spelling(key.str(), known)));
  return *node.as_table();
}

// A single value stands for a list of one.
std::vector<const Node*> items_of(const Node* node) {
  if (node == nullptr) return {};
  if (!node->is_array()) return {node};
  std::vector<const Node*> items;
  for (const Node& item : *node->as_array()) items.push_back(&item);
  return items;
}

// A table's keys and values in the order written. toml++ keeps them sorted by key.
std::vector<std::pair<std::string, const Node*>> entries_of(const Node* node) {
  std::vector<std::pair<std::string, const Node*>> entries;
  if (node != nullptr)
    for (const auto& [key, value] : table_in(*node)) entries.emplace_back(key.str(), &value);
  std::ranges::sort(entries, {}, [](const auto& entry) {
    return std::pair(entry.second->source().begin.line, entry.second->source().begin.column);
  });
  return entries;
}

std::string string_in(const Node& node) {
  if (!node.is_string()) fail(place_of(node), "expected text in quotes");
  return node.as_string()->get();
}

std::string string_at(const toml::table& table, std::string_view key) {
  return table.contains(key) ? string_in(*table.get(key)) : "";
}

std::string required_string(const toml::table& table, std::string_view key) {
  if (!table.contains(key)) fail(place_of(table), "this table needs the key '{}'", key);
  return string_at(table, key);
}

// The value as a formula or a macro would write it.
std::string text_in(const Node& node) {
  if (node.is_integer()) return std::to_string(node.as_integer()->get());
  if (node.is_floating_point()) return fmt::format("{:#}", node.as_floating_point()->get());
  if (node.is_boolean()) return node.as_boolean()->get() ? "1" : "0";
  if (!node.is_string()) fail(place_of(node), "expected a number, or a formula in quotes");
  return string_in(node);
}

Formula formula_in(const Node& node) { return {text_in(node), place_of(node)}; }

std::optional<Formula> formula_at(const toml::table& table, std::string_view key) {
  return table.contains(key) ? std::optional(formula_in(*table.get(key))) : std::nullopt;
}

void flatten(const Node& node, std::vector<Formula>& out) {
  if (!node.is_array()) return out.push_back(formula_in(node));
  if (node.as_array()->empty()) fail(place_of(node), "this list is empty");
  for (const Node& item : *node.as_array()) flatten(item, out);
}

double tolerance_at(const toml::table& table, std::string_view key) {
  if (!table.contains(key)) return 0;
  const double value = table[key].value_or(-1.0);
  if (value >= 0) return value;
  fail(place_of(*table.get(key)), "a tolerance is a number, 0 or more");
}

// Calls `lookup` with the node's text, and gives any error the node's line.
auto look_up_at(const Node& node, auto lookup) {
  const std::string name = string_in(node);
  try {
    return lookup(name);
  } catch (const Error& error) {
    fail(place_of(node), "{}", error.reason());
  }
}

class Reader {
 public:
  explicit Reader(const std::string& path) : folder_(fs::path(path).parent_path()), plan_{path} {}

  RunPlan read(const Node& root, std::optional<Target> target) && {
    const Node* version = root.as_table()->get("version");
    if (version != nullptr && version->value_exact<std::int64_t>() != run_file_version)
      fail(place_of(*version), "this release reads version {} of run.toml", run_file_version);
    const toml::table& file =
        table_in(root, {"version", "description", "target", "chip", "sources", "include", "c_flags", "cores",
                        "defines", "constants", "domain", "halo", "layer", "buffer", "launch", "expect",
                        "ipu", "dpu", "wse"});
    plan_.description = string_at(file, "description");
    read_build(file);
    const toml::table* own = table_for(file, target);
    if (own != nullptr) {
      read_build(*own);
      read_layers(*own);
    }
    read_layers(file);
    read_domain(file);
    for (const auto& [name, value] : entries_of(file.get("constants")))
      plan_.constants.emplace_back(name, formula_in(*value));
    for (const Node* buffer : items_of(file.get("buffer"))) read_buffer(*buffer);
    for (const Node* launch : items_of(file.get("launch"))) plan_.launches.push_back(read_launch(*launch));
    if (own != nullptr && own->contains("entry")) {
      if (plan_.launches.empty()) plan_.launches.emplace_back();
      for (LaunchSpec& launch : plan_.launches)
        if (launch.entry.empty()) launch.entry = string_at(*own, "entry");
    }
    for (const Node* expectation : items_of(file.get("expect")))
      plan_.expectations.push_back(read_expectation(*expectation));
    return std::move(plan_);
  }

 private:
  std::string path_in(const Node& node) const { return (folder_ / string_in(node)).lexically_normal(); }

  // The table of the target that is wanted, or else that the file names, or else the first.
  const toml::table* table_for(const toml::table& file, std::optional<Target> target) {
    BuildRequest& build = plan_.build;
    if (!target) target = build.chip != nullptr ? build.chip->target : build.target;
    const toml::table* chosen = nullptr;
    std::string others;
    for (const auto& [name, node] : entries_of(&file)) {
      if (std::ranges::count(all_targets, name, [](Target each) { return name_of(each); }) == 0) continue;
      const toml::table& table =
          table_in(*node, {"chip", "sources", "include", "c_flags", "cores", "defines", "entry", "layer"});
      if (!target) target = target_named(name);
      if (name == name_of(*target)) chosen = &table;
      others += (others.empty() ? "" : ", ") + name;
    }
    if (chosen != nullptr) build.target = target;
    if (chosen == nullptr && !others.empty() && build.sources.empty())
      throw Error(Diagnostic::error({plan_.file}, "there are no sources for the {} target", name_of(*target))
                      .help("this kernel runs on {}", others));
    return chosen;
  }

  void read_layers(const toml::table& owner) {
    for (const Node* node : items_of(owner.get("layer"))) {
      const toml::table& table = table_in(*node, {"threads", "where"});
      LayerSpec& layer = plan_.layers.emplace_back();
      if (const Node* threads = table.get("threads")) flatten(*threads, layer.threads);
      if (layer.threads.empty() || layer.threads.size() > 3)
        fail(place_of(table), "a layer needs 'threads', with one to three sizes");
      layer.condition = formula_at(table, "where");
    }
  }

  void read_domain(const toml::table& file) {
    for (const auto& [name, extent] : entries_of(file.get("domain")))
      plan_.domain.emplace_back(name, formula_in(*extent));
    if (const Node* halo = file.get("halo")) flatten(*halo, plan_.halo);
    if (!plan_.domain.empty()) return;
    if (const Node* domain = file.get("domain")) fail(place_of(*domain), "a domain has 1 to 3 axes, not 0");
    if (!plan_.halo.empty()) fail(plan_.halo.front().where(), "a halo needs a 'domain'");
    if (!plan_.layers.empty())
      fail(plan_.layers.front().threads.front().where(), "a layer needs a 'domain' to cut");
  }

  void read_build(const toml::table& file) {
    BuildRequest& build = plan_.build;
    if (file.contains("cores")) plan_.cores = formula_at(file, "cores");
    if (const Node* target = file.get("target")) build.target = look_up_at(*target, target_named);
    if (const Node* chip = file.get("chip"))
      build.chip = look_up_at(*chip, [](const std::string& name) { return &chip_named(name); });
    for (const Node* source : items_of(file.get("sources"))) {
      std::error_code ignored;
      if (!fs::exists(build.sources.emplace_back(path_in(*source)), ignored))
        fail(place_of(*source), "there is no file '{}'", build.sources.back());
    }
    for (const Node* folder : items_of(file.get("include")))
      build.include_folders.push_back(path_in(*folder));
    for (const Node* flag : items_of(file.get("c_flags"))) build.c_flags.push_back(string_in(*flag));
    for (const auto& [name, value] : entries_of(file.get("defines")))
      build.definitions.emplace_back(name, text_in(*value));
  }

  static void read_values(const Node& value, DataSpec& data) {
    if (value.is_array())
      flatten(value, data.list);
    else
      data.formula = formula_in(value);
  }

  const toml::table& read_data(const Node& node, Keys keys, DataSpec& data) const {
    keys.insert(keys.end(), {"name", "type", "count", "where", "value", "file"});
    const toml::table& table = table_in(node, keys);
    data.name = required_string(table, "name");
    data.where = place_of(*table.get("name"));
    if (const Node* type = table.get("type"))
      data.type = element_type_named(string_in(*type), place_of(*type));
    data.count = formula_at(table, "count");
    data.mask = formula_at(table, "where");
    if (table.contains("value") + table.contains("file") + table.contains("fields") > 1)
      fail(data.where, "give only one of value, file and fields");
    if (const Node* value = table.get("value")) read_values(*value, data);
    if (const Node* file = table.get("file")) data.file = path_in(*file);
    return table;
  }

  void read_buffer(const Node& node) {
    BufferSpec buffer;
    const toml::table& table = read_data(node, {"fields", "place", "align", "offset", "spread"}, buffer);
    buffer.place = string_at(table, "place");
    buffer.alignment = formula_at(table, "align");
    buffer.offset = formula_at(table, "offset");
    if (const Node* spread = table.get("spread")) {
      if (!spread->is_boolean()) fail(place_of(*spread), "expected true or false");
      buffer.spread = spread->as_boolean()->get();
      if (buffer.spread && (table.contains("place") || table.contains("fields")))
        fail(buffer.where, "a spread buffer is an array of the program, so it has no place or fields");
    }
    if (const Node* fields = table.get("fields")) {
      if (buffer.type || buffer.count) fail(buffer.where, "a structure's fields decide its type and count");
      add_fields(buffer, read_fields(*fields), plan_.buffers);
    }
    plan_.buffers.push_back(std::move(buffer));
  }

  static std::vector<FieldSpec> read_fields(const Node& list) {
    if (items_of(&list).empty()) fail(place_of(list), "this list is empty");
    std::vector<FieldSpec> fields;
    for (const Node* field : items_of(&list)) fields.push_back(read_field(table_in(*field)));
    return fields;
  }

  // One of a field's keys gives its kind: a number's type, a pointer or a list of rows.
  static FieldSpec read_field(const toml::table& table) {
    FieldSpec field{.where = place_of(table)};
    for (const auto& [key, value] : entries_of(&table)) {
      const bool has_names = points_to_buffers(key);
      if (!has_names && !ElementType::named(key)) continue;
      field.kind = key;
      table_in(table, {key, "offset", "count", "align"});
      if (is_pointer_kind(key) && value->is_array())
        field.fields = read_fields(*value);
      else
        for (const Node* item : items_of(value))
          field.values.push_back({has_names ? string_in(*item) : text_in(*item), place_of(*item)});
    }
    if (const Node* offset = table.get("offset")) field.offset = text_in(*offset);
    if (const Node* count = table.get("count")) field.count = text_in(*count);
    if (const Node* align = table.get("align"))
      field.alignment = align->is_integer() ? align->value_or(0U) : 0;
    return field;
  }

  ExpectSpec read_expectation(const Node& node) const {
    ExpectSpec expectation;
    const toml::table& table = read_data(node, {"tolerance", "relative_tolerance"}, expectation);
    if (!expectation.has_values()) fail(expectation.where, "an expectation needs a value or a file");
    expectation.tolerance = tolerance_at(table, "tolerance");
    expectation.relative_tolerance = tolerance_at(table, "relative_tolerance");
    return expectation;
  }

  static VertexCall read_vertex(const toml::table& launch) {
    VertexCall call{required_string(launch, "vertex"), place_of(*launch.get("vertex"))};
    for (const char* key : {"entry", "arguments", "workers"})
      if (launch.contains(key)) fail(place_of(*launch.get(key)), "a vertex decides a launch's {}", key);
    for (const auto& [name, value] : entries_of(launch.get("fields"))) {
      VertexCall::Field& field = call.fields.emplace_back(VertexCall::Field{name, place_of(*value)});
      for (const Node* item : items_of(value)) field.values.push_back(text_in(*item));
    }
    return call;
  }

  LaunchSpec read_launch(const Node& node) const {
    const toml::table& table = table_in(node, {"entry", "repeat", "workers", "registers", "arguments",
                                               "vertex", "fields", "set", "copy", "expect"});
    LaunchSpec launch{string_at(table, "entry"), formula_at(table, "repeat"), formula_at(table, "workers")};
    if (table.contains("vertex") || table.contains("fields")) {
      launch.vertex = read_vertex(table);
      launch.entry = ipu::entry_of_vertex(launch.vertex->name);
    }
    for (const auto& [name, value] : entries_of(table.get("registers")))
      launch.registers.emplace_back(name, formula_in(*value));
    for (const Node* argument : items_of(table.get("arguments")))
      launch.arguments.push_back(formula_in(*argument));
    for (const auto& [name, value] : entries_of(table.get("set")))
      read_values(*value, launch.sets.emplace_back(DataSpec{name, place_of(*value)}));
    for (const Node* item : items_of(table.get("copy"))) {
      const toml::table& copy =
          table_in(*item, {"from", "to", "from_core", "from_offset", "to_offset", "count", "where"});
      launch.copies.push_back({required_string(copy, "from"), required_string(copy, "to"), place_of(copy),
                               formula_at(copy, "from_core"), formula_at(copy, "from_offset"),
                               formula_at(copy, "to_offset"), formula_at(copy, "count"),
                               formula_at(copy, "where")});
    }
    for (const Node* expectation : items_of(table.get("expect")))
      launch.expectations.push_back(read_expectation(*expectation));
    return launch;
  }

  fs::path folder_;
  RunPlan plan_;
};

}  // namespace

RunPlan read_run_file(const std::string& path, std::optional<Target> target) {
  return Reader(path).read(read_toml(path), target);
}

}  // namespace tilevm
