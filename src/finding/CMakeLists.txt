pkg_check_modules(LIBDW REQUIRED IMPORTED_TARGET GLOBAL libdw libelf)
# stdc++ is for its demangler alone.
harrier_module(finding harrier_exec harrier_base PkgConfig::LIBDW stdc++ ${CMAKE_DL_LIBS})
