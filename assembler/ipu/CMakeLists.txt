target_sources(tilevm_assembler PRIVATE
  checks.cpp
  decode.cpp
  dialect.cpp
  runtime.cpp
  stack_needs.cpp
  toolchain.cpp
  written_operands.cpp)
