# find_package(qvmap) defines qvmap::qvmap (shared) and qvmap::qvmap_static.
include(CMakeFindDependencyMacro)
find_dependency(Threads)
include("${CMAKE_CURRENT_LIST_DIR}/qvmap-targets.cmake")
