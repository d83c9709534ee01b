# The method for a state vector that lies compressed, or among ranks.
target_sources(qvmap_objects PRIVATE
  cut.c
  depot.c
  draws.c
  exchange.c
  harvest.c
  journey.c
  layout.c
  legs.c
  method.c
  offer.c
  ops.c
  parcels.c
  program.c
  shots.c
  start.c
  travel.c
  words.c
  workspace.c)

if(QV_HAS_CUDA)
  target_sources(qvmap_objects PRIVATE bus.c)
else()
  target_sources(qvmap_objects PRIVATE bus_absent.c)
endif()
