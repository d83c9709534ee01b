# Writes OUTPUT, a C file with a hash of the first line of LIST and of the files that its other lines
# name. The tools and the Python extension of one build get the same, and so share their entries.
file(STRINGS "${LIST}" lines ENCODING UTF-8)
list(POP_FRONT lines hashes)
foreach(path IN LISTS lines)
  file(SHA256 "${path}" hash)
  string(APPEND hashes "${hash}")
endforeach()
string(SHA256 identity "${hashes}")
file(WRITE "${OUTPUT}" "const char qv_build_identity[] = \"${identity}\";\n")
