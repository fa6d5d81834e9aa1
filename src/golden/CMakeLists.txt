pkg_check_modules(ARCHIVE REQUIRED IMPORTED_TARGET GLOBAL libarchive)
harrier_module(golden harrier_exec harrier_finding harrier_report PkgConfig::ARCHIVE)
