# What `cmake --install` and `cpack` ship.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# Libraries outside the system's folders, as in a conda environment, must still be found once installed.
set_target_properties(podplan library PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)

install(TARGETS podplan)
install(TARGETS library EXPORT podplan)
install(DIRECTORY include/podplan TYPE INCLUDE)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/podplan)
install(EXPORT podplan NAMESPACE podplan:: FILE podplanConfig.cmake DESTINATION ${package_folder})
write_basic_package_version_file(podplanConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/podplanConfigVersion.cmake DESTINATION ${package_folder})

install(FILES packaging/podplan.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME podplan)
install(FILES CHANGELOG.md LICENSE README.md README.zh-CN.md TYPE DOC)
install(DIRECTORY docs examples TYPE DOC)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_CONTACT "podplan maintainers")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
include(CPack)
