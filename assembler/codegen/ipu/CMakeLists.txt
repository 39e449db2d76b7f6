tilevm_add_back_end(tilevm_ipu_codegen PREFIX ipu-
  DESCRIPTIONS ipu.td registers.td main_pipe.td aux_pipe.td
  SOURCES bundles.cpp calls.cpp counted_loops.cpp floats.cpp frame.cpp instructions.cpp lowering.cpp
          machine.cpp prepare.cpp printer.cpp select.cpp speculation.cpp)
