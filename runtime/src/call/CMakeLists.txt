# The host of compiled code, for the driver's functions and for embedded ones.
target_sources(qvmap_objects PRIVATE
  check.c
  copy.c
  function.c
  heap.c
  perform.c
  product.c
  quantum.c
  script.c)

# The headers that compiled code and the tools share with the host. They are free of MLIR.
add_library(qv_contract INTERFACE)
target_include_directories(qv_contract INTERFACE include)
target_include_directories(qvmap_objects PRIVATE include)

if(TARGET OpenBLAS::Headers)
  target_sources(qvmap_objects PRIVATE blas.c)
  foreach(property INCLUDE_DIRECTORIES COMPILE_DEFINITIONS)
    get_target_property(value OpenBLAS::Headers INTERFACE_${property})
    set_property(SOURCE blas.c TARGET_DIRECTORY qvmap_objects PROPERTY ${property} ${value})
  endforeach()
else()
  target_sources(qvmap_objects PRIVATE blas_absent.c)
endif()

# Their loops run over an array's few axes, for which a vector loop is all overhead.
set_property(SOURCE check.c perform.c script.c TARGET_DIRECTORY qvmap_objects APPEND
             PROPERTY COMPILE_OPTIONS -fno-tree-vectorize -fno-unroll-loops)
