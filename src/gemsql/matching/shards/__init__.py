"""The steps of matching, on one part of tables that no machine holds whole. `bindings/spark` moves the parts."""
