# cmake -S . -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build && build/optimise
cmake_minimum_required(VERSION 3.20)
project(optimise LANGUAGES C)

find_package(qvmap 0.1 REQUIRED)
add_executable(optimise optimise.c)
qvmap_add_program(optimise ansatz.qasm)
