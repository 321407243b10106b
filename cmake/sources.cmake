# Helpers that add sources to the `moat` target.

# Every C file directly in each of these folders of src/.
function(moat_add_folders)
  foreach(folder ${ARGN})
    file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/${folder}/*.c)
    target_sources(moat PRIVATE ${sources})
  endforeach()
endfunction()

find_program(LEMON lemon REQUIRED)
find_program(RE2C re2c REQUIRED)
set(MOAT_GENERATED ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${MOAT_GENERATED})
target_include_directories(moat SYSTEM PUBLIC ${MOAT_GENERATED})

# grammar/NAME.y gives NAME.c and the token header NAME.h; grammar/NAME.re gives NAME_lexer.c.
function(moat_add_grammar name)
  set(grammar ${PROJECT_SOURCE_DIR}/grammar/${name})
  set(output ${MOAT_GENERATED}/${name})
  if(NOT EXISTS ${grammar}.y)
    return()
  endif()
  add_custom_command(OUTPUT ${output}.c ${output}.h DEPENDS ${grammar}.y
    COMMAND ${LEMON} -q -d${MOAT_GENERATED} ${grammar}.y
    COMMAND ${CMAKE_COMMAND} -E touch ${output}.h)
  add_custom_command(OUTPUT ${output}_lexer.c DEPENDS ${grammar}.re ${output}.h
    COMMAND ${RE2C} -W -Werror --no-generation-date -o ${output}_lexer.c ${grammar}.re)
  target_sources(moat PRIVATE ${output}.c ${output}_lexer.c)
  # Lemon's template is not ours to mend.
  set_source_files_properties(${output}.c PROPERTIES COMPILE_OPTIONS
    "-Wno-conversion;-Wno-sign-conversion;-Wno-unused-parameter;-Wno-unused-variable;-Wno-missing-prototypes;-Wno-type-limits")
endfunction()
