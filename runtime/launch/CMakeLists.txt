qc_layer(qc_launch qc_graph qc_lower qc_transform)
