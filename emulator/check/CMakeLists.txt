target_sources(tilevm_emulator PRIVATE
  core_checker.cpp instrument.cpp program_facts.cpp shadow_memory.cpp suspicion.cpp value_checker.cpp)
