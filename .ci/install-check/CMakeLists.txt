# A user's project, built against the installed package.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES C)

find_package(qvmap 0.1 REQUIRED)
foreach(library qvmap qvmap_static)
  add_executable(with_${library} consumer.c)
  target_link_libraries(with_${library} PRIVATE qvmap::${library})
endforeach()

# The example's program in a static library, which only hands it on, and with the static libqvmap.
add_library(programs STATIC)
set_target_properties(programs PROPERTIES LINKER_LANGUAGE C)
qvmap_add_program(programs "two words.qasm" NAME ansatz KERNELS STATIC)
add_executable(with_programs embed/optimise.c)
target_link_libraries(with_programs programs)
