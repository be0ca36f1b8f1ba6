"""What the cores run on: ONNX sessions, the model store, threads and progress."""
