"""Programs that are graphs of stages over images, which qc may put off, merge and tile."""
