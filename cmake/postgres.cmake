# PostgreSQL. Only the headers of libpq and libpg_query are used here: both are loaded on first use.
pkg_check_modules(LIBPQ REQUIRED libpq>=14)
find_path(PG_QUERY_INCLUDE_DIR pg_query.h REQUIRED)
find_library(PG_QUERY_LIBRARY ${CMAKE_SHARED_LIBRARY_PREFIX}pg_query${CMAKE_SHARED_LIBRARY_SUFFIX}
  REQUIRED)

# Its soname changes with each release, and must be that of the header.
execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${PG_QUERY_LIBRARY} OUTPUT_VARIABLE headers)
set(MOAT_PG_QUERY_SONAME ${PG_QUERY_LIBRARY})
if(headers MATCHES "SONAME +([^\n]+)")
  set(MOAT_PG_QUERY_SONAME ${CMAKE_MATCH_1})
endif()

moat_add_folders(sql/postgres backend/postgres)
target_include_directories(moat SYSTEM PUBLIC ${LIBPQ_INCLUDE_DIRS} ${PG_QUERY_INCLUDE_DIR})
set_source_files_properties(src/sql/postgres/tree.c PROPERTIES
  COMPILE_DEFINITIONS MOAT_PG_QUERY_SONAME="${MOAT_PG_QUERY_SONAME}")
