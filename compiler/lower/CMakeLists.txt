qc_layer(qc_lower qc_analysis qc_sema)
