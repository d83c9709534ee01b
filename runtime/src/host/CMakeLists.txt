# What compiled programs call: executables mapped over views, and tapes.
target_sources(qvmap_objects PRIVATE)
