qc_layer(qc_graph qc_devices qc_pipeline)
