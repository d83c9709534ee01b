# libqvmap. It may link the C library and threads, and never MLIR.
find_package(Threads REQUIRED)

add_library(qvmap_objects OBJECT
  src/base/array.c
  src/base/status.c
  src/program/check_gate.c
  src/program/gate_table.c
  src/program/operator.c
  src/program/program.c
  src/program/request.c)
target_include_directories(qvmap_objects PRIVATE include src)
target_compile_definitions(qvmap_objects PRIVATE QV_VERSION="${PROJECT_VERSION}")

set(objects $<TARGET_OBJECTS:qvmap_objects>)
set(libraries Threads::Threads m)

add_library(qvmap SHARED ${objects})
add_library(qvmap_static STATIC ${objects})
set_target_properties(qvmap PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
set_target_properties(qvmap_static PROPERTIES OUTPUT_NAME qvmap)
foreach(library qvmap qvmap_static)
  target_include_directories(${library} PUBLIC
    $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_link_libraries(${library} PRIVATE ${libraries})
endforeach()

install(TARGETS qvmap qvmap_static EXPORT qvmap)
install(DIRECTORY include/qvmap TYPE INCLUDE)
