# The public library, the man page, installation and the Debian package.
include(GNUInstallDirs)

add_library(libsqlmoat SHARED $<TARGET_OBJECTS:moat_public>)
target_link_libraries(libsqlmoat PRIVATE moat)
target_link_options(libsqlmoat PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(libsqlmoat PROPERTIES OUTPUT_NAME sqlmoat VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR})

add_custom_command(OUTPUT sqlmoat.1 DEPENDS sqlmoat packaging/sqlmoat.1.in cmake/man.cmake
  COMMAND ${CMAKE_COMMAND} -DPROGRAM=$<TARGET_FILE:sqlmoat> -DVERSION=${PROJECT_VERSION}
    -DTEMPLATE=${PROJECT_SOURCE_DIR}/packaging/sqlmoat.1.in -P ${PROJECT_SOURCE_DIR}/cmake/man.cmake)
add_custom_target(man ALL DEPENDS sqlmoat.1)

# The .pc file finds the prefix from its own place, so that --prefix works at install time.
file(RELATIVE_PATH PC_TO_INCLUDE ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(packaging/sqlmoat.pc.in sqlmoat.pc @ONLY)

install(TARGETS sqlmoat libsqlmoat)
install(DIRECTORY include/sqlmoat TYPE INCLUDE)
install(FILES ${PROJECT_BINARY_DIR}/sqlmoat.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
install(FILES ${PROJECT_BINARY_DIR}/sqlmoat.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES README.md CHANGELOG.md TYPE DOC)
install(DIRECTORY docs examples TYPE DOC)
install(FILES LICENSE TYPE DOC RENAME copyright)

# dpkg-shlibdeps cannot see the libraries that are opened on first use.
set(opened_later)
if(SQLMOAT_POSTGRES)
  # Debian names a library's package after its soname.
  string(REGEX REPLACE "^.*\\.so\\.?" libpg-query parser_package ${MOAT_PG_QUERY_SONAME})
  list(APPEND opened_later libpq5 ${parser_package})
endif()
if(SQLMOAT_CLICKHOUSE)
  list(APPEND opened_later libcurl4)
endif()
if(SQLMOAT_HTTP)
  list(APPEND opened_later libmicrohttpd12)
endif()
list(JOIN opened_later ", " CPACK_DEBIAN_PACKAGE_DEPENDS)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The sqlmoat authors")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
  "Parses each statement, classes it as read, write or destructive, and runs it\nonly if the owner's mode allows. For SQLite, PostgreSQL and ClickHouse.")
include(CPack)
