target_sources(tilevm_emulator PRIVATE
  protocol/frames.cpp protocol/images.cpp protocol/launches.cpp
  host/connection.cpp host/ipu_device.cpp host/machine.cpp host/part_launch.cpp host/parts.cpp host/read_ahead.cpp
  host/remote_rank.cpp host/wafer.cpp
  server/dpus.cpp server/ipu_devices.cpp server/machines.cpp server/served_launch.cpp server/session.cpp
  server/wafers.cpp)
set_source_files_properties(protocol/frames.cpp TARGET_DIRECTORY tilevm_emulator
  PROPERTIES COMPILE_DEFINITIONS TILEVM_VERSION="${PROJECT_VERSION}")
