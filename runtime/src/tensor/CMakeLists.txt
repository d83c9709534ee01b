# The tensor method: networks of a program, the search for their order, and runs of the plan. It may
# use the state vector's planner for checking a request, and contractor.h for all arithmetic.
target_sources(qvmap_objects PRIVATE
  assemble.c
  catalogue.c
  columns.c
  leaves.c
  method.c
  network/cone.c
  network/entries.c
  network/likeness.c
  network/ops.c
  network/stock.c
  network/weave.c
  offer.c
  order/anneal.c
  order/core.c
  order/greedy.c
  order/search.c
  order/slice.c
  order/web.c
  plan.c
  refusal.c
  rounds.c
  run.c
  summands.c
  transfer.c)
