qc_layer(qc_analysis qc_ir)
