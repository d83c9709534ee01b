add_library(qv_frontend STATIC)
target_include_directories(qv_frontend PUBLIC include)
target_link_libraries(qv_frontend PUBLIC qv_passes)

add_subdirectory(catalyst)
add_subdirectory(qasm)
