qc_layer(qc_builtins qc_launch qc_order qc_lower qc_graphics qc_sema)
add_dependencies(qc_builtins qc_plugins)
set_source_files_properties(ranked_median.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
