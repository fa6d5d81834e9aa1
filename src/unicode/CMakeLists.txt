# The tables are made at build time, so that what links them needs no libunistring at run time.
find_library(UNISTRING_LIBRARY unistring REQUIRED)
add_executable(make_unicode_tables make_tables.c)
target_link_libraries(make_unicode_tables ${UNISTRING_LIBRARY})
set(tables ${CMAKE_CURRENT_BINARY_DIR}/tables.c)
add_custom_command(OUTPUT ${tables} COMMAND make_unicode_tables ${tables}
                   DEPENDS make_unicode_tables)

add_library(harrier_unicode STATIC char_set.c unicode.c ${tables})
target_link_libraries(harrier_unicode PUBLIC harrier_settings harrier_base)
set_property(GLOBAL APPEND PROPERTY HARRIER_MODULES harrier_unicode)
target_link_libraries(harrier_modules INTERFACE harrier_unicode)
