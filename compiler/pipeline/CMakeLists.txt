qc_layer(qc_pipeline qc_schedule)
