#pragma once

// The names that variables, compute sets and programs have in messages and profiles. Contexts nest, and a
// name is their path, such as "layer1/add".

#include <poplar/ProfileValue.hpp>

namespace poplar {

using DebugId = std::uint64_t;

enum class DebugSerializationFormat { JSON, CBOR };

class SourceLocation {
 public:
  SourceLocation() = default;
  constexpr SourceLocation(const char* function, const char* file, unsigned line)
      : function_(function), file_(file), line_(line) {}
  static SourceLocation Current(const char* function = __builtin_FUNCTION(),
                                const char* file = __builtin_FILE(), unsigned line = __builtin_LINE()) {
    return {function, file, line};
  }

  const char* getFunctionName() const { return function_; }
  const char* getFileName() const { return file_; }
  unsigned getLineNumber() const { return line_; }
  bool isValid() const { return line_ != 0; }

 private:
  const char* function_ = "";
  const char* file_ = "";
  unsigned line_ = 0;
};

class DebugContext;

class DebugInfo {
 public:
  DebugInfo(const DebugContext& context, std::string layer);
  DebugInfo(const DebugInfo&) = delete;
  DebugInfo& operator=(const DebugInfo&) = delete;
  virtual ~DebugInfo() = default;

  DebugId getId() const { return id_; }
  std::string getPathName() const { return path_; }
  // Values only ever reach a streamer, so there is no need to keep them.
  bool setValue(std::string, ProfileValue) { return true; }

  static void initializeStreamer(const std::string&,
                                 const DebugSerializationFormat& = DebugSerializationFormat::CBOR) {
    throwNotImplemented("DebugInfo::initializeStreamer");
  }
  static void closeStreamer() {}

 private:
  DebugId id_;
  std::string path_;
};

class DebugNameAndId {
 public:
  DebugNameAndId(const std::string& name = "", DebugId = 0, const std::string& parentPath = "")
      : path_(parentPath.empty() || name.empty() ? parentPath + name : parentPath + '/' + name) {}
  DebugNameAndId(const char* name) : path_(name) {}
  DebugNameAndId(DebugId) {}
  DebugNameAndId(const DebugInfo& parent, const std::string& name = "")
      : DebugNameAndId(name, 0, parent.getPathName()) {}
  DebugNameAndId(const DebugNameAndId& parent, StringRef name) : DebugNameAndId(name, 0, parent.path_) {}

  std::string getPathName() const { return path_; }

 private:
  std::string path_;
};

class DebugContext {
 public:
  DebugContext(SourceLocation = {}) {}
  DebugContext(const char* name, SourceLocation = {}) : name_(name) {}
  DebugContext(StringRef name, SourceLocation = {}) : name_(name.cloneAsString()) {}
  DebugContext(const std::string& name, SourceLocation = {}) : name_(name) {}
  DebugContext(const DebugInfo& parent, const std::string& name = "", SourceLocation = {})
      : name_(parent, name) {}
  DebugContext(const DebugNameAndId& parent, const std::string& name = "", SourceLocation = {})
      : name_(parent, name) {}
  DebugContext(const DebugContext& parent, const std::string& name, SourceLocation = {})
      : name_(parent.name_, name) {}

  std::string getPathName() const { return name_.getPathName(); }

 private:
  DebugNameAndId name_;
};

inline std::ostream& operator<<(std::ostream& out, const DebugNameAndId& name) {
  return out << name.getPathName();
}
inline std::ostream& operator<<(std::ostream& out, const DebugContext& context) {
  return out << context.getPathName();
}

}  // namespace poplar
