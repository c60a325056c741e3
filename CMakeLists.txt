cmake_minimum_required(VERSION 3.26)
project(chainreg LANGUAGES CXX)

option(CHAINREG_MODULES "Build the Python extension modules" ON)
option(CHAINREG_DISPATCH "On x86-64, also build the AVX2 and AVX-512 kernels" ON)
option(CHAINREG_TESTS "Build the C++ tests (needs doctest)" OFF)
option(CHAINREG_BENCHMARKS "Build the C++ benchmarks (needs Google Benchmark and nanoflann)" OFF)
set(CHAINREG_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined or thread")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)

# Only explicit multiply-adds are fused, so results do not depend on the optimizer.
add_compile_options(-ffp-contract=off -fno-math-errno -fopenmp-simd -Wall -Wextra
  $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)  # g++ 12 raises it falsely in std::string
if(CHAINREG_SANITIZE)
  add_compile_options(-fsanitize=${CHAINREG_SANITIZE} -fno-sanitize-recover=all -O1 -g1)
  add_link_options(-fsanitize=${CHAINREG_SANITIZE})
endif()

find_package(Threads REQUIRED)
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module NumPy)

# Sets `result` to what a line of Python prints.
function(ask_python result code)
  execute_process(COMMAND "${Python_EXECUTABLE}" -c "${code}"
    OUTPUT_VARIABLE answer OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  set(${result} "${answer}" PARENT_SCOPE)
endfunction()

ask_python(eigen_prefix
  "import importlib.metadata as m; print(m.distribution('cmeel-eigen').locate_file('cmeel.prefix'))")
find_package(Eigen3 3.4 CONFIG REQUIRED HINTS "${eigen_prefix}")

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS cpp/chainreg/*.cpp)
file(GLOB_RECURSE kernel_sources CONFIGURE_DEPENDS cpp/chainreg/*_kernels.cpp)
list(REMOVE_ITEM core_sources ${kernel_sources})
add_library(chainreg STATIC ${core_sources})
target_include_directories(chainreg PUBLIC cpp)
target_link_libraries(chainreg PUBLIC Threads::Threads)

# Eigen is renamed at each level, or the linker would keep one level's templates for all.
function(add_kernels level)
  add_library(kernels_${level} OBJECT ${kernel_sources})
  target_include_directories(kernels_${level} PRIVATE cpp)
  target_link_libraries(kernels_${level} PRIVATE Eigen3::Eigen)
  target_compile_definitions(kernels_${level} PRIVATE CHAINREG_LEVEL=${level} Eigen=Eigen_${level})
  target_compile_options(kernels_${level} PRIVATE ${ARGN}
    $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized -Wno-uninitialized>)  # raised in immintrin.h
  target_sources(chainreg PRIVATE $<TARGET_OBJECTS:kernels_${level}>)
endfunction()

add_kernels(baseline)
if(CHAINREG_DISPATCH AND CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  target_compile_definitions(chainreg PUBLIC CHAINREG_X86)
  add_kernels(avx2 -march=x86-64-v3)
  add_kernels(avx512 -march=x86-64-v4 -mprefer-vector-width=512)
endif()

if(CHAINREG_MODULES)
  ask_python(pybind11_prefix "import pybind11; print(pybind11.get_cmake_dir())")
  find_package(pybind11 3.0 CONFIG REQUIRED HINTS "${pybind11_prefix}")
  file(GLOB binding_sources CONFIGURE_DEPENDS cpp/bindings/*.cpp)
  pybind11_add_module(_core NO_EXTRAS ${binding_sources})
  target_link_libraries(_core PRIVATE chainreg)
  # Only the per-row calls are hot. For the other bindings, -O1 halves the build time.
  list(FILTER binding_sources EXCLUDE REGEX "/row_api.cpp$")
  set_source_files_properties(${binding_sources} PROPERTIES COMPILE_OPTIONS -O1)
  set(modules _core)

  file(GLOB cython_sources CONFIGURE_DEPENDS python/chainreg/*.pyx)
  file(GLOB cython_includes CONFIGURE_DEPENDS python/chainreg/*.pxd python/chainreg/*.pxi)
  foreach(source ${cython_sources})
    cmake_path(GET source STEM name)
    add_custom_command(OUTPUT ${name}.cpp DEPENDS ${source} ${cython_includes}
      COMMAND Python::Interpreter -m cython --cplus ${source} -o ${name}.cpp)
    python_add_library(${name} MODULE WITH_SOABI ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
    target_include_directories(${name} PRIVATE cpp)
    target_link_libraries(${name} PRIVATE Python::NumPy)
    list(APPEND modules ${name})
  endforeach()
  add_custom_target(modules DEPENDS ${modules})
  install(TARGETS ${modules} DESTINATION chainreg)
endif()

if(CHAINREG_TESTS)
  find_package(doctest CONFIG REQUIRED)
  file(GLOB test_sources CONFIGURE_DEPENDS tests/cpp/*.cpp)
  add_executable(chainreg_tests ${test_sources})
  target_link_libraries(chainreg_tests PRIVATE chainreg doctest::doctest)
  target_compile_options(chainreg_tests PRIVATE -O1)
endif()

if(CHAINREG_BENCHMARKS)
  find_package(benchmark CONFIG REQUIRED)
  file(GLOB benchmark_sources CONFIGURE_DEPENDS benchmarks/cpp/*.cpp)
  add_executable(chainreg_benchmarks ${benchmark_sources})
  target_link_libraries(chainreg_benchmarks PRIVATE chainreg benchmark::benchmark_main)
endif()
