# libharrier, the manual, what `make install` installs, and the Debian package.
include(CMakePackageConfigHelpers)
include(${PROJECT_SOURCE_DIR}/cmake/Sealed.cmake)

set(libraries ${PROJECT_BINARY_DIR}/lib)
set(templates ${PROJECT_SOURCE_DIR}/cmake/templates)

# libharrier has the functions that the public headers mark with HARRIER_API, and no others.
file(GLOB headers CONFIGURE_DEPENDS include/harrier/*.h)
set(public_functions "")
foreach(header IN LISTS headers)
  if(NOT header MATCHES "/(embed|error|target)\\.h$")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
    file(READ ${header} text)
    string(REGEX MATCHALL "HARRIER_API[^(;]+" declarations "${text}")
    list(TRANSFORM declarations REPLACE "^.*[^a-z_0-9]" "")
    list(APPEND public_functions ${declarations})
  endif()
endforeach()

set(sealed ${PROJECT_BINARY_DIR}/libharrier.o)
harrier_sealed_object(${sealed} EXPORTS ${public_functions}
  LIBRARIES harrier_inject harrier_syntax harrier_grammar harrier_unicode harrier_base)
harrier_sealed_shared(harrier ${sealed})
set_target_properties(libharrier PROPERTIES VERSION ${PROJECT_VERSION}
                                            SOVERSION ${PROJECT_VERSION_MAJOR})
add_library(libharrier-static STATIC ${sealed})
set_target_properties(libharrier-static PROPERTIES OUTPUT_NAME harrier LINKER_LANGUAGE C
                                                   ARCHIVE_OUTPUT_DIRECTORY ${libraries})
add_dependencies(libharrier-static libharrier) # or both would make the object at once

# The manual: section 1 from the option tables, sections 3 and 5 from docs/.
set(share ${PROJECT_BINARY_DIR}/share)
set(to_man ${PROJECT_SOURCE_DIR}/scripts/markdown-to-man.py)
set(docs ${PROJECT_SOURCE_DIR}/docs)
find_program(PYTHON python3 REQUIRED)
add_custom_command(OUTPUT ${share}/man/man1/harrier.1
  COMMAND harrier write-manual ${share}
  COMMAND ${PYTHON} ${to_man} ${docs}/c-api.md ${share}/man/man3/libharrier.3
          "Harrier's grammars from C"
  COMMAND ${PYTHON} ${to_man} ${docs}/grammars.md ${share}/man/man5/harrier-grammar.5
          "The grammar files that Harrier reads"
  DEPENDS harrier ${to_man} ${docs}/c-api.md ${docs}/grammars.md VERBATIM)
add_custom_target(manual ALL DEPENDS ${share}/man/man1/harrier.1)

# Everything finds the rest relative to itself, so the prefix may be chosen when installing.
file(RELATIVE_PATH libdir ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_LIBDIR})
file(RELATIVE_PATH pc_to_prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
string(REGEX REPLACE "/$" "" pc_to_prefix ${pc_to_prefix})
function(install_pkg_config name description libs)
  configure_file(${templates}/harrier.pc.in ${name}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()
install_pkg_config(harrier "Grammars: load, generate, parse and inject" "-L\${libdir} -lharrier")
install_pkg_config(harrier-libfuzzer "A grammar mutator for libFuzzer"
                   "\${libdir}/libharrier-libfuzzer.a")
install_pkg_config(harrier-rt "Harrier's runtime, as a LIB_FUZZING_ENGINE"
                   "\${prefix}/lib/harrier/libharrier-rt.a")

set(package ${CMAKE_INSTALL_LIBDIR}/cmake/Harrier)
configure_package_config_file(${templates}/HarrierConfig.cmake.in HarrierConfig.cmake
  INSTALL_DESTINATION ${package} PATH_VARS CMAKE_INSTALL_LIBDIR)
write_basic_package_version_file(HarrierConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/HarrierConfig.cmake
              ${PROJECT_BINARY_DIR}/HarrierConfigVersion.cmake DESTINATION ${package})
# So that find_package(harrier) works as well as find_package(Harrier).
install(FILES ${PROJECT_BINARY_DIR}/HarrierConfig.cmake DESTINATION ${package}
        RENAME harrier-config.cmake)
install(FILES ${PROJECT_BINARY_DIR}/HarrierConfigVersion.cmake DESTINATION ${package}
        RENAME harrier-config-version.cmake)

# bin and lib/harrier are fixed: that is where support_path looks.
install(TARGETS harrier RUNTIME DESTINATION bin)
install(PROGRAMS ${PROJECT_BINARY_DIR}/harrier-cc ${PROJECT_BINARY_DIR}/harrier-c++ DESTINATION bin)
install(DIRECTORY ${HARRIER_SUPPORT_DIR} DESTINATION lib PATTERN __pycache__ EXCLUDE
        PATTERN harrier-spawner EXCLUDE)
install(TARGETS harrier-spawner RUNTIME DESTINATION lib/harrier)
install(TARGETS libharrier-static ARCHIVE DESTINATION ${CMAKE_INSTALL_LIBDIR})
install(DIRECTORY include/harrier DESTINATION include)
install(DIRECTORY ${share}/ DESTINATION ${CMAKE_INSTALL_DATAROOTDIR})
# Under /usr, Debian's zsh looks only here.
install(FILES ${share}/zsh/site-functions/_harrier
        DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/zsh/vendor-completions)
set(documentation ${CMAKE_INSTALL_DATAROOTDIR}/doc/harrier)
install(DIRECTORY docs DESTINATION ${documentation})
install(FILES README.md DESTINATION ${documentation} OPTIONAL)
install(FILES LICENSE DESTINATION ${documentation} RENAME copyright)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME harrier)
set(CPACK_PACKAGE_CONTACT "The Harrier project")
set(CPACK_PACKAGE_DESCRIPTION
    "Harrier learns or reads the language that a program accepts, generates inputs in\n"
    "that language, runs them, and hands back a few small, distinct bugs.")
string(JOIN "" CPACK_PACKAGE_DESCRIPTION ${CPACK_PACKAGE_DESCRIPTION})
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "clang | gcc, libc6-dev, python3")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "clang, libclang-rt-dev")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "afl++, redis-server")
include(CPack)
