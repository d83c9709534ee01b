# find_package(qvmap) defines qvmap::qvmap (shared), qvmap::qvmap_static and qvmap_add_program, and
# unless only the runtime is installed, qvmap::qopt.
include(CMakeFindDependencyMacro)
find_dependency(Threads)
# Through Debian's link from /lib to /usr/lib, the prefix would come out as /.
get_filename_component(qvmap_real_folder "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
include("${qvmap_real_folder}/qvmap-targets.cmake")
unset(qvmap_real_folder)

# A function keeps the policies of the place that defines it.
cmake_policy(PUSH)
cmake_policy(VERSION 3.20...3.25)
include("${CMAKE_CURRENT_LIST_DIR}/qvmap-add-program.cmake" NO_POLICY_SCOPE)
cmake_policy(POP)
