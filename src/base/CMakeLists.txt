pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET GLOBAL jansson)
pkg_check_modules(NETTLE REQUIRED IMPORTED_TARGET GLOBAL nettle)
# Only json.c and digest.c use these two, so the mutator plug-ins can do without them.
harrier_module(base PkgConfig::JANSSON PkgConfig::NETTLE Threads::Threads m)
