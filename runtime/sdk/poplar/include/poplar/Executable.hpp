#pragma once

// A compiled graph, which no longer depends on the Graph that it came from.

#include <functional>
#include <istream>
#include <memory>
#include <ostream>
#include <poplar/OptionFlags.hpp>

namespace poplar {

class Executable {
 public:
  Executable() = default;

  // The format is tilevm's own, and serves only the release and the machine that wrote it.
  void serialize(std::ostream& out) const {
    const std::string bytes = save();
    out.write(bytes.data(), static_cast<std::streamsize>(bytes.size())).flush();
  }
  // Reads no further than `serialize` wrote. Throws file_load_error.
  static Executable deserialize(std::istream& in) {
    return load([&in](char* bytes, std::size_t count) {
      return static_cast<bool>(in.read(bytes, static_cast<std::streamsize>(count)));
    });
  }
  static Executable deserialize(std::istream&& in) { return deserialize(in); }

  // For the library.
  std::shared_ptr<const core::CompiledGraph> compiled;
  OptionFlags options;

 private:
  std::string save() const;
  static Executable load(const std::function<bool(char*, std::size_t)>& read);
};

}  // namespace poplar
