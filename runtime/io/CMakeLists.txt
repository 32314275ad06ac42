qc_layer(qc_io qc_core)
