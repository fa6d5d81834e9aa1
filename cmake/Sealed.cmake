# harrier_sealed_object(OUTPUT EXPORTS SYMBOL... LIBRARIES TARGET...)
#
# One object file with the EXPORTS and all that they need from the LIBRARIES. Every other symbol in
# it is local: Harrier's inner names have no prefix, and would clash with those of a user's program.
include_guard()

function(harrier_sealed_object output)
  cmake_parse_arguments(PARSE_ARGV 1 sealed "" "" "EXPORTS;LIBRARIES")
  list(TRANSFORM sealed_EXPORTS PREPEND "-Wl,--undefined=" OUTPUT_VARIABLE wanted)
  list(TRANSFORM sealed_EXPORTS PREPEND "--keep-global-symbol=" OUTPUT_VARIABLE kept)
  list(TRANSFORM sealed_LIBRARIES REPLACE ".+" "$<TARGET_FILE:\\0>" OUTPUT_VARIABLE archives)
  get_filename_component(folder ${output} DIRECTORY)
  file(MAKE_DIRECTORY ${folder})
  add_custom_command(OUTPUT ${output}
    COMMAND ${CMAKE_C_COMPILER} -r -nostdlib -Wl,--build-id=none ${wanted}
            -Wl,--start-group ${archives} -Wl,--end-group -o ${output}
    COMMAND ${CMAKE_OBJCOPY} ${kept} ${output}
    DEPENDS ${sealed_LIBRARIES} VERBATIM)
endfunction()

# harrier_sealed_shared(NAME OBJECT): libNAME.so in the build's lib folder, as the target libNAME.
function(harrier_sealed_shared name object)
  add_library(lib${name} SHARED ${object})
  set_source_files_properties(${object} PROPERTIES EXTERNAL_OBJECT ON)
  target_link_libraries(lib${name} PRIVATE harrier_settings -Wl,--as-needed m Threads::Threads)
  if(NOT HARRIER_SANITIZE)
    target_link_options(lib${name} PRIVATE -Wl,--no-undefined)
  endif()
  set_target_properties(lib${name} PROPERTIES OUTPUT_NAME ${name} LINKER_LANGUAGE C
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
  install(TARGETS lib${name} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
endfunction()
