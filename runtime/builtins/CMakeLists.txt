qc_layer(qc_builtins qc_launch qc_order qc_lower qc_graphics qc_sema)
add_dependencies(qc_builtins qc_plugins)
