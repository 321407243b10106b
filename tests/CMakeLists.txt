# Each unit/test_*.c is a Check suite, and each e2e/test_*.py drives the built program. Files in a
# folder named after an optional part are left out with that part.
pkg_check_modules(CHECK REQUIRED IMPORTED_TARGET check)
find_package(Python3 REQUIRED COMPONENTS Interpreter)

set(MOAT_TEST_ENVIRONMENT
  SQLMOAT=$<TARGET_FILE:sqlmoat>
  MOAT_SOURCE=${PROJECT_SOURCE_DIR}
  MOAT_SHARED=${PROJECT_SOURCE_DIR}/../shared
  MOAT_SANITIZED=$<BOOL:${SQLMOAT_SANITIZE}>
  PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}/e2e
  PYTHONDONTWRITEBYTECODE=1
  G_SLICE=always-malloc
  CK_DEFAULT_TIMEOUT=120)
set(MOAT_TEST_ENVIRONMENT ${MOAT_TEST_ENVIRONMENT} PARENT_SCOPE)

file(GLOB support CONFIGURE_DEPENDS unit/support/*.c)
add_library(moat_test_support STATIC ${support} $<TARGET_OBJECTS:moat_public>)
target_include_directories(moat_test_support PUBLIC unit)
target_link_libraries(moat_test_support PUBLIC moat PkgConfig::CHECK)

# Compiled here for the warnings and for clang-tidy; a test builds it against the installed library.
add_library(example OBJECT ../examples/guard.c)
target_link_libraries(example PRIVATE moat)

set(folders .)
foreach(part postgres clickhouse http)
  string(TOUPPER ${part} PART)
  if(SQLMOAT_${PART})
    list(APPEND folders ${part})
  endif()
endforeach()

foreach(folder ${folders})
  file(GLOB files CONFIGURE_DEPENDS unit/${folder}/test_*.c e2e/${folder}/test_*.py)
  foreach(file ${files})
    get_filename_component(name ${file} NAME_WE)
    if(file MATCHES "\\.c$")
      add_executable(${name} ${file})
      target_link_libraries(${name} PRIVATE moat_test_support)
      string(REGEX REPLACE "^test_" "unit." test ${name})
      add_test(NAME ${test} COMMAND ${name})
    else()
      string(REGEX REPLACE "^test_" "e2e." test ${name})
      add_test(NAME ${test} COMMAND ${Python3_EXECUTABLE} ${file})
    endif()
    set_tests_properties(${test} PROPERTIES ENVIRONMENT "${MOAT_TEST_ENVIRONMENT}" TIMEOUT 400)
  endforeach()
endforeach()
