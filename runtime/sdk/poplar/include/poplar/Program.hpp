#pragma once

// Control programs, which say in what order compute sets and copies run. A program is a value: changing one
// does not change the copies that other programs have taken of it.

#include <map>
#include <poplar/DataStream.hpp>
#include <poplar/DebugContext.hpp>
#include <poplar/GraphElements.hpp>
#include <poplar/OptionFlags.hpp>
#include <poplar/PrintTensor.hpp>
#include <poplar/SyncType.hpp>
#include <poplar/Tensor.hpp>
#include <utility>

namespace poplar {
namespace program {

class Program {
 public:
  Program();
  // There is no moving, so that a program is never left without its steps.
  Program(const Program&) = default;
  Program& operator=(const Program&) = default;

  bool isEmpty() const;

  // For the library.
  static Program of(core::ProgramNode node);
  std::shared_ptr<const core::ProgramNode> node() const { return node_; }

 protected:
  // Gives this program a node that no other shares.
  core::ProgramNode& edit();

 private:
  std::shared_ptr<core::ProgramNode> node_;
};

class Sequence : public Program {
 public:
  Sequence(const DebugContext& = {}) {}
  Sequence(std::initializer_list<Program> programs, const DebugContext& = {}) {
    for (const Program& program : programs) add(program);
  }
  // Releases before 2.0 take the programs without braces.
  template <class First, class... Rest,
            class = decltype(std::initializer_list<const Program*>{std::declval<First*>(),
                                                                   std::declval<Rest*>()...})>
  Sequence(const First& first, const Rest&... rest) : Sequence({first, rest...}, DebugContext()) {}

  void add(const Program& program);
};

class Execute : public Program {
 public:
  explicit Execute(ComputeSet computeSet, const DebugContext& context = {});
  // Also sets `status` to whether every vertex returned true.
  Execute(ComputeSet computeSet, Tensor status, const DebugContext& context = {});
};

class Repeat : public Program {
 public:
  Repeat(unsigned count, const Program& body, const DebugContext& context = {});
};

// Each turn runs `condition`, and then ends the loop or runs `body`, according to `predicate`.
class RepeatWhileTrue : public Program {
 public:
  RepeatWhileTrue(const Program& condition, Tensor predicate, const Program& body,
                  const DebugContext& context = {});
};

class RepeatWhileFalse : public Program {
 public:
  RepeatWhileFalse(const Program& condition, Tensor predicate, const Program& body,
                   const DebugContext& context = {});
};

// Runs until Engine::stop or an Abort.
class Loop : public Program {
 public:
  explicit Loop(const Program& body, const DebugContext& context = {});
};

class If : public Program {
 public:
  If(Tensor predicate, const Program& whenTrue, const Program& whenFalse, const DebugContext& context = {});
};

class Switch : public Program {
  using Cases = std::vector<std::pair<std::int32_t, Program>>;

 public:
  Switch(Tensor control, const Cases& cases, const Program& otherwise, const DebugContext& context = {});
  Switch(Tensor control, const Cases& cases, const DebugContext& context = {})
      : Switch(control, cases, Program(), context) {}
  Switch(Tensor control, const Program& otherwise, const DebugContext& context = {})
      : Switch(control, Cases(), otherwise, context) {}
  Switch(Tensor control, const DebugContext& context = {}) : Switch(control, Cases(), Program(), context) {}

  Switch& add(std::int32_t value, const Program& body);

  // A value without a case is an error in both.
  static Switch switchWithBoundsChecking(Tensor control, const Cases& cases,
                                         const DebugContext& context = {});
  static Switch switchWithUnreachableDefault(Tensor control, const DebugContext& context = {}) {
    return switchWithBoundsChecking(control, Cases(), context);
  }
};

// The flags only steer Graphcore's optimiser.
class Copy : public Program {
 public:
  Copy(Tensor source, Tensor destination, bool dontOutline = false, const DebugContext& context = {});
  Copy(const DataStream& stream, Tensor destination, bool optimiseMemory = false,
       const DebugContext& context = {});
  Copy(Tensor source, const DataStream& stream, bool optimiseMemory = false,
       const DebugContext& context = {});
  Copy(const RemoteBuffer& buffer, Tensor destination, const DebugContext& context = {});
  Copy(Tensor source, const RemoteBuffer& buffer, const DebugContext& context = {});
  // `rows` holds the number of the buffer's row for each row of the tensor.
  Copy(const RemoteBuffer& buffer, Tensor destination, Tensor rows, const DebugContext& context = {});
  Copy(Tensor source, const RemoteBuffer& buffer, Tensor rows, const DebugContext& context = {});
  // A function's code always stays on the tiles, so there is nothing to load.
  Copy(const FunctionBuffer&, const Function&, const DebugContext& = {}) {}
};

class CrossReplicaCopy : public Program {
 public:
  CrossReplicaCopy(Tensor, Tensor, std::map<unsigned, unsigned>, const DebugContext& = {}) {
    throwNotImplemented("replication");
  }
};

// There is only ever one replica, so this holds of any tensor.
class AssumeEqualAcrossReplicas : public Program {
 public:
  explicit AssumeEqualAcrossReplicas(Tensor, const DebugContext& = {}) {}
};

// Says that the tensor's present values are not needed, so that its memory could serve others until here.
class WriteUndef : public Program {
 public:
  explicit WriteUndef(Tensor tensor, const DebugContext& context = {});
};

class Block : public Program {
 public:
  explicit Block(const Program& body, const DebugContext& = {}) : Program(body) {}
};

class Sync : public Program {
 public:
  explicit Sync(SyncType type, const DebugContext& context = {});
};

class Call : public Program {
 public:
  explicit Call(Function function, const DebugContext& context = {});
  Call(HostFunction function, ArrayRef<Tensor> inputs, ArrayRef<Tensor> outputs,
       const DebugContext& context = {});
};

class PrintTensor : public Program {
 public:
  PrintTensor(StringRef title, Tensor tensor, const PrintTensorFmt& format, const DebugContext& context = {});
  PrintTensor(StringRef title, Tensor tensor, const DebugContext& context = {})
      : PrintTensor(title, tensor, PrintTensorFmt(), context) {}
  PrintTensor(Tensor tensor, const PrintTensorFmt& format, const DebugContext& context = {})
      : PrintTensor("", tensor, format, context) {}
  PrintTensor(Tensor tensor, const DebugContext& context = {}) : PrintTensor("", tensor, context) {}
};

// These make Engine::run throw application_runtime_error.
class Abort : public Program {
 public:
  Abort(const std::string& message, const DebugContext& context = {});
  Abort(const char* message, const DebugContext& context = {}) : Abort(std::string(message), context) {}
  Abort(const DebugContext& context = {}) : Abort("", context) {}
};

class AbortOnCondition : public Program {
 public:
  AbortOnCondition(Tensor predicate, const std::string& message, const DebugContext& context = {})
      : Program(If(predicate, Abort(message, context), Program(), context)) {}
  AbortOnCondition(Tensor predicate, const char* message, const DebugContext& context = {})
      : AbortOnCondition(predicate, std::string(message), context) {}
  AbortOnCondition(Tensor predicate, const DebugContext& context = {})
      : AbortOnCondition(predicate, "", context) {}
};

class ErrorProgram : public Program {
 public:
  ErrorProgram(StringRef message, Tensor shown, const DebugContext& context = {})
      : Program(Sequence{PrintTensor(message, shown, context), Abort(message.cloneAsString(), context)}) {}
};

// The tree of steps, each with its "type", "name" and "children".
ProfileValue outlineOf(const Graph& graph, const Program& program);
inline void dumpProgram(const Graph& graph, const Program& program, std::ostream& out) {
  out << outlineOf(graph, program).toJSON();
}

}  // namespace program
}  // namespace poplar
