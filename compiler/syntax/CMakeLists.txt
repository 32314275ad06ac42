qc_layer(qc_syntax qc_support)
target_link_libraries(qc_syntax PRIVATE qc_grammar)
