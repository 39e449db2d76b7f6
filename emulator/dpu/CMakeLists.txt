target_sources(tilevm_emulator PRIVATE
  checker.cpp dpu.cpp dram.cpp executable.cpp fast.cpp fault_report.cpp iram.cpp launch_tally.cpp log.cpp
  lowering.cpp machine.cpp profiler.cpp run.cpp run_ahead.cpp stack_guards.cpp state_view.cpp step_recorder.cpp
  handle.cpp stepper.cpp)
# The fast engine's events are only cheap with their meanings inlined whole, and they count seats and
# compare stamps with instructions that the first x86-64 processors lacked.
set_source_files_properties(profiler.cpp run_ahead.cpp TARGET_DIRECTORY tilevm_emulator PROPERTIES COMPILE_OPTIONS
  "-mllvm;-inline-threshold=2000;$<$<STREQUAL:${CMAKE_SYSTEM_PROCESSOR},x86_64>:-march=x86-64-v2>")
