harrier_module(report harrier_finding harrier_base)

# The style sheet goes into the program as a list of bytes.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page.css)
file(READ page.css style HEX)
string(REGEX REPLACE "(..)" "0x\\1," style "${style}")
file(CONFIGURE OUTPUT page_css.inc CONTENT "${style}\n")
target_include_directories(harrier_report PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
