# find_package(qvmap) defines qvmap::qvmap (shared), qvmap::qvmap_static and qvmap_add_program, and
# unless only the runtime is installed, qvmap::qopt.
include(CMakeFindDependencyMacro)
find_dependency(Threads)
include("${CMAKE_CURRENT_LIST_DIR}/qvmap-targets.cmake")

# A function keeps the policies of the place that defines it.
cmake_policy(PUSH)
cmake_policy(VERSION 3.20...3.25)
include("${CMAKE_CURRENT_LIST_DIR}/qvmap-add-program.cmake" NO_POLICY_SCOPE)
cmake_policy(POP)
