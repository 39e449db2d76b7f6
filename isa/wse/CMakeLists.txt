target_sources(tilevm_isa PRIVATE
  chip.cpp descriptor_fields.cpp layout.cpp layout_text.cpp listing.cpp memory_use.cpp table.cpp traits.cpp)
