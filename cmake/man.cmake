# Writes sqlmoat.1, with the commands and options taken from the program's own --help.
execute_process(COMMAND ${PROGRAM} --help OUTPUT_VARIABLE help RESULT_VARIABLE status)
if(NOT status EQUAL 0)
  message(FATAL_ERROR "${PROGRAM} --help failed")
endif()
string(REPLACE "-" "\\-" help "${help}")

string(REGEX MATCH "Usage:\n(  sqlmoat [^\n]*\n)+" COMMANDS "${help}")
string(REPLACE "Usage:\n" "" COMMANDS "${COMMANDS}")
string(REGEX REPLACE "  (sqlmoat( [^ \n]+)+)  +([^\n]*)\n" ".TP\n\\\\fB\\1\\\\fR\n\\3\n" COMMANDS "${COMMANDS}")

string(REGEX MATCH "(  \\\\-[^\n]*\n      [^\n]*\n)+" OPTIONS "${help}")
string(REGEX REPLACE "  ([^\n]*)\n      ([^\n]*)\n" ".TP\n\\\\fB\\1\\\\fR\n\\2\n" OPTIONS "${OPTIONS}")

string(STRIP "${COMMANDS}" COMMANDS)
string(STRIP "${OPTIONS}" OPTIONS)
configure_file(${TEMPLATE} sqlmoat.1 @ONLY)
file(TOUCH sqlmoat.1)
