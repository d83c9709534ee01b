# The extension qvmap._core. It keeps to the stable ABI, so one build serves Python 3.11 and later.
find_package(Python 3.11 COMPONENTS Interpreter Development.Module)
if(NOT Python_FOUND)
  message(WARNING "The Python package is not built: install python3-dev, of Python 3.11 or later.")
  return()
endif()

add_library(qvmap_python MODULE
  src/cache.c
  src/circuit.c
  src/codec.c
  src/context.c
  src/errors.c
  src/executable.c
  src/function.c
  src/module.c
  src/observable.c
  src/program.c
  src/request.c
  src/view.c)
target_compile_definitions(qvmap_python PRIVATE
  Py_LIMITED_API=0x030B0000 QV_VERSION="${PROJECT_VERSION}")
# As the driver does, it takes the runtime's own helpers for errors, arenas and copies of a program.
target_include_directories(qvmap_python PRIVATE ../../runtime/src)
target_link_libraries(qvmap_python PRIVATE qv_driver qvmap_static qv_mlir_static Python::Module)
# JAX and Catalyst bring other versions of MLIR into the same process, so none of ours may show.
target_link_options(qvmap_python PRIVATE
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/src/exports.map"
  $<$<CONFIG:Release>:LINKER:--strip-all>)
set_target_properties(qvmap_python PROPERTIES
  PREFIX ""
  OUTPUT_NAME _core
  SUFFIX .abi3.so
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/python/qvmap"
  LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/src/exports.map")

configure_file(build_tree_init.py.in "${PROJECT_BINARY_DIR}/python/qvmap/__init__.py" @ONLY)
# What pip would install beside the package, so that PennyLane finds its device in this folder too.
set(metadata "${PROJECT_BINARY_DIR}/python/qvmap.dist-info")
file(WRITE "${metadata}/METADATA" "Metadata-Version: 2.1\nName: qvmap\nVersion: ${PROJECT_VERSION}\n")
file(STRINGS "${PROJECT_SOURCE_DIR}/pyproject.toml" device REGEX "^\"qvmap\\.qubit\" = ")
string(REPLACE "\"" "" device "${device}")
file(WRITE "${metadata}/entry_points.txt" "[pennylane.plugins]\n${device}\n")
