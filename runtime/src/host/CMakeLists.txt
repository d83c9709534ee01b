# What compiled programs call: executables mapped over views, and tapes.
target_sources(qvmap_objects PRIVATE
  layout.c
  map.c
  map_check.c
  plan_cache.c
  tape.c
  tape_plan.c
  tape_record.c
  view.c)

add_subdirectory(tests)
