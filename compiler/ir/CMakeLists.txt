qc_layer(qc_ir qc_support)
