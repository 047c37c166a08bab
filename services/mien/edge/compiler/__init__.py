"""The workstation's side: from ONNX, through Relax, to a bundle."""
