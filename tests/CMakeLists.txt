# One GoogleTest program for each folder here, named after the module that it tests.
find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.cc)
list(TRANSFORM test_sources REPLACE "/.*" "" OUTPUT_VARIABLE folders)
list(REMOVE_DUPLICATES folders)

foreach(folder IN LISTS folders)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cc)
  add_executable(${folder}_test ${sources})
  podplan_unify(${folder}_test ${sources})
  target_include_directories(${folder}_test PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_compile_options(${folder}_test PRIVATE -O0)
  # Every test may load presets, so each links io as well as its own module.
  target_link_libraries(${folder}_test PRIVATE ${folder} io GTest::gtest_main rapidcheck)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/extra.cmake)
    include(${folder}/extra.cmake)
  endif()
  gtest_discover_tests(${folder}_test DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
                       PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1")
endforeach()
