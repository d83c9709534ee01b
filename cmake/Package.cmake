# How other projects find the installed libqvmap: a CMake package and a pkg-config file.
include(CMakePackageConfigHelpers)

set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/qvmap")
install(EXPORT qvmap NAMESPACE qvmap:: FILE qvmap-targets.cmake DESTINATION "${package_dir}")
write_basic_package_version_file("${PROJECT_BINARY_DIR}/qvmap-config-version.cmake"
                                 COMPATIBILITY AnyNewerVersion)
install(FILES cmake/qvmap-config.cmake cmake/qvmap-add-program.cmake
              "${PROJECT_BINARY_DIR}/qvmap-config-version.cmake"
        DESTINATION "${package_dir}")

# Paths start from the file's own folder, so that the installed tree can move.
file(RELATIVE_PATH pc_to_prefix "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig" "${CMAKE_INSTALL_PREFIX}")
string(REGEX REPLACE "/$" "" pc_to_prefix "${pc_to_prefix}")
file(RELATIVE_PATH pc_libdir "${CMAKE_INSTALL_PREFIX}" "${CMAKE_INSTALL_FULL_LIBDIR}")
file(RELATIVE_PATH pc_includedir "${CMAKE_INSTALL_PREFIX}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
file(RELATIVE_PATH pc_bindir "${CMAKE_INSTALL_PREFIX}" "${CMAKE_INSTALL_FULL_BINDIR}")
configure_file(cmake/qvmap.pc.in qvmap.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/qvmap.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
