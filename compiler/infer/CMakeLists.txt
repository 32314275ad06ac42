qc_layer(qc_infer qc_lower qc_loops)
