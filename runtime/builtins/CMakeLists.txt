qc_layer(qc_builtins qc_launch qc_lower qc_core qc_sema)
