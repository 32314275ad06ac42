qc_layer(qc_lower qc_ir qc_sema)
