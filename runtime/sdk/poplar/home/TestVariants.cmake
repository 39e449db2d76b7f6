# What both kinds of test share. A *variant* is a kind of device with an optional configuration, as in Sim2:cpp.
# The project sets DEFAULT_TEST_VARIANTS, and ENABLED_TEST_VARIANTS to choose among them. Where a parameter is
# called `variable`, it is the name of one.
include_guard()

# Keeps the enabled ones of a test's variants.
function(_keep_enabled_variants variable)
  set(_asked ${${variable}})
  if(NOT _asked)
    set(_asked ${DEFAULT_TEST_VARIANTS})
  endif()
  set(_kept)
  foreach(_variant IN LISTS _asked)
    if(_variant IN_LIST ENABLED_TEST_VARIANTS AND NOT _variant IN_LIST _kept)
      list(APPEND _kept ${_variant})
    endif()
  endforeach()
  set(${variable} ${_kept} PARENT_SCOPE)
endfunction()

function(extract_targets variable result)
  list(TRANSFORM ${variable} REPLACE ":.*" "" OUTPUT_VARIABLE _devices)
  list(REMOVE_DUPLICATES _devices)
  set(${result} ${_devices} PARENT_SCOPE)
endfunction()

function(extract_runconfig variable result)
  if("${${variable}}" MATCHES ":(.*)")
    set(${result} ${CMAKE_MATCH_1} PARENT_SCOPE)
  else()
    set(${result} default PARENT_SCOPE)
  endif()
endfunction()

# Adds the folders below tests/ to a list of labels.
function(add_parent_dir_labels variable)
  file(RELATIVE_PATH _folders ${PROJECT_SOURCE_DIR}/tests ${CMAKE_CURRENT_SOURCE_DIR})
  string(REPLACE / ";" _folders "${_folders}")
  set(${variable} ${${variable}} ${_folders} PARENT_SCOPE)
endfunction()

# Registers `command` for one variant, with the caller's arg_LABELS and arg_PROPERTIES. @DEVICE@ in the command
# becomes the kind of device.
function(_add_variant_test name variant command)
  extract_targets(variant device)
  extract_runconfig(variant configuration)
  string(REPLACE @DEVICE@ ${device} command "${command}")
  set(name ${device}_${configuration}_${name})
  add_test(NAME ${name} COMMAND ${command})
  add_parent_dir_labels(arg_LABELS)
  set_tests_properties(${name} PROPERTIES LABELS "${arg_LABELS}" ENVIRONMENT "${TEST_ENVIRONMENT}" ${arg_PROPERTIES})
endfunction()
