target_sources(qv_passes PRIVATE
  ../unpeel.c
  match.c
  reroll.c
  retire.c
  step.c)
