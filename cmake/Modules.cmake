# podplan_unify(TARGET <sources>)
# Compiles the sources of each folder as one translation unit. Most of a small file's time goes on the standard
# headers, so this takes a third as long. A name local to a file must therefore be unique in its folder.
function(podplan_unify target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  foreach(source IN LISTS ARGN)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

# podplan_module(NAME [COLD] USES <modules> LIBRARIES <libraries>)
# One static library from src/NAME. LIBRARIES stay out of its headers. COLD code only assembles answers, so it is
# optimised lightly to save build time.
function(podplan_module name)
  cmake_parse_arguments(PARSE_ARGV 1 module "COLD" "" "USES;LIBRARIES")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/${name}/*.cc)
  list(FILTER sources EXCLUDE REGEX "/main\\.cc$")
  add_library(${name} STATIC ${sources})
  podplan_unify(${name} ${sources})
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(${name} PUBLIC ${module_USES} PRIVATE ${module_LIBRARIES})
  target_compile_definitions(${name} PRIVATE PODPLAN_VERSION="${PROJECT_VERSION}")
  if(module_COLD)
    target_compile_options(${name} PRIVATE $<$<CONFIG:Release>:-Og>)
  endif()
endfunction()
