qc_layer(qc_host_loops qc_launch qc_loops)
