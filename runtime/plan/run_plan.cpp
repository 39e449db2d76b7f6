#include "tilevm/runtime/plan/run_plan.hpp"

namespace tilevm {
namespace {

// The plan's buffers, the values that its launches set, and its expected results.
std::vector<const DataSpec*> all_data_of(const RunPlan& plan) {
  std::vector<const DataSpec*> all;
  const auto add = [&](const auto& specs) {
    for (const DataSpec& data : specs) all.push_back(&data);
  };
  add(plan.buffers);
  add(plan.expectations);
  for (const LaunchSpec& launch : plan.launches) {
    add(launch.sets);
    add(launch.expectations);
  }
  return all;
}

}  // namespace

std::vector<std::string> RunPlan::addressed_names() const {
  std::vector<std::string> names;
  const auto add = [&](const Formula& formula) {
    names.insert(names.end(), formula.addressed().begin(), formula.addressed().end());
  };
  for (const auto& constant : constants) add(constant.second);
  for (const DataSpec* data : all_data_of(*this)) {
    if (data->formula) add(*data->formula);
    for (const Formula& each : data->list) add(each);
    for (const StructField& field : data->fields) add(field.value);
  }
  for (const LaunchSpec& launch : launches) {
    for (const auto& entry : launch.registers) add(entry.second);
    for (const Formula& argument : launch.arguments) add(argument);
    if (!launch.vertex) continue;
    for (const VertexCall::Field& field : launch.vertex->fields)
      names.insert(names.end(), field.values.begin(), field.values.end());
  }
  return names;
}

std::vector<std::string> RunPlan::symbol_names() const {
  std::vector<std::string> names = addressed_names();
  for (const DataSpec* data : all_data_of(*this)) names.push_back(data->name);
  for (const LaunchSpec& launch : launches) {
    if (!launch.entry.empty()) names.push_back(launch.entry);
    for (const CopySpec& copy : launch.copies) names.insert(names.end(), {copy.from, copy.to});
  }
  return names;
}

std::vector<std::string> RunPlan::expected_files() const {
  std::vector<std::string> files;
  const auto add = [&](const std::vector<ExpectSpec>& specs) {
    for (const ExpectSpec& expectation : specs)
      if (!expectation.file.empty()) files.push_back(expectation.file);
  };
  add(expectations);
  for (const LaunchSpec& launch : launches) add(launch.expectations);
  return files;
}

std::vector<std::string> RunPlan::data_files() const {
  std::vector<std::string> files;
  for (const DataSpec* data : all_data_of(*this))
    if (!data->file.empty()) files.push_back(data->file);
  return files;
}

}  // namespace tilevm
