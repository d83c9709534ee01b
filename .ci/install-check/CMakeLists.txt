# A user's project, built against the installed package.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES C)

find_package(qvmap 0.1 REQUIRED)
foreach(library qvmap qvmap_static)
  add_executable(with_${library} consumer.c)
  target_link_libraries(with_${library} PRIVATE qvmap::${library})
endforeach()
