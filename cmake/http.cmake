# Streamable HTTP. Only libmicrohttpd's header is needed here: the library is opened on first use.
pkg_check_modules(MICROHTTPD REQUIRED libmicrohttpd>=0.9.71)
target_include_directories(moat SYSTEM PRIVATE ${MICROHTTPD_INCLUDE_DIRS})
moat_add_folders(transport/http)
