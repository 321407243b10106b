cmake_minimum_required(VERSION 3.18)
project(sqlmoat VERSION 0.1.0 LANGUAGES C
  DESCRIPTION "A SQL firewall between an LLM and a database, as an MCP server")

option(SQLMOAT_POSTGRES "Front PostgreSQL (libpq, libpg_query)" ON)
option(SQLMOAT_CLICKHOUSE "Front ClickHouse (libcurl)" ON)
option(SQLMOAT_HTTP "Serve Streamable HTTP (libmicrohttpd)" ON)
option(SQLMOAT_TESTS "Build the tests (Check)" OFF)
option(SQLMOAT_WERROR "Treat warnings as errors" OFF)
option(SQLMOAT_SANITIZE "Build with AddressSanitizer and UBSan" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_FLAGS_RELEASE "-O2 -D_FORTIFY_SOURCE=2")
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_options(-fstack-protector-strong -Wall -Wextra -Wpedantic -Wshadow -Wconversion
  -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes -Wvla -Wundef -Wno-overlength-strings
  -Wno-missing-field-initializers $<$<BOOL:${SQLMOAT_WERROR}>:-Werror>)
if(SQLMOAT_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
endif()

# Each value of a result takes several calls into SQLite, GLib and libm.
add_compile_options(-fno-plt -fno-math-errno)

find_package(PkgConfig REQUIRED)
pkg_check_modules(GLIB REQUIRED IMPORTED_TARGET glib-2.0>=2.68)
pkg_check_modules(CJSON REQUIRED IMPORTED_TARGET libcjson)
pkg_check_modules(SQLITE REQUIRED IMPORTED_TARGET sqlite3>=3.39)

# Everything but main(): the program, the library, the tests and the fuzzers all link this.
add_library(moat STATIC)
target_include_directories(moat PUBLIC src include)
target_compile_definitions(moat PUBLIC _XOPEN_SOURCE=700 _DEFAULT_SOURCE
  SQLITE_ENABLE_PREUPDATE_HOOK MOAT_VERSION="${PROJECT_VERSION}")
target_link_libraries(moat PUBLIC PkgConfig::GLIB PkgConfig::CJSON PkgConfig::SQLITE m
  ${CMAKE_DL_LIBS})

include(cmake/sources.cmake)
moat_add_folders(base catalog sql sql/sqlite options policy backend backend/sqlite gate describe
  tools worker mcp transport cli)
set_source_files_properties(src/worker/linux.c PROPERTIES COMPILE_DEFINITIONS _GNU_SOURCE)
moat_add_grammar(sqlite)
foreach(part postgres clickhouse http)
  string(TOUPPER ${part} PART)
  if(SQLMOAT_${PART} AND EXISTS ${PROJECT_SOURCE_DIR}/cmake/${part}.cmake)
    target_compile_definitions(moat PUBLIC MOAT_WITH_${PART})
    include(cmake/${part}.cmake)
  endif()
endforeach()

add_executable(sqlmoat src/main.c)
target_link_libraries(sqlmoat PRIVATE moat)

add_library(moat_public OBJECT src/library/library.c src/library/guard.c)
target_link_libraries(moat_public PUBLIC moat)

include(cmake/install.cmake)
if(SQLMOAT_TESTS)
  enable_testing()
  add_subdirectory(tests)
  include(fuzz/fuzz.cmake OPTIONAL)
endif()
