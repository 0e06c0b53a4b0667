# Every library comes from the system; tools/packages.txt names Debian's packages.
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(Boost 1.81 REQUIRED CONFIG COMPONENTS json url)
find_package(absl REQUIRED)
find_package(CLI11 REQUIRED)
find_package(CURL REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(PostgreSQL REQUIRED)
find_package(pugixml REQUIRED)
find_package(simdjson REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(ZLIB REQUIRED)
find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_reader.hpp REQUIRED)

foreach(module cjose libcares libfyaml libsodium libtcmalloc_minimal libutf8proc libxxhash libzip
               libzstd re2 xlsxwriter)
  pkg_check_modules(${module} REQUIRED IMPORTED_TARGET GLOBAL ${module})
endforeach()

# gRPC and Abseil are 40 shared libraries that take half of the startup time, so a release build links
# their static archives. Both must be linked alike, or the process would have two copies of Abseil.
find_library(GRPC_ARCHIVE libgrpc.a)
find_library(ABSL_ARCHIVE libabsl_base.a)
set(suffix ${CMAKE_SHARED_LIBRARY_SUFFIX})
if(CMAKE_BUILD_TYPE STREQUAL Release AND GRPC_ARCHIVE AND ABSL_ARCHIVE)
  set(suffix ${CMAKE_STATIC_LIBRARY_SUFFIX})
  get_directory_property(targets IMPORTED_TARGETS)
  list(FILTER targets INCLUDE REGEX "^absl::")
  foreach(target ${targets})
    get_target_property(configurations ${target} IMPORTED_CONFIGURATIONS)
    foreach(configuration ${configurations})
      get_target_property(location ${target} IMPORTED_LOCATION_${configuration})
      if(location MATCHES "^(.+)\\.so[.0-9]*$")
        set_target_properties(${target} PROPERTIES
          IMPORTED_LOCATION_${configuration} ${CMAKE_MATCH_1}${suffix})
      endif()
    endforeach()
  endforeach()
endif()

# pkg-config takes 25 s to resolve gRPC's dependencies, and gRPC's CMake package requires the
# protobuf compiler, so this target lists them.
add_library(grpc INTERFACE IMPORTED)
foreach(name grpc++ grpc gpr upb address_sorting)
  find_library(library lib${name}${suffix} REQUIRED NO_CACHE)
  target_link_libraries(grpc INTERFACE ${library})
  unset(library)
endforeach()
target_link_libraries(grpc INTERFACE
  absl::cord absl::flat_hash_map absl::random_random absl::statusor absl::str_format
  absl::synchronization absl::time OpenSSL::SSL PkgConfig::libcares PkgConfig::re2 ZLIB::ZLIB)
