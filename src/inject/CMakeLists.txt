harrier_module(inject harrier_syntax)

if(HARRIER_TESTS)
  add_executable(inject_example ${PROJECT_SOURCE_DIR}/examples/inject/filter.c)
  target_link_libraries(inject_example harrier_inject)
endif()
