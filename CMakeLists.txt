cmake_minimum_required(VERSION 4.4)
project(testscope VERSION 0.1.0 LANGUAGES C CXX)

include(cmake/Toolchain.cmake)

set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
# Debian's Abseil includes <ciso646>, which has a #warning since C++20.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -Wno-cpp)
# GCC otherwise spends a tenth of its time on collecting garbage.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:--param=ggc-min-heapsize=1048576>)
add_compile_definitions($<$<NOT:$<CONFIG:Release>>:_GLIBCXX_ASSERTIONS>)
add_link_options(-Wl,--as-needed)

option(TESTSCOPE_TESTS "Build the unit tests and benchmark tools" OFF)
option(TESTSCOPE_UNITY "Compile several sources as one, which builds faster" ON)
option(TESTSCOPE_FUZZ "Build the libFuzzer targets (needs Clang)" OFF)

include(GNUInstallDirs)
include(cmake/Dependencies.cmake)
include(cmake/Layers.cmake)

foreach(layer base model net otlp formats runners store ingest analysis report collector app api export server cli)
  add_subdirectory(src/${layer})
endforeach()

add_executable(testscope src/main.cc src/delay_load.cc)
target_include_directories(testscope PRIVATE src)
target_link_libraries(testscope PRIVATE cli CURL::libcurl PostgreSQL::PostgreSQL ${CMAKE_DL_LIBS})
# The sanitizers bring allocators of their own.
if(CMAKE_BUILD_TYPE STREQUAL Release)
  target_sources(testscope PRIVATE src/allocator.cc)
  target_link_libraries(testscope PRIVATE PkgConfig::libtcmalloc_minimal)
  # The loader searches libraries in order, and these hold most of the symbols that it looks for.
  target_link_options(testscope PRIVATE
    LINKER:--push-state,--no-as-needed,-ltcmalloc_minimal,-lcrypto,-lstdc++,-lc,-lsqlite3,--pop-state)
endif()
include(cmake/Install.cmake)

if(TESTSCOPE_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
