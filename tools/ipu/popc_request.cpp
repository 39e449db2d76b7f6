#include "tilevm/tools/ipu/popc_request.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/CommandLine.h>

#include <nlohmann/json.hpp>

#include "tilevm/isa/ipu/codelet_file.hpp"
#include "tilevm/isa/targets.hpp"
#include "tilevm/support/arguments.hpp"
#include "tilevm/tools/environment.hpp"

namespace tilevm::ipu {
namespace {

using nlohmann::json;

// An entry of --target.
struct NamedTarget {
  std::string name;
  std::string architecture;
  std::vector<std::string> flags;
};

// The value is a list with commas, or one in JSON of names and of objects such as
// {"name": "ipu2:fast", "arch": "ipu2", "compile-flags": ["-O3"]}.
std::vector<NamedTarget> targets_in(llvm::StringRef value) {
  std::vector<NamedTarget> targets;
  // Some build files quote the list once more than their shell needs.
  value = value.trim(" '");
  if (!value.starts_with("[") && !value.starts_with("{")) {
    for (const llvm::StringRef name : llvm::split(value, ','))
      targets.push_back({name.trim().str(), name.trim().str()});
    return targets;
  }
  try {
    const json list = json::parse(value.str());
    for (const json& entry : list.is_array() ? list : json::array({list})) {
      const json target = entry.is_string() ? json{{"name", entry}} : entry;
      const auto name = target.at("name").get<std::string>();
      targets.push_back(
          {name, target.value("arch", name), target.value("compile-flags", std::vector<std::string>())});
    }
  } catch (const json::exception& error) {
    fail({}, "cannot read the list after --target: {}", error.what());
  }
  return targets;
}

// Null for a target that is accepted and not built, because tilevm never runs its code.
const tilevm::Chip* chip_of(const NamedTarget& target) {
  const std::string architecture = target.architecture.substr(0, target.architecture.find(':'));
  for (const tilevm::Chip* chip : chips_of(Target::ipu))
    if (architecture_of(as_ipu(*chip).generation) == architecture)
      return target.name == architecture ? &chip_for_sdk_compiler(chip->name, true) : nullptr;
  if (architecture == "cpu") return nullptr;
  throw Error(Diagnostic::error({}, "unknown target '{}'", target.architecture)
                  .help("the targets are ipu1, ipu2 and ipu21"));
}

class PopcArguments {
 public:
  void read(std::span<const char* const> arguments) {
    for (rest_ = arguments; !rest_.empty();) read_one();
  }

  PopcRequest finish() && {
    if (targets_.empty())
      targets_ = targets_in(architecture_of(as_ipu(*chips_of(Target::ipu).front()).generation));
    for (const NamedTarget& target : targets_) {
      const tilevm::Chip* chip = chip_of(target);
      if (chip == nullptr || std::ranges::count(request_.builds, chip, &BuildOptions::chip) != 0) continue;
      PopcArguments own = *this;
      std::vector<const char*> flags;
      for (const std::string& flag : target.flags) flags.push_back(flag.c_str());
      own.read(flags);
      own.options_.chip = chip;
      request_.builds.push_back(std::move(own.options_));
    }
    return std::move(request_);
  }

 private:
  llvm::StringRef next() { return std::exchange(rest_, rest_.subspan(1)).front(); }

  // If the word is the flag, gives its value: what follows in the word, after any '=', or else the next word.
  std::optional<std::string> value_of(llvm::StringRef flag) {
    llvm::StringRef value = word_;
    const bool is_long = flag.size() > 2;
    if (!value.consume_front(flag) || (is_long && !value.empty() && !value.consume_front("=")))
      return std::nullopt;
    if (word_ != flag) return value.str();
    if (rest_.empty()) fail({}, "{} needs a value", flag.str());
    return next().str();
  }

  void add_input(const std::string& path) {
    request_.inputs.push_back(path);
    if (!has_ending(path, ".s") && !has_ending(path, ".S") && !has_ending(path, ".gp"))
      options_.languages.push_back({path, ".cpp"});
  }

  void read_one() {
    static const std::map<llvm::StringRef, PopcStage> stages = {
        {"-S", PopcStage::assembly},       {"--S", PopcStage::assembly},
        {"--E", PopcStage::preprocess},    {"-E", PopcStage::preprocess},
        {"-h", PopcStage::help},           {"--help", PopcStage::help},
        {"--version", PopcStage::version}, {"--list-targets", PopcStage::list_targets}};
    word_ = next();
    if (const auto stage = stages.find(word_); stage != stages.end()) {
      request_.stage = stage->second;
    } else if (word_ == "-" || !word_.starts_with("-")) {
      add_input(word_.str());
    } else if (word_ == "--emit-llvm" || word_ == "-emit-llvm") {
      fail({}, "'{}' is not implemented", word_.str());
    } else if (!read_flag_with_value()) {
      options_.c_flags.push_back(word_.str());
    }
  }

  bool read_flag_with_value() {
    for (const llvm::StringRef flag : {"-include", "-isystem", "-iquote", "-MF", "-MT", "-Xclang"}) {
      const std::optional<std::string> value = value_of(flag);
      if (!value) continue;
      options_.c_flags.insert(options_.c_flags.end(), {flag.str(), *value});
      return true;
    }
    std::optional<std::string> value;
    const auto is = [&](llvm::StringRef flag) { return (value = value_of(flag)).has_value(); };
    if (is("-o")) {
      if (looks_like_option(*value)) refuse_option_as_value("-o", *value);
      request_.output = *value;
    } else if (is("-D")) {
      options_.definitions.push_back(definition_of(*value));
    } else if (is("-I")) {
      options_.include_folders.push_back(*value);
    } else if (is("-U")) {
      options_.c_flags.push_back("-U" + *value);
    } else if (is("-X")) {
      options_.c_flags.push_back(*value);
    } else if (is("--target") || is("-target")) {
      llvm::append_range(targets_, targets_in(*value));
    } else if (is("-mllvm")) {
      const char* words[] = {"-mllvm", value->c_str()};
      if (!llvm::cl::ParseCommandLineOptions(2, words, "", &llvm::nulls()))
        fail({}, "LLVM does not take the option '{}'", *value);
    }
    return value.has_value();
  }

  llvm::StringRef word_;
  std::span<const char* const> rest_;
  PopcRequest request_;
  BuildOptions options_;
  std::vector<NamedTarget> targets_;
};

}  // namespace

PopcRequest read_popc_request(std::span<const char* const> arguments) {
  PopcArguments reader;
  reader.read(arguments);
  return std::move(reader).finish();
}

}  // namespace tilevm::ipu
