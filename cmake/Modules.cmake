# Compiler settings, and the functions with which each part declares itself.

if(NOT CMAKE_BUILD_TYPE)
  # -O2, not Release's -O3: gcc 12.2 miscompiles a table loop at -O3 -mavx2.
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_C_COMPILER_LAUNCHER)
  # Or each miss would run the compiler twice, first as a preprocessor.
  set(CMAKE_C_COMPILER_LAUNCHER env CCACHE_DEPEND=1 ${CCACHE})
endif()

# What Harrier links into targets or runs for them. The program finds it relative to itself.
set(HARRIER_SUPPORT_DIR ${PROJECT_BINARY_DIR}/lib/harrier)

add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wmissing-prototypes -Wformat=2
                    # Named numbers are enums, and newer clangs object to their use with a double.
                    $<$<C_COMPILER_ID:Clang>:-Wno-enum-float-conversion>
                    $<$<BOOL:${HARRIER_WERROR}>:-Werror>)

# For code that runs in Harrier's own process. What goes into targets is never sanitized.
add_library(harrier_settings INTERFACE)
target_include_directories(harrier_settings INTERFACE
  ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR})
if(HARRIER_SANITIZE)
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
elseif(HARRIER_SANITIZE_THREADS)
  set(sanitizers -fsanitize=thread)
endif()
if(sanitizers)
  target_compile_options(harrier_settings INTERFACE ${sanitizers} -O1 -g1)
  target_link_options(harrier_settings INTERFACE ${sanitizers})
endif()

# harrier_module(NAME [LIBRARY...]): every .c file below this folder becomes harrier_NAME.
function(harrier_module name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
  add_library(harrier_${name} STATIC ${sources})
  target_link_libraries(harrier_${name} PUBLIC harrier_settings ${ARGN})
  set_property(GLOBAL APPEND PROPERTY HARRIER_MODULES harrier_${name})
  target_link_libraries(harrier_modules INTERFACE harrier_${name})
endfunction()
add_library(harrier_modules INTERFACE)

# harrier_support_library(NAME STATIC|MODULE SOURCE...): a libc-only library for targets.
function(harrier_support_library name kind)
  add_library(${name} ${kind} ${ARGN})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
  set_target_properties(${name} PROPERTIES ARCHIVE_OUTPUT_DIRECTORY ${HARRIER_SUPPORT_DIR}
                                           LIBRARY_OUTPUT_DIRECTORY ${HARRIER_SUPPORT_DIR})
  add_dependencies(harrier-support ${name})
  if(kind STREQUAL STATIC)
    # The words of a target's .rodata become its dictionary, and these are not the target's.
    set(renames --rename-section .rodata=.harrier_rodata)
    foreach(part str1.1 str1.8 str1.16 cst4 cst8 cst16 cst32)
      list(APPEND renames --rename-section .rodata.${part}=.harrier_rodata.${part})
    endforeach()
    add_custom_command(TARGET ${name} POST_BUILD
                       COMMAND ${CMAKE_OBJCOPY} ${renames} $<TARGET_FILE:${name}>)
  endif()
endfunction()
add_custom_target(harrier-support)
add_dependencies(harrier_modules harrier-support)
