# The method for programs with resets, conditions or measurements before their end.
target_sources(qvmap_objects PRIVATE
  batch.c
  choice.c
  cuts.c
  defer.c
  digest.c
  dynamic.c
  expressions.c
  ferry.c
  goals.c
  last_segment.c
  leaves.c
  members.c
  rooms.c
  script.c
  segments.c
  split.c
  team.c
  terminal.c
  walk.c
  writer.c)

add_subdirectory(tests)
