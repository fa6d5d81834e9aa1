# Python files are used as they are, from the support folder.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.py)
foreach(source IN LISTS sources)
  configure_file(${source} ${HARRIER_SUPPORT_DIR}/python/${source} COPYONLY)
endforeach()
