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
