qc_layer(qc_interp qc_builtins qc_host_loops qc_lower qc_sema)
