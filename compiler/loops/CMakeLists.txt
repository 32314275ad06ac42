qc_layer(qc_loops qc_transform qc_syntax)
