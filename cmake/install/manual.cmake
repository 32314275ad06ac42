# Fills the man page's lists from qc's own --help, so that the two cannot differ.
function(roff_of_help variable)
  execute_process(COMMAND ${QC} ${ARGN} --help OUTPUT_VARIABLE help COMMAND_ERROR_IS_FATAL ANY)
  string(FIND "${help}" "\nOptions:" start)
  string(SUBSTRING "${help}" ${start} -1 help)
  string(REPLACE "\\" "\\e" help "${help}")
  string(REPLACE "-" "\\-" help "${help}")
  # An entry is its name, then after two spaces or on the next line its text.
  string(REGEX REPLACE "\n   +" "  " help "${help}")
  string(REGEX REPLACE "\n  ([^ \n]+( [^ \n]+)*)  +" "\n.TP\n\\\\fB\\1\\\\fR\n" help "${help}")
  string(REGEX REPLACE "\n+([A-Z][A-Za-z ]*):\n" "\n.SS \\1\n" help "${help}")
  string(STRIP "${help}" help)
  set(${variable} "${help}" PARENT_SCOPE)
endfunction()

roff_of_help(RUN_OPTIONS)
roff_of_help(COMPILE_OPTIONS compile)
configure_file(${CMAKE_CURRENT_LIST_DIR}/qc.1.in ${OUTPUT} @ONLY)
file(TOUCH ${OUTPUT})
