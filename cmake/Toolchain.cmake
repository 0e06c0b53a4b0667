# Stops with a clear message when the compiler or its standard library is too old. Clang is
# supported for the linter, the sanitizers and the fuzzers, with the standard library of GCC.
include(CheckCXXSourceCompiles)

set(compiler "${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION} (${CMAKE_CXX_COMPILER})")
if(NOT (CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 16)
   AND NOT (CMAKE_CXX_COMPILER_ID STREQUAL Clang
            AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 22))
  message(FATAL_ERROR "Testscope requires GCC 16 or later, but the compiler is ${compiler}. "
                      "Install GCC 16 and select it with -DCMAKE_CXX_COMPILER.")
endif()

check_cxx_source_compiles("#include <version>
  static_assert(_GLIBCXX_RELEASE >= 16);
  int main() {}" TESTSCOPE_HAS_LIBSTDCXX_16)
if(NOT TESTSCOPE_HAS_LIBSTDCXX_16)
  message(FATAL_ERROR "Testscope requires the libstdc++ of GCC 16 or later, which ${compiler} does "
                      "not use. Add --gcc-install-dir to CMAKE_CXX_FLAGS.")
endif()
