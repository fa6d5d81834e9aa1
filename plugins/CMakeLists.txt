include(${PROJECT_SOURCE_DIR}/cmake/Sealed.cmake)

add_library(harrier_plugins STATIC afl.c find_grammar.c libfuzzer.c mutator.c trimmer.c)
target_link_libraries(harrier_plugins PRIVATE harrier_syntax)
set(parts harrier_plugins harrier_syntax harrier_grammar harrier_unicode harrier_base)

set(afl_hooks init deinit fuzz describe init_trim trim post_trim)
list(TRANSFORM afl_hooks PREPEND afl_custom_)

# These two are object files under the names of archives. An engine only looks for its hooks, by
# weak references or dlsym, and for those a linker takes nothing out of a true archive.
set(afl ${PROJECT_BINARY_DIR}/lib/libharrier-afl.a)
set(libfuzzer ${PROJECT_BINARY_DIR}/lib/libharrier-libfuzzer.a)
harrier_sealed_object(${afl} EXPORTS harrier_embed ${afl_hooks} LIBRARIES ${parts})
harrier_sealed_object(${libfuzzer} LIBRARIES ${parts}
                      EXPORTS harrier_embed LLVMFuzzerCustomMutator LLVMFuzzerCustomCrossOver)
add_custom_target(libharrier-libfuzzer ALL DEPENDS ${libfuzzer})
harrier_sealed_shared(harrier-afl ${afl})
install(FILES ${afl} ${libfuzzer} DESTINATION ${CMAKE_INSTALL_LIBDIR})
