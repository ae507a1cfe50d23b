# The imported targets for the libraries in BOXWOOD_LIBRARY_DIR, whose paths go in BOXWOOD_FILES.
add_library(boxwood::static STATIC IMPORTED GLOBAL)
add_library(boxwood::shared SHARED IMPORTED GLOBAL)

set(boxwood_static "${BOXWOOD_LIBRARY_DIR}/${CMAKE_STATIC_LIBRARY_PREFIX}boxwood_c${CMAKE_STATIC_LIBRARY_SUFFIX}")
set(boxwood_shared "${BOXWOOD_LIBRARY_DIR}/${CMAKE_SHARED_LIBRARY_PREFIX}boxwood_c${CMAKE_SHARED_LIBRARY_SUFFIX}")
set(BOXWOOD_FILES "${boxwood_static}" "${boxwood_shared}")
set_target_properties(boxwood::static boxwood::shared PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${BOXWOOD_INCLUDE_DIR}")
set_target_properties(boxwood::static PROPERTIES IMPORTED_LOCATION "${boxwood_static}")
set_target_properties(boxwood::shared PROPERTIES IMPORTED_LOCATION "${boxwood_shared}" IMPORTED_NO_SONAME TRUE)

# The static library also needs what Rust's standard library does.
if(WIN32)
    list(APPEND BOXWOOD_FILES "${boxwood_shared}.lib")
    set_target_properties(boxwood::shared PROPERTIES IMPORTED_IMPLIB "${boxwood_shared}.lib")
    target_link_libraries(boxwood::static INTERFACE ntdll userenv ws2_32 dbghelp)
else()
    find_package(Threads REQUIRED)
    target_link_libraries(boxwood::static INTERFACE ${CMAKE_THREAD_LIBS_INIT} ${CMAKE_DL_LIBS} m)
endif()

if(BUILD_SHARED_LIBS)
    add_library(boxwood::boxwood ALIAS boxwood::shared)
else()
    add_library(boxwood::boxwood ALIAS boxwood::static)
endif()
