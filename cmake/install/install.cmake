# What is installed beside the qc command and its plugins, and the .deb made of it all. A wheel leaves out the
# component `system`. The library goes to lib/ on every system, as it looks for the plugins in ../lib/qc.
include(CMakePackageConfigHelpers)
set(here ${CMAKE_CURRENT_LIST_DIR})
set(made ${PROJECT_BINARY_DIR}/install)

install(TARGETS libqc EXPORT qc COMPONENT system LIBRARY DESTINATION lib COMPONENT system
        PUBLIC_HEADER DESTINATION include COMPONENT system INCLUDES DESTINATION include)
install(EXPORT qc FILE qc-config.cmake NAMESPACE qc:: DESTINATION lib/cmake/qc COMPONENT system)
write_basic_package_version_file(${made}/qc-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${made}/qc-config-version.cmake DESTINATION lib/cmake/qc COMPONENT system)
configure_file(${here}/qc.pc.in ${made}/qc.pc @ONLY)
install(FILES ${made}/qc.pc DESTINATION lib/pkgconfig COMPONENT system)

add_custom_command(
  OUTPUT ${made}/qc.1
  COMMAND ${CMAKE_COMMAND} -DQC=$<TARGET_FILE:qc> -DVERSION=${PROJECT_VERSION} -DOUTPUT=${made}/qc.1 -P
          ${here}/manual.cmake
  DEPENDS qc ${here}/manual.cmake ${here}/qc.1.in
  VERBATIM)
add_custom_target(qc_manual ALL DEPENDS ${made}/qc.1)
install(FILES ${made}/qc.1 DESTINATION share/man/man1 COMPONENT system)
install(FILES ${here}/qc.bash DESTINATION share/bash-completion/completions RENAME qc COMPONENT system)
install(DIRECTORY docs/ examples DESTINATION share/doc/qc COMPONENT system)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_STRIP_FILES ON)
  set(CPACK_PACKAGE_CONTACT "The qc maintainers")
  set(CPACK_PACKAGE_DESCRIPTION "Runs imaging programs on the CPU, OpenCL and CUDA. It includes libqc, the C interface.")
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION science)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS opencl-icd)
  include(CPack)
endif()
