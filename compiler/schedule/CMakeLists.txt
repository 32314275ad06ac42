qc_layer(qc_schedule qc_loops)
