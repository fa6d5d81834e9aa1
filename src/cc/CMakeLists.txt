harrier_module(cc harrier_exec)

# `harrier cc` puts this folder on the include path.
configure_file(${PROJECT_SOURCE_DIR}/include/harrier/target.h
               ${HARRIER_SUPPORT_DIR}/include/harrier/target.h COPYONLY)

# For build systems that want the compiler to be one word.
foreach(language cc c++)
  configure_file(harrier-cc.in ${PROJECT_BINARY_DIR}/harrier-${language} @ONLY)
endforeach()
