# commands/NAME.c defines NAME_command; this list is how the program finds them.
file(GLOB commands CONFIGURE_DEPENDS commands/*.c)
set(command_list "")
foreach(source IN LISTS commands)
  get_filename_component(name ${source} NAME_WE)
  string(APPEND command_list "COMMAND(${name})\n")
endforeach()
file(CONFIGURE OUTPUT commands.inc CONTENT "${command_list}")

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(harrier ${sources} ${commands})
target_include_directories(harrier PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(harrier harrier_modules)
set_target_properties(harrier PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
