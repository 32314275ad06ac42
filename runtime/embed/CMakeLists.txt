qc_layer(qc_embed qc_interp)
