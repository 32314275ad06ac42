qc_layer(qc_interp qc_builtins qc_launch qc_lower qc_sema)
