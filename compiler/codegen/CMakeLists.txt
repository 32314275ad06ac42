qc_layer(qc_codegen qc_schedule)

file(GLOB preludes CONFIGURE_DEPENDS c/prelude/*)
qc_embed(qc_codegen c_preludes ${preludes})
