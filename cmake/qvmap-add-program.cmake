# qvmap_add_program(TARGET FILE [NAME name] [ENTRY function] [ANY_ROWS] [KERNELS] [STATIC])
#
# Compiles an OpenQASM or MLIR file into TARGET, whose sources can then include "name.h". TARGET and
# what links it get libqvmap: the shared one, or with STATIC the static one.
function(qvmap_add_program target file)
  cmake_parse_arguments(PARSE_ARGV 2 arg "ANY_ROWS;KERNELS;STATIC" "NAME;ENTRY" "")
  if(DEFINED arg_UNPARSED_ARGUMENTS OR arg_KEYWORDS_MISSING_VALUES)
    message(FATAL_ERROR "usage: qvmap_add_program(TARGET FILE [NAME name] [ENTRY function] [ANY_ROWS] [KERNELS] [STATIC])")
  endif()
  if(NOT TARGET ${target})
    message(FATAL_ERROR "qvmap_add_program: there is no target '${target}'")
  endif()
  if(QVMAP_QOPT)
    set(qopt "${QVMAP_QOPT}")
  elseif(TARGET qvmap::qopt)
    get_target_property(qopt qvmap::qopt LOCATION)
  else()
    message(FATAL_ERROR "qvmap_add_program: this qvmap has only the runtime; set QVMAP_QOPT to a qopt")
  endif()
  cmake_path(ABSOLUTE_PATH file NORMALIZE)
  if(NOT DEFINED arg_NAME)
    cmake_path(GET file STEM LAST_ONLY stem)
    string(REGEX REPLACE "[^A-Za-z0-9_]" "_" arg_NAME "${stem}")
  endif()
  get_property(names TARGET ${target} PROPERTY QVMAP_PROGRAMS)
  if(arg_NAME IN_LIST names)
    message(FATAL_ERROR "qvmap_add_program: '${target}' already has a program '${arg_NAME}'; give another NAME")
  endif()
  set_property(TARGET ${target} APPEND PROPERTY QVMAP_PROGRAMS ${arg_NAME})

  set(folder "${CMAKE_CURRENT_BINARY_DIR}/qvmap_programs/${target}")
  set(base "${folder}/${arg_NAME}")
  set(compile "${qopt}" "${file}" --name ${arg_NAME})
  if(DEFINED arg_ENTRY)
    list(APPEND compile --entry ${arg_ENTRY})
  endif()
  if(arg_ANY_ROWS)
    list(APPEND compile --any-rows)
  endif()
  if(arg_KERNELS)
    list(APPEND compile --kernels)
  endif()
  file(MAKE_DIRECTORY "${folder}")
  add_custom_command(OUTPUT "${base}.o" "${base}.h"
    COMMAND ${compile} --emit=object -o "${base}.o" --depfile "${base}.d"
    COMMAND ${compile} --emit=header -o "${base}.h"
    DEPENDS "${file}" "${qopt}"
    DEPFILE "${base}.d"
    COMMENT "Compiling the quantum program ${arg_NAME}"
    VERBATIM)
  # A command belongs to its folder, and through a target of its own it serves TARGET in any other.
  add_custom_target(${target}_qvmap_${arg_NAME} DEPENDS "${base}.o" "${base}.h")
  add_dependencies(${target} ${target}_qvmap_${arg_NAME})
  set_source_files_properties("${base}.o" TARGET_DIRECTORY ${target} PROPERTIES GENERATED ON)
  target_sources(${target} PRIVATE "${base}.o")
  target_include_directories(${target} PUBLIC "$<BUILD_INTERFACE:${folder}>")

  set(library qvmap::qvmap)
  if(arg_STATIC)
    set(library qvmap::qvmap_static)
  endif()
  # Not target_link_libraries, whose two signatures a target may not mix.
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES ${library} m)
  set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES ${library} m)
endfunction()
