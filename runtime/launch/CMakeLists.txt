qc_layer(qc_launch qc_devices qc_lower qc_transform)
