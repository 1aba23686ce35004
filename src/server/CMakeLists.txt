# Debian builds cpp-httplib as a library, whose defines must match; conda-forge ships the header with a CMake package.
pkg_check_modules(cpp_httplib QUIET IMPORTED_TARGET cpp-httplib)
if(cpp_httplib_FOUND)
  set(http_library PkgConfig::cpp_httplib)
else()
  find_package(httplib REQUIRED)
  set(http_library httplib::httplib)
endif()
podplan_module(server COLD USES commands LIBRARIES ${http_library} Threads::Threads PkgConfig::re2)

# The inputs that the commands' examples name, so that each view of the page opens with an answer.
file(GLOB_RECURSE example_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/examples/*)
list(FILTER example_files EXCLUDE REGEX "\\.(md|py|pyc|cc|png)$|/CMakeLists\\.txt$")
podplan_embed(server podplan::server ExampleFiles ${PROJECT_SOURCE_DIR} ${example_files})
