# The content of a table decides its format, so one source serves both, from different seeds.
qv_add_fuzzer(qrun_csv_fuzzer SEEDS "${CMAKE_CURRENT_SOURCE_DIR}/seeds/csv" RUNS 8000
  SOURCES table_fuzzer.c LINK qv_qrun_io ARGS -max_len=256)
qv_add_fuzzer(qrun_npy_fuzzer SEEDS "${CMAKE_CURRENT_SOURCE_DIR}/seeds/npy" RUNS 8000
  SOURCES table_fuzzer.c LINK qv_qrun_io ARGS -max_len=256)
qv_add_fuzzer(qrun_flags_fuzzer SEEDS "${CMAKE_CURRENT_SOURCE_DIR}/seeds/flags" RUNS 25000
  SOURCES flags_fuzzer.c LINK qv_qrun_io ARGS -max_len=256)
qv_add_fuzzer(qrun_argument_fuzzer SEEDS "${CMAKE_CURRENT_SOURCE_DIR}/seeds/npy" RUNS 3000
  SOURCES argument_fuzzer.c LINK qv_qrun_io ARGS -max_len=256)
qv_add_fuzzer(qrun_observable_fuzzer SEEDS "${CMAKE_CURRENT_SOURCE_DIR}/seeds/observables" RUNS 5000
  SOURCES observable_fuzzer.c LINK qv_qrun_io ARGS -max_len=256)
qv_add_fuzzer(qrun_states_fuzzer SEEDS "${CMAKE_CURRENT_SOURCE_DIR}/seeds/states" RUNS 3000
  SOURCES states_fuzzer.c LINK qv_qrun_io ARGS -max_len=256)
