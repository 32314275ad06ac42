qc_layer(qc_sema qc_syntax qc_stdlib)
