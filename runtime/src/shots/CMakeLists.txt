# Shots: bases, draws and estimates. It may use the planner and the CPU back end.
target_sources(qvmap_objects PRIVATE
  asks.c
  cpu.c
  crew.c
  readings.c
  rounds.c
  sampling.c
  simulations.c
  square.c
  survey.c
  turn.c
  weights.c)

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  target_sources(qvmap_objects PRIVATE tally_avx2.c)
  set_source_files_properties(tally_avx2.c TARGET_DIRECTORY qvmap_objects
                              PROPERTIES COMPILE_OPTIONS -mavx2)
endif()
