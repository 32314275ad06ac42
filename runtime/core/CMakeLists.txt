qc_layer(qc_core qc_support)
