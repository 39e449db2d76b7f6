target_sources(tilevm_isa PRIVATE
  chip.cpp
  codelet_file.cpp
  encodings.cpp
  float_lanes.cpp
  float_operations.cpp
  float_rows.cpp
  float_unit.cpp
  main_rows.cpp
  matrix_unit.cpp
  operands.cpp
  quarter.cpp
  reference.cpp
  table.cpp
  traits.cpp
  vertex.cpp
  vertex_state.cpp
  weights.cpp)
