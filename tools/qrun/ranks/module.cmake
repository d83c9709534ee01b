# qrun's MPI module, if an MPI is found.
set(QVMAP_MPI AUTO CACHE STRING "Build qrun's MPI module: AUTO (if MPI is found), ON or OFF")
if(QVMAP_MPI AND NOT SKBUILD)
  find_package(MPI COMPONENTS C)
  if(NOT MPI_C_FOUND AND NOT QVMAP_MPI STREQUAL AUTO)
    qv_fail_for_missing("MPI (Debian: libopenmpi-dev)")
  endif()
endif()
# FindMPI makes its target even where it finds nothing.
if(QVMAP_MPI AND MPI_C_FOUND)
  add_library(qvmap_mpi MODULE ranks/module.c)
  target_include_directories(qvmap_mpi PRIVATE . ../../runtime/include)
  target_link_libraries(qvmap_mpi PRIVATE MPI::MPI_C)
  get_target_property(plugins qvmap_compiler LIBRARY_OUTPUT_DIRECTORY)
  set_target_properties(qvmap_mpi PROPERTIES
    PREFIX "" LIBRARY_OUTPUT_DIRECTORY "${plugins}" INSTALL_RPATH_USE_LINK_PATH ON)
  add_dependencies(qrun qvmap_mpi)
  install(TARGETS qvmap_mpi LIBRARY DESTINATION "${CMAKE_INSTALL_LIBDIR}/qvmap")
endif()
