"""Running Hugging Face encoders on ONNX Runtime, with no PyTorch."""
