qc_layer(qc_support fmt::fmt)
