# The engine, its unit tests and micro-benchmarks. Needs no PostgreSQL.
cmake_minimum_required(VERSION 3.22)
project(olap_engine CXX)

option(OLAP_WERROR "Treat compiler warnings as errors" OFF)
option(OLAP_TESTS "Build the unit tests and micro-benchmarks" ON)
option(OLAP_FUZZERS "Build the fuzzers, with Clang" OFF)
set(OLAP_SANITIZE "" CACHE STRING "Sanitizers, as for -fsanitize")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

# Fused multiply-add would round differently from PostgreSQL.
add_compile_options(-Wall -Wextra -fwrapv -fno-strict-aliasing -ffp-contract=off -fno-math-errno)
if(OLAP_WERROR)
  add_compile_options(-Werror)
endif()

if(OLAP_SANITIZE)
  set(CMAKE_CXX_FLAGS_RELEASE "-O1 -g1")
  add_compile_options(-fsanitize=${OLAP_SANITIZE} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${OLAP_SANITIZE})
endif()

find_package(Threads REQUIRED)
set(ENGINE_LIBRARIES curl hwy protobuf roaring rdkafka s2 simdjson xxhash zstd)
# Newer versions of Protobuf call Abseil's many libraries from their headers.
add_link_options(-Wl,--copy-dt-needed-entries)

file(GLOB_RECURSE ENGINE_SOURCES CONFIGURE_DEPENDS src/engine/*.cc)
add_library(olap_engine STATIC ${ENGINE_SOURCES})
target_include_directories(olap_engine PUBLIC src)
# On x86 the kernels are compiled for AVX-512, AVX2 and plain code, and chosen at run time.
target_compile_definitions(olap_engine PUBLIC "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SSE4)")
target_link_libraries(olap_engine PUBLIC ${ENGINE_LIBRARIES} Threads::Threads)
target_precompile_headers(olap_engine PRIVATE <algorithm> <array> <atomic> <chrono> <cmath>
  <functional> <memory> <mutex> <numeric> <optional> <span> <string> <unordered_map> <vector>)

# The Makefile links the extension with these.
list(TRANSFORM ENGINE_LIBRARIES PREPEND -l OUTPUT_VARIABLE LINK_FLAGS)
list(JOIN LINK_FLAGS " " LINK_FLAGS)
file(WRITE ${CMAKE_BINARY_DIR}/link_flags "${LINK_FLAGS} -lstdc++ -lm -pthread\n")

# A Kafka broker for the tests and the demo.
add_executable(mock_broker test/kafka/mock_broker.cc)
target_link_libraries(mock_broker rdkafka)

add_executable(memory_bandwidth bench/memory_bandwidth.cc)
target_link_libraries(memory_bandwidth Threads::Threads)

if(OLAP_FUZZERS)
  target_compile_options(olap_engine PUBLIC -fsanitize=fuzzer-no-link)
  foreach(name decode_fuzzer segment_fuzzer)
    add_executable(${name} test/fuzz/${name}.cc)
    target_include_directories(${name} PRIVATE test)
    target_link_libraries(${name} olap_engine -fsanitize=fuzzer)
  endforeach()
endif()

if(OLAP_TESTS)
  enable_testing()
  find_package(GTest REQUIRED)
  # One program per layer, from test/unit/<layer>/.
  file(GLOB TEST_LAYERS CONFIGURE_DEPENDS RELATIVE ${CMAKE_SOURCE_DIR}/test/unit test/unit/*)
  add_custom_target(unit_tests)
  file(GENERATE OUTPUT test_headers.cc CONTENT "")
  # An executable, as its precompiled header has to be built with the tests' flags.
  add_executable(test_headers ${CMAKE_BINARY_DIR}/test_headers.cc)
  add_library(test_settings INTERFACE)
  target_compile_options(test_settings INTERFACE -O0)
  target_include_directories(test_settings INTERFACE test)
  target_link_libraries(test_settings INTERFACE olap_engine GTest::gtest_main)
  target_link_libraries(test_headers test_settings)
  target_precompile_headers(test_headers PRIVATE <gtest/gtest.h> <random> <span>)
  foreach(layer ${TEST_LAYERS})
    file(GLOB sources CONFIGURE_DEPENDS test/unit/${layer}/*_test.cc)
    if(sources)
      add_executable(${layer}_test ${sources})
      target_link_libraries(${layer}_test test_settings)
      target_precompile_headers(${layer}_test REUSE_FROM test_headers)
      add_dependencies(unit_tests ${layer}_test)
      add_test(NAME ${layer} COMMAND ${layer}_test --gtest_brief=1)
    endif()
  endforeach()

  # One program per file.
  find_package(benchmark REQUIRED)
  file(GLOB MICRO_BENCHMARKS CONFIGURE_DEPENDS test/micro/*_benchmark.cc)
  foreach(source ${MICRO_BENCHMARKS})
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source})
    target_include_directories(${name} PRIVATE test)
    target_link_libraries(${name} olap_engine benchmark::benchmark_main)
  endforeach()
endif()
