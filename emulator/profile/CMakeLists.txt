target_sources(tilevm_emulator PRIVATE
  activity.cpp attribution.cpp call_stack.cpp call_tree.cpp collector.cpp record.cpp step_counter.cpp)
