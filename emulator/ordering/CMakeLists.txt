target_sources(tilevm_emulator PRIVATE debug_window.cpp marks.cpp shadow.cpp speculation.cpp undo_log.cpp)
