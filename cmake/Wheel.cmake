# What the wheel holds beside the Python sources. tools/driver/plugin/load.c knows this layout.
if(NOT TARGET qvmap_python)
  qv_fail_for_missing("Python's headers")
endif()

install(TARGETS qvmap_python qvmap_compiler LIBRARY DESTINATION qvmap COMPONENT wheel)
install(TARGETS qvmap_generator RUNTIME DESTINATION qvmap COMPONENT wheel)
# The tools themselves, and no Python wrappers, whose start would be most of a small run.
install(TARGETS qrun qopt RUNTIME DESTINATION "${SKBUILD_SCRIPTS_DIR}" COMPONENT wheel)
