#pragma once

// The exceptions that Poplar throws. Each has its class's name in `type`.

#include <poplar/Core.hpp>
#include <stdexcept>

namespace poplar {

struct poplar_error : std::runtime_error {
  explicit poplar_error(const std::string& message) : std::runtime_error(message) {}
  std::string type = "poplar_error";
};

#define POPLAR_DEFINE_ERROR(Name, Base)                                         \
  struct Name : Base {                                                          \
    explicit Name(const std::string& message) : Base(message) { type = #Name; } \
  }

POPLAR_DEFINE_ERROR(control_program_error, poplar_error);
POPLAR_DEFINE_ERROR(file_load_error, poplar_error);
POPLAR_DEFINE_ERROR(graph_connection_error, poplar_error);
POPLAR_DEFINE_ERROR(graph_cycle_error, poplar_error);
POPLAR_DEFINE_ERROR(graph_object_creation_error, poplar_error);
POPLAR_DEFINE_ERROR(graph_object_load_error, poplar_error);
POPLAR_DEFINE_ERROR(graph_program_compilation_error, poplar_error);
POPLAR_DEFINE_ERROR(graph_recursion_error, poplar_error);
POPLAR_DEFINE_ERROR(graph_replication_error, poplar_error);
POPLAR_DEFINE_ERROR(index_error, poplar_error);
POPLAR_DEFINE_ERROR(invalid_machine_model, poplar_error);
POPLAR_DEFINE_ERROR(invalid_option, poplar_error);
POPLAR_DEFINE_ERROR(invalid_tile_mapping, poplar_error);
POPLAR_DEFINE_ERROR(link_error, poplar_error);
POPLAR_DEFINE_ERROR(memory_elem_constraints_error, poplar_error);
POPLAR_DEFINE_ERROR(missing_graph_profile, poplar_error);
POPLAR_DEFINE_ERROR(missing_perf_estimate, poplar_error);
POPLAR_DEFINE_ERROR(missing_profile_data, poplar_error);
POPLAR_DEFINE_ERROR(no_environment, poplar_error);
POPLAR_DEFINE_ERROR(no_size_specified, poplar_error);
POPLAR_DEFINE_ERROR(overflow_error, poplar_error);
POPLAR_DEFINE_ERROR(parse_error, poplar_error);
POPLAR_DEFINE_ERROR(profiling_disabled, poplar_error);
POPLAR_DEFINE_ERROR(stream_connection_error, poplar_error);
POPLAR_DEFINE_ERROR(stream_memory_allocation_error, poplar_error);
POPLAR_DEFINE_ERROR(symbol_error, poplar_error);
POPLAR_DEFINE_ERROR(tensor_creation_error, poplar_error);
POPLAR_DEFINE_ERROR(tensor_io_state_error, poplar_error);
POPLAR_DEFINE_ERROR(tensor_metadata_error, poplar_error);
POPLAR_DEFINE_ERROR(type_error, poplar_error);
POPLAR_DEFINE_ERROR(unknown_field, poplar_error);
POPLAR_DEFINE_ERROR(unknown_vertex_type, poplar_error);

POPLAR_DEFINE_ERROR(runtime_error, poplar_error);
// A fault on a tile, an Abort program, or a misuse of the Engine.
POPLAR_DEFINE_ERROR(application_runtime_error, runtime_error);
// These stand for failures of the hardware, so hosts may catch them but the emulator never throws one.
POPLAR_DEFINE_ERROR(system_runtime_error, runtime_error);
POPLAR_DEFINE_ERROR(unknown_runtime_error, system_runtime_error);
POPLAR_DEFINE_ERROR(unrecoverable_runtime_error, system_runtime_error);

#undef POPLAR_DEFINE_ERROR

enum class RecoveryAction { IPU_RESET, LINK_RESET, PARTITION_RESET, FULL_RESET };

inline std::string toString(RecoveryAction action) {
  const char* const names[] = {"IPU_RESET", "LINK_RESET", "PARTITION_RESET", "FULL_RESET"};
  return names[static_cast<int>(action)];
}

// The emulator never throws this one either.
struct recoverable_runtime_error : system_runtime_error {
  recoverable_runtime_error(RecoveryAction action, const std::string& message)
      : system_runtime_error(message), action_(action) {
    type = "recoverable_runtime_error";
  }
  RecoveryAction getRecoveryAction() const { return action_; }

 private:
  RecoveryAction action_;
};

struct graph_memory_allocation_error : poplar_error {
  explicit graph_memory_allocation_error(const std::string& message) : poplar_error(message) {
    type = "graph_memory_allocation_error";
  }
  // Always empty, since tilevm writes no profile in PopVision's format.
  std::string profilePath;
};

}  // namespace poplar
