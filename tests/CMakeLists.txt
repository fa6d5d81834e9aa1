pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
find_program(PYTEST NAMES pytest-3 pytest REQUIRED)

# unit/NAME_test.c is a cmocka program.
file(GLOB unit_tests CONFIGURE_DEPENDS unit/*_test.c)
foreach(source IN LISTS unit_tests)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} harrier_modules PkgConfig::CMOCKA)
  target_compile_definitions(${name} PRIVATE HARRIER_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES TIMEOUT 300)
endforeach()

# A version manager's python3 is a script that takes longer to start than Python does, so
# cli/conftest.py puts this folder first on the path.
execute_process(COMMAND ${PYTHON} -c "import sys; print(sys.executable, end='')"
                OUTPUT_VARIABLE interpreter COMMAND_ERROR_IS_FATAL ANY)
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/bin)
file(CREATE_LINK ${interpreter} ${CMAKE_CURRENT_BINARY_DIR}/bin/python3 SYMBOLIC)

# cli/test_NAME.py drives the built program as a user would.
file(GLOB cli_tests CONFIGURE_DEPENDS cli/test_*.py)
foreach(source IN LISTS cli_tests)
  get_filename_component(name ${source} NAME_WE)
  add_test(NAME ${name} COMMAND ${PYTEST} -q ${source})
  set_tests_properties(${name} PROPERTIES
    TIMEOUT 1200
    # A file whose tests were all skipped shows as skipped, not as passed.
    SKIP_REGULAR_EXPRESSION "\n[0-9]+ skipped in "
    ENVIRONMENT "HARRIER=$<TARGET_FILE:harrier>;PYTHONDONTWRITEBYTECODE=1")
endforeach()

# The longest files start first, so that none is left to run alone at the end.
set_tests_properties(test_mine test_verdicts test_model_amqp test_model_fuzz test_running test_cc
                     PROPERTIES COST 100)
set_tests_properties(test_antlr test_fuzz_engine test_fuzz_targets test_harness_interface
                     test_inject_cases test_limits test_lua_kit test_model_gen test_servers
                     test_triage_stress PROPERTIES COST 50)

add_subdirectory(fuzz)
