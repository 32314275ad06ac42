qc_layer(qc_transform qc_analysis)
