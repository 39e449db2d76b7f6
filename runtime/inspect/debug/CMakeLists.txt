target_sources(tilevm_runtime PRIVATE
  breakpoint_table.cpp code_map.cpp controller.cpp explanation.cpp goals.cpp
  dap/base64.cpp dap/editor.cpp dap/inspector.cpp dap/message_stream.cpp
  replay/copy.cpp replay/debuggee.cpp replay/follower.cpp replay/history.cpp replay/remote_machine.cpp
  replay/triggers.cpp
  terminal/commands.cpp terminal/console.cpp terminal/terminal.cpp terminal/views.cpp)

# These spend their time in a header-only library that is slow to optimise, and neither is on a hot path.
set_source_files_properties(dap/editor.cpp dap/inspector.cpp TARGET_DIRECTORY tilevm_runtime
  PROPERTIES COMPILE_OPTIONS -O0)
