# Libraries, found as Debian and conda-forge package them.
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(CLI11 REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(fmt REQUIRED)
# From fmt 12.2, <fmt/core.h> declares fmt::format only on request.
if(fmt_VERSION VERSION_GREATER_EQUAL 12)
  add_compile_definitions(FMT_DEPRECATED_HEAVY_CORE)
endif()
find_package(nlohmann_json REQUIRED)
find_package(pugixml REQUIRED)
find_package(TBB REQUIRED)
pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)
pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET libutf8proc)

# The two distributions name yaml-cpp's target and LEMON's package differently.
find_package(yaml-cpp REQUIRED)
add_library(yaml_library INTERFACE)
target_link_libraries(yaml_library INTERFACE $<IF:$<TARGET_EXISTS:yaml-cpp::yaml-cpp>,yaml-cpp::yaml-cpp,yaml-cpp>)

find_path(BOOST_HEADERS boost/tokenizer.hpp REQUIRED)
add_library(boost_headers INTERFACE)
target_include_directories(boost_headers SYSTEM INTERFACE ${BOOST_HEADERS})

find_path(LEMON_HEADERS lemon/network_simplex.h REQUIRED)
add_library(lemon_library INTERFACE)
target_include_directories(lemon_library SYSTEM INTERFACE ${LEMON_HEADERS})
find_library(LEMON_ARCHIVE NAMES lemon emon REQUIRED)
target_link_libraries(lemon_library INTERFACE ${LEMON_ARCHIVE})
