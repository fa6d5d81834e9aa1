# The harness for Harrier's own readers. Every build compiles it; only a sanitized one runs it.
add_library(reader_harnesses OBJECT main.c drop_in.c grammars.c models.c programs.c
            stored.c structure.c targets.c)
target_link_libraries(reader_harnesses harrier_modules)
target_compile_definitions(reader_harnesses PRIVATE
  SAMPLE_PROJECT="${PROJECT_SOURCE_DIR}/tests/stored/project")
if(NOT HARRIER_SANITIZE OR NOT CMAKE_C_COMPILER_ID STREQUAL Clang)
  return()
endif()
set(counters -fsanitize-coverage=inline-8bit-counters)
target_compile_options(reader_harnesses PRIVATE ${counters})

# These are compiled again with coverage counters, and take the place of the modules' own objects.
set(src ${PROJECT_SOURCE_DIR}/src)
file(GLOB_RECURSE counted CONFIGURE_DEPENDS ${src}/grammar/*.c ${src}/syntax/*.c ${src}/fuzz/structure/*.c
     ${src}/model/lustre/*.c ${src}/model/relay/layout_*.c)
foreach(name base/source model/graph model/trace_json fuzz/archive fuzz/companions
        fuzz/dictionary_file fuzz/operands fuzz/phrases semantics/excerpt
        semantics/compose semantics/composer semantics/built_ins inject/symbols golden/set
        golden/archive sync/bundle triage/journal finding/record
        finding/known finding/python_stack finding/sanitizer_report
        report/coverage report/html report/plot report/sarif mine/traces)
  list(APPEND counted ${src}/${name}.c)
endforeach()

add_executable(readers ${counted})
# Optimising them under the sanitizers would take longer than the short run does.
set_source_files_properties(${counted} PROPERTIES COMPILE_OPTIONS "${counters};-O0;-gline-tables-only")
target_include_directories(readers PRIVATE ${PROJECT_BINARY_DIR}/src/report)
target_link_libraries(readers reader_harnesses harrier_modules harrier-rt)
add_dependencies(readers harrier)

add_test(NAME fuzz_readers COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run.py --build ${PROJECT_BINARY_DIR})
set_tests_properties(fuzz_readers PROPERTIES TIMEOUT 1200 COST 100)
