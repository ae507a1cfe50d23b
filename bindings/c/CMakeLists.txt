# Builds the library with Cargo, and gives the targets boxwood::static, boxwood::shared, and
# boxwood::boxwood, which follows BUILD_SHARED_LIBS. Add this folder to your project, or install it.
cmake_minimum_required(VERSION 3.20)
project(boxwood VERSION 0.1.0 LANGUAGES C)

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
find_program(BOXWOOD_CARGO cargo HINTS "$ENV{HOME}/.cargo/bin" REQUIRED)
set(BOXWOOD_TARGET_DIR "${CMAKE_CURRENT_BINARY_DIR}/cargo" CACHE PATH "Where Cargo builds Boxwood")

set(BOXWOOD_LIBRARY_DIR "${BOXWOOD_TARGET_DIR}/release")
set(BOXWOOD_INCLUDE_DIR "${CMAKE_CURRENT_SOURCE_DIR}/include")
include(targets.cmake)

# It is optimized in every configuration: queries are many times slower otherwise.
add_custom_target(boxwood_cargo ALL
    COMMAND "${BOXWOOD_CARGO}" build --release --locked --package boxwood-c --target-dir "${BOXWOOD_TARGET_DIR}"
    BYPRODUCTS ${BOXWOOD_FILES}
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
    USES_TERMINAL VERBATIM)
add_dependencies(boxwood::static boxwood_cargo)
add_dependencies(boxwood::shared boxwood_cargo)

set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/boxwood")
configure_package_config_file(config.cmake.in boxwood-config.cmake
    INSTALL_DESTINATION "${package_dir}"
    PATH_VARS CMAKE_INSTALL_LIBDIR CMAKE_INSTALL_INCLUDEDIR)
install(FILES ${BOXWOOD_FILES} TYPE LIB)
install(FILES include/boxwood_c.h TYPE INCLUDE)
install(FILES targets.cmake "${CMAKE_CURRENT_BINARY_DIR}/boxwood-config.cmake" DESTINATION "${package_dir}")
