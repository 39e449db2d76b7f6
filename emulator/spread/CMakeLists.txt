target_sources(tilevm_emulator PRIVATE
  protocol/frames.cpp protocol/images.cpp protocol/launches.cpp
  host/connection.cpp host/machine.cpp host/part_launch.cpp host/parts.cpp host/read_ahead.cpp host/remote_rank.cpp
  host/wafer.cpp server/wafers.cpp
  server/dpus.cpp server/machines.cpp server/served_launch.cpp server/session.cpp)
set_source_files_properties(protocol/frames.cpp TARGET_DIRECTORY tilevm_emulator
  PROPERTIES COMPILE_DEFINITIONS TILEVM_VERSION="${PROJECT_VERSION}")
