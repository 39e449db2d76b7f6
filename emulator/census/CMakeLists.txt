target_sources(tilevm_emulator PRIVATE census.cpp)
