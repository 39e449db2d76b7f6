# Tests that are commands with the option --device-type.
include(${CMAKE_CURRENT_LIST_DIR}/TestVariants.cmake)

# add_multitarget_test(NAME NAME COMMAND WORD... [VARIANTS ...] [LABELS ...] [PROPERTIES ...] [ALLOW_SKIP]
# [RUN_SERIAL]) registers the command for each variant.
function(add_multitarget_test)
  cmake_parse_arguments(arg "ALLOW_SKIP;RUN_SERIAL" NAME "COMMAND;VARIANTS;LABELS;PROPERTIES;TEST_IPUMODEL" ${ARGN})
  # Some callers leave out the keyword NAME.
  set(name ${arg_NAME} ${arg_UNPARSED_ARGUMENTS})
  _keep_enabled_variants(arg_VARIANTS)
  list(APPEND arg_PROPERTIES RUN_SERIAL ${arg_RUN_SERIAL})
  if(arg_ALLOW_SKIP)
    list(APPEND arg_PROPERTIES SKIP_RETURN_CODE 77)
  endif()
  # poplibs registers a test of popsparse even if it cannot build that library, for want of Zoltan.
  if(arg_COMMAND MATCHES "\\$<TARGET_FILE:([^>]+)>")
    set(exists $<TARGET_EXISTS:${CMAKE_MATCH_1}>)
    string(REPLACE ${CMAKE_MATCH_0} $<${exists}:${CMAKE_MATCH_0}> arg_COMMAND "${arg_COMMAND}")
    list(APPEND arg_PROPERTIES DISABLED $<NOT:${exists}>)
  endif()
  foreach(variant IN LISTS arg_VARIANTS)
    _add_variant_test("${name}" ${variant} "${arg_COMMAND};--device-type=@DEVICE@")
  endforeach()
endfunction()
