# What the object files of qopt hold, and what they call.
target_sources(qvmap_objects PRIVATE
  embedded.c
  package.c)
