tilevm_add_tests(wse REFERENCE
  batches_test.cpp
  calibration_test.cpp
  conformance_test.cpp
  exceptions_test.cpp
  fabric_test.cpp
  faults_test.cpp
  harness.cpp
  inspection_test.cpp
  observing_test.cpp
  planted_bugs_test.cpp
  random_checks_test.cpp
  random_machines_test.cpp
  random_scalars_test.cpp
  random_sessions_test.cpp
  random_traffic_test.cpp
  random_wafer.cpp
  regions_test.cpp
  rewind_test.cpp
  scalar_cases.cpp
  service_cases.cpp
  streams_test.cpp
  text_test.cpp
  thread_peers.cpp
  timing_test.cpp
  vector_cases.cpp)
add_dependencies(test_wse tilevm_commands)
